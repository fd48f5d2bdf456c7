import type { PopupMessage, PopupState } from "../popup-messages.ts";

/** The popup's connection to the worker, which all of its parts share. */

const port = chrome.runtime.connect();

export function send(message: PopupMessage): void {
  port.postMessage(message);
}

/** Calls `draw` with the worker's state, at first and after each change. */
export function onState(draw: (state: PopupState) => unknown): void {
  port.onMessage.addListener((state: PopupState) => void draw(state));
}
