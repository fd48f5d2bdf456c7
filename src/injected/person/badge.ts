import type { ControlStatus, PersonCommand, Shortcut } from "../../protocol/person.ts";
import { swallow } from "../act/guard.ts";
import { alive, signal } from "../signal.ts";
import { Controls } from "./controls.ts";
import { existingLayer, overlay, showClicks } from "./overlay.ts";

/** The badge: who has control, what the agent is doing, and the person's buttons. */

const SHORTCUTS: Record<string, Shortcut> = { KeyH: "toggle_hold", KeyS: "toggle_stop" };

let controls: Controls | undefined;
let status: ControlStatus | null = null;
/** The button under the person's press. The badge may be redrawn before they let go, and they mean the one they saw. */
let pressed: PersonCommand | undefined;

export function showStatus(next: ControlStatus | null): void {
  status = next;
  showClicks(Boolean(next));
  if (window !== top) return;
  if (!next) controls?.node.remove();
  else if (document.body) draw(next);
  else document.addEventListener("DOMContentLoaded", () => showStatus(status), { once: true, signal: alive });
}

function draw(now: ControlStatus): void {
  controls ??= new Controls();
  const { root } = overlay();
  controls.node.classList.add("badge");
  if (!controls.node.parentNode) root.append(controls.node);
  controls.show(now);
}

/**
 * Takes the person's own input if it is meant for Pillion. It is called for nothing else, which is
 * why neither a script nor the agent can press a button: the buttons have no listeners.
 */
export function interceptBadge(event: Event): boolean {
  const shortcut = event instanceof KeyboardEvent && event.altKey && event.shiftKey && SHORTCUTS[event.code];
  if (shortcut) {
    swallow(event);
    if (event.type === "keydown" && !event.repeat) signal({ type: "shortcut", shortcut });
    return true;
  }
  const layer = existingLayer();
  if (!layer) return false;
  if (event.target !== layer.host) return event instanceof MouseEvent && interceptOverModal(event, layer.host);
  // Letting go over the badge still ends a drag that began in the page.
  if (event.type === "pointerup" && !pressed) return false;
  event.stopImmediatePropagation();
  if (event instanceof KeyboardEvent) onKey(event, layer.root.activeElement);
  else if (event instanceof MouseEvent) onPointer(event, layer.root.elementFromPoint(event.clientX, event.clientY));
  return true;
}

/** A modal dialog makes the badge inert and takes its input, so the badge is drawn above that and hit by position. */
function interceptOverModal(event: MouseEvent, host: HTMLElement): boolean {
  const modal = event.composedPath().some((node) => node instanceof HTMLDialogElement && node.matches(":modal"));
  if (!modal || !controls?.node.isConnected || !host.isConnected) return false;
  if (event.type === "pointerover" || event.type === "pointerdown") {
    host.hidePopover();
    host.showPopover();
  }
  const isUnder = (node: Element): boolean => {
    const { left, right, top, bottom } = node.getBoundingClientRect();
    return event.clientX >= left && event.clientX < right && event.clientY >= top && event.clientY < bottom;
  };
  if (!isUnder(controls.node) || (event.type === "pointerup" && !pressed)) return false;
  swallow(event);
  onPointer(event, [...controls.node.querySelectorAll("button")].find(isUnder) ?? null);
  return true;
}

function onKey(event: KeyboardEvent, focused: Element | null): void {
  if (event.type !== "keydown" || event.repeat || event.isComposing || !focused) return;
  if (event.key === "Enter" || (event.key === " " && focused !== controls?.note)) send(controls?.commandOf(focused));
}

function onPointer(event: MouseEvent, under: Element | null): void {
  // The person's caret stays where it is.
  if (event.type === "mousedown" && under !== controls?.note) event.preventDefault();
  if (event.button !== 0) return;
  if (event.type === "pointerdown")
    pressed = under instanceof HTMLButtonElement ? controls?.commandOf(under) : undefined;
  if (event.type !== "pointerup") return;
  send(pressed);
  pressed = undefined;
}

function send(command: PersonCommand | undefined): void {
  if (command && controls) signal({ type: "command", command, note: controls.takeNote(command) });
}
