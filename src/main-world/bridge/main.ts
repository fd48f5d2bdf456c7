import type { BridgeApi, ClipboardApi, PauseState } from "../../protocol/bridge.ts";
import type { PagePromptsApi, PageWindowsApi } from "../../protocol/prompts.ts";
import { Channel } from "./channel.ts";
import { rerouteClipboard } from "./clipboard.ts";
import { type Editor, editorOf } from "./editors.ts";
import { pauseWrites } from "./paused-writes.ts";
import { hideModifier, restoreModifier } from "./plain-click.ts";
import { DeferredPopups } from "./popups.ts";
import { silenceBeforeUnload, standInForPrompts, standInForSubmit } from "./prompts.ts";

/** The entry point of the bridge. It defines no global, and `leave` undoes all that it changes. */
declare const bridgeName: string;

type KernelSide = ClipboardApi & PagePromptsApi & PageWindowsApi;

const lifetime = new AbortController();
const popups = new DeferredPopups();
let restorePrompts: (() => void) | undefined;
let restoreClipboard: (() => void) | undefined;
let restoreSubmit: (() => unknown) | undefined;
let endPause: ((sends: boolean) => void) | undefined;
let pauseState: PauseState = "off";

function editorAt(subject: EventTarget | undefined): Editor | undefined {
  return subject instanceof Element ? editorOf(subject) : undefined;
}

const kernel: Channel<KernelSide, BridgeApi> = new Channel<KernelSide, BridgeApi>(bridgeName, "bridge", {
  editorText: (_nothing, subject) => editorAt(subject)?.text() ?? null,
  selectInEditor: (range, subject) => editorAt(subject)?.select(range),
  silenceBeforeUnload,
  openDeferredPopups: () => popups.openAll(),
  hideModifier,
  restoreModifier,
  watchSubmit(): void {
    restoreSubmit ??= standInForSubmit(kernel);
  },
  pauseWrites(state): void {
    if (state === "off") endPause?.(pauseState === "on");
    endPause = state === "off" ? undefined : (endPause ?? pauseWrites());
    pauseState = state;
  },
  leave(): void {
    endPause?.(false);
    restoreSubmit?.();
    restorePrompts?.();
    restoreClipboard?.();
    lifetime.abort();
    restoreModifier();
  },
});

// A debugger that has been away runs this script again, in documents that have a bridge already.
const probe = `${bridgeName}?`;
if (dispatchEvent(new Event(probe, { cancelable: true }))) {
  addEventListener(probe, (event) => event.preventDefault(), { signal: lifetime.signal });
  // A library may keep the functions that it finds as it loads, so this cannot wait for the first action.
  restoreClipboard = rerouteClipboard(kernel);
  kernel.open(lifetime.signal);
  restorePrompts = standInForPrompts(kernel, popups);
}
