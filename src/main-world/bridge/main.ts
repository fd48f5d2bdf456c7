import type { BridgeApi, ClipboardApi } from "../../protocol/bridge.ts";
import { Channel } from "./channel.ts";
import { rerouteClipboard } from "./clipboard.ts";
import { type Editor, editorOf } from "./editors.ts";

/** The entry point of the bridge. It defines no global, and changes nothing until the agent acts in its document. */
declare const bridgeName: string;

const lifetime = new AbortController();
let restoreClipboard: (() => void) | undefined;

function editorAt(subject: EventTarget | undefined): Editor | undefined {
  return subject instanceof Element ? editorOf(subject) : undefined;
}

const kernel: Channel<ClipboardApi, BridgeApi> = new Channel<ClipboardApi, BridgeApi>(bridgeName, "bridge", {
  editorText: (_nothing, subject) => editorAt(subject)?.text() ?? null,
  selectInEditor: (range, subject) => editorAt(subject)?.select(range),
  rerouteClipboard(): void {
    restoreClipboard ??= rerouteClipboard(kernel);
  },
  leave(): void {
    restoreClipboard?.();
    lifetime.abort();
  },
});

// A debugger that has been away runs this script again, in documents that have a bridge already.
const probe = `${bridgeName}?`;
if (dispatchEvent(new Event(probe, { cancelable: true }))) {
  addEventListener(probe, (event) => event.preventDefault(), { signal: lifetime.signal });
  kernel.open(lifetime.signal);
}
