import { Channel } from "../../main-world/bridge/channel.ts";
import type { BridgeApi, ClipboardApi } from "../../protocol/bridge.ts";
import type { PagePromptsApi } from "../../protocol/prompts.ts";
import { onAbort } from "./events.ts";

/** The kernel's way to its bridge in the page's own world. A one-off read of an unmanaged tab has none. */
export let bridge: Channel<BridgeApi, ClipboardApi & PagePromptsApi> | undefined;

export function connectBridge(
  name: string,
  clipboard: ClipboardApi,
  prompts: PagePromptsApi,
  lifetime: AbortSignal,
): void {
  bridge = new Channel<BridgeApi, ClipboardApi & PagePromptsApi>(name, "kernel", {
    isAgentsTurn: () => clipboard.isAgentsTurn(),
    write: (content) => clipboard.write(content),
    read: () => clipboard.read(),
    actsForAgent: () => prompts.actsForAgent(),
    defersPopup: () => prompts.defersPopup(),
    report: (prompt) => prompts.report(prompt),
    notePermission: (request) => prompts.notePermission(request),
  });
  onAbort(lifetime, () => bridge?.call("leave", undefined));
  bridge.open(lifetime);
}
