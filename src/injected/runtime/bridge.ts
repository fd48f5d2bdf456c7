import { Channel } from "../../main-world/bridge/channel.ts";
import type { BridgeApi, ClipboardApi } from "../../protocol/bridge.ts";
import type { PagePromptsApi, PageWindowsApi } from "../../protocol/prompts.ts";
import { onAbort } from "./events.ts";

type KernelSide = ClipboardApi & PagePromptsApi & PageWindowsApi;

/** The kernel's way to its bridge in the page's own world. A one-off read of an unmanaged tab has none. */
export let bridge: Channel<BridgeApi, KernelSide> | undefined;

export function connectBridge(
  name: string,
  clipboard: ClipboardApi,
  prompts: PagePromptsApi,
  windows: PageWindowsApi,
  lifetime: AbortSignal,
): void {
  bridge = new Channel<BridgeApi, KernelSide>(name, "kernel", {
    isAgentsTurn: () => clipboard.isAgentsTurn(),
    write: (content) => clipboard.write(content),
    read: () => clipboard.read(),
    actsForAgent: () => prompts.actsForAgent(),
    defersPopup: () => prompts.defersPopup(),
    mayOpen: (opening) => windows.mayOpen(opening),
    report: (prompt) => prompts.report(prompt),
    notePermission: (request) => prompts.notePermission(request),
  });
  onAbort(lifetime, () => bridge?.call("leave", undefined));
  bridge.open(lifetime);
}
