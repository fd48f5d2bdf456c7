import type { BridgeApi, ClipboardApi, ClipboardContent } from "../../protocol/bridge.ts";
import type { Channel } from "./channel.ts";

/**
 * Makes `navigator.clipboard` use the session's clipboard while it is the agent's turn. At any other time it works as
 * before. Returns the function that puts it back.
 */
export function rerouteClipboard(kernel: Channel<ClipboardApi, BridgeApi>): () => void {
  // An insecure page has no such API.
  if (typeof Clipboard === "undefined") return () => undefined;
  const read = (): ClipboardContent => {
    const content = kernel.call("read", undefined);
    if (!content) throw new DOMException("Read permission denied.", "NotAllowedError");
    return content;
  };
  const standIns = {
    writeText: async (text: unknown) => kernel.call("write", { "text/plain": String(text) }),
    write: async (items: ClipboardItems) => kernel.call("write", await contentOf(items)),
    readText: async () => read()["text/plain"] ?? "",
    read: async () => itemsOf(read()),
  };
  const { prototype } = Clipboard;
  const undo = Object.entries(standIns).map(([name, standIn]) => {
    const original: () => unknown = Reflect.get(prototype, name);
    const rerouted = new Proxy(original, {
      apply: (_original, self, args) =>
        Reflect.apply(kernel.call("isAgentsTurn", undefined) ? standIn : original, self, args),
    });
    Reflect.set(prototype, name, rerouted);
    return () => Reflect.get(prototype, name) === rerouted && Reflect.set(prototype, name, original);
  });
  return () => {
    for (const restore of undo) restore();
  };
}

/** The session's clipboard holds text only, so a picture is left out. */
async function contentOf(items: ClipboardItems): Promise<ClipboardContent> {
  const content: ClipboardContent = {};
  for (const item of items) {
    for (const type of item.types) if (type.includes("text/")) content[type] = await (await item.getType(type)).text();
  }
  return content;
}

function itemsOf(content: ClipboardContent): ClipboardItems {
  const blobs = Object.entries(content).map(([type, text]) => [type, new Blob([text], { type })]);
  return blobs.length > 0 ? [new ClipboardItem(Object.fromEntries(blobs))] : [];
}
