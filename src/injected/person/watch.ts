import { DURATIONS } from "../../protocol/limits.ts";
import { focusedElement } from "../dom/flat-tree.ts";
import { onMutations, watchMutations } from "../dom/mutations.ts";
import { controlRole, takesText } from "../dom/roles.ts";
import { noteCause } from "../dom/volatility.ts";
import { signal } from "../signal.ts";
import { endOngoingInput, intervene, presence, publishEngagement } from "./presence.ts";

/** Sorts the person's input into intervening and merely watching. */

const MODIFIERS = new Set(["Shift", "Control", "Alt", "AltGraph", "Meta", "CapsLock", "NumLock", "Fn", "OS"]);
const SCROLL_KEYS = new Set([
  " ",
  "ArrowUp",
  "ArrowDown",
  "ArrowLeft",
  "ArrowRight",
  "PageUp",
  "PageDown",
  "Home",
  "End",
]);
/** With Control or Meta these go to the browser: tabs, windows, the address bar, find, zoom and copy. */
const BROWSER_KEYS = /^(?:Tab|PageUp|PageDown|[\d+=\-tnlfgc])$/i;
const PICKERS = "select,[type=file],[type=color],[type^=date],[type=time],[type=month],[type=week]";
const DRAG_DISTANCE_PX = 8;

let pressedAt: { x: number; y: number } | undefined;
let onScrollbar = false;
let lastScrollSignal = 0;

/** Takes a trusted event that is not the agent's. */
export function watchPerson(event: Event): void {
  const [first] = event.composedPath();
  const subject = first instanceof Element ? first : null;
  if (event instanceof KeyboardEvent) onKey(event);
  else if (event instanceof PointerEvent) onPointer(event, subject);
  else onOther(event, subject);
  publishEngagement();
}

/**
 * Takes an event of the agent's. If the person made the very same input in the same instant, their release may have
 * been taken for the agent's, and it has to end their press all the same.
 */
export function watchTwin(event: Event): void {
  const sameKey = event instanceof KeyboardEvent && event.type === "keyup" && presence.keys.has(event.code);
  const sameSpot =
    event instanceof PointerEvent && event.type === "pointerup" && presence.pointerDown && !hasLeftPress(event);
  if (sameKey || sameSpot) watchPerson(event);
}

function onKey(event: KeyboardEvent): void {
  const { type, key, code } = event;
  if (type === "keyup") {
    presence.keys.delete(code);
    // macOS sends no keyup for a key that is released while Command is down.
    if (key === "Meta") presence.keys.clear();
  }
  if (type !== "keydown" || MODIFIERS.has(key) || (event.altKey && key === "Tab")) return;
  if ((event.ctrlKey || event.metaKey) && BROWSER_KEYS.test(key) && !event.altKey) return;
  const focused = focusedElement();
  if (SCROLL_KEYS.has(key) && !(focused && usesKey(focused, key))) {
    noteScrolling();
    // A page that takes the key for itself, as a slide show does, says so only afterwards.
    setTimeout(() => event.defaultPrevented && intervene("key", focused));
    return;
  }
  presence.keys.add(code);
  presence.focus = focused;
  const writes = focused && takesText(focused) && (key.length === 1 || /^(?:Backspace|Delete|Process|Dead)$/.test(key));
  // An editor may cancel the key and write the character itself, so the edit is known by the key.
  if (writes && !event.ctrlKey && !event.metaKey) startEditing(focused, "edit");
  else intervene("key", focused);
}

function usesKey(focused: Element, key: string): boolean {
  const role = controlRole(focused);
  if (takesText(focused) || role === undefined) return takesText(focused);
  return key === " " ? role !== "link" : !/^(?:link|button|checkbox|switch)$/.test(role);
}

function onPointer(event: PointerEvent, subject: Element | null): void {
  const touch = event.pointerType === "touch";
  if (event.type === "pointerdown") onPress(event, subject);
  else if (event.type === "pointermove") onMove(event);
  else if (event.type === "pointerup" || event.type === "contextmenu") {
    presence.pointerDown = onScrollbar = false;
    if (touch) intervene("click", subject);
    watchPicker(subject);
  }
  // With a mouse, this is the browser's own drag and drop taking over, which ends with `dragend`.
  else if (event.type === "pointercancel" && touch) noteScrolling();
}

function onPress(event: PointerEvent, subject: Element | null): void {
  onScrollbar = subject !== null && isOnScrollbar(event, subject);
  // A finger that lands may be about to scroll; it counts once it lifts without having done so.
  if (onScrollbar || event.pointerType === "touch" || (event.button === 1 && !subject?.closest("a"))) {
    noteScrolling();
    return;
  }
  pressedAt = { x: event.clientX, y: event.clientY };
  presence.pointerDown = true;
  presence.focus = subject;
  intervene("click", subject);
}

function hasLeftPress({ clientX, clientY }: PointerEvent): boolean {
  return !pressedAt || Math.hypot(clientX - pressedAt.x, clientY - pressedAt.y) >= DRAG_DISTANCE_PX;
}

function onMove(event: PointerEvent): void {
  if (event.buttons === 0) presence.pointerDown = onScrollbar = false;
  if (!presence.pointerDown || !pressedAt || !hasLeftPress(event)) return;
  pressedAt = undefined;
  intervene("drag", presence.focus);
}

function isOnScrollbar({ offsetX, offsetY, clientX, clientY }: PointerEvent, element: Element): boolean {
  const root = document.documentElement;
  if (element === root) return clientX >= root.clientWidth || clientY >= root.clientHeight;
  const beside = element.scrollHeight > element.clientHeight && offsetX >= element.clientWidth;
  const below = element.scrollWidth > element.clientWidth && offsetY >= element.clientHeight;
  return element.clientWidth > 0 && (beside || below) && /auto|scroll/.test(getComputedStyle(element).overflow);
}

/** The list of a native select is drawn by the browser and sends no events while it is open. */
function watchPicker(subject: Element | null): void {
  if (!(subject instanceof HTMLSelectElement) || !CSS.supports("selector(:open)") || !subject.matches(":open")) return;
  presence.editing = subject;
  const timer = setInterval(() => {
    if (subject.matches(":open")) return;
    clearInterval(timer);
    if (presence.editing === subject) endOngoingInput();
  }, 100);
}

function onOther(event: Event, subject: Element | null): void {
  switch (event.type) {
    case "beforeinput":
      if (presence.keys.size === 0 || !presence.editing) startEditing(focusedElement(), "edit");
      break;
    case "paste":
      startEditing(focusedElement(), "paste");
      break;
    case "compositionstart":
      presence.composing = true;
      startEditing(focusedElement(), "edit");
      break;
    case "input":
      // A pick from a list or a dialog of the browser's comes with no other event.
      if (!subject?.matches(PICKERS)) break;
      presence.pointerDown = false;
      intervene("select", subject);
      break;
    case "dragend":
      presence.pointerDown = false;
      break;
    case "drop":
      intervene("drag", subject);
      break;
    case "wheel":
      noteScrolling();
  }
}

function startEditing(field: Element | null, kind: "edit" | "paste"): void {
  const editable = field !== null && takesText(field);
  if (editable && presence.editing !== field) {
    presence.editing = field;
    presence.focus = field;
    endWhenRemoved(field);
  }
  intervene(editable || kind === "paste" ? kind : "key", field);
}

/** A field that is taken out of the page loses the focus without saying so. */
function endWhenRemoved(field: Element): void {
  watchMutations();
  const stop = onMutations(() => {
    if (presence.editing === field && field.isConnected) return;
    stop();
    if (presence.editing === field) endOngoingInput();
  });
}

function noteScrolling(): void {
  noteCause();
  if (performance.now() - lastScrollSignal < DURATIONS.scrollPauseMs / 4) return;
  lastScrollSignal = performance.now();
  signal({ type: "scrolling" });
}

/** Events that end an engagement, whoever caused them. */
export function watchFocus(event: Event): void {
  if (event.type === "scroll") {
    noteCause();
    if (onScrollbar) noteScrolling();
  } else if (event.type === "focusout") {
    presence.editing = null;
    presence.composing = false;
    publishEngagement();
  } else if (event.type === "blur" && event.target === window) {
    // Clicking into a child frame blurs this one, and that frame tells the rest.
    endOngoingInput();
  }
}
