import { Channel } from "../../main-world/bridge/channel.ts";
import type { BridgeApi, ClipboardApi } from "../../protocol/bridge.ts";
import { onAbort } from "./events.ts";

/** The kernel's way to its bridge in the page's own world. A one-off read of an unmanaged tab has none. */
export let bridge: Channel<BridgeApi, ClipboardApi> | undefined;

export function connectBridge(name: string, clipboard: ClipboardApi, lifetime: AbortSignal): void {
  bridge = new Channel<BridgeApi, ClipboardApi>(name, "kernel", clipboard);
  onAbort(lifetime, () => bridge?.call("leave", undefined));
  bridge.open(lifetime);
}
