import type { Point } from "../../protocol/kernel.ts";
import { DURATIONS } from "../../protocol/limits.ts";
import type { Dom } from "../dom/dom.ts";
import { focusedElement } from "../dom/flat-tree.ts";
import { controlRole, takesText } from "../dom/roles.ts";
import { notifyDaemon } from "../runtime/messages.ts";
import type { Presence } from "./presence.ts";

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
const OVERLAY_SCROLLBAR_PX = 16;

/** Sorts the person's input into intervening and merely watching, and keeps `Presence` up to date. */
export class PersonInput {
  readonly #dom: Dom;
  readonly #presence: Presence;
  #pressedAt: Point | undefined;
  #onScrollbar = false;
  #lastScrollSignal = Number.NEGATIVE_INFINITY;

  constructor(dom: Dom, presence: Presence) {
    this.#dom = dom;
    this.#presence = presence;
  }

  /** Takes a trusted event that is not the agent's. */
  onPersonEvent(event: Event): void {
    const [first] = event.composedPath();
    const subject = first instanceof Element ? first : null;
    if (event instanceof KeyboardEvent) this.#onKey(event);
    else if (event instanceof PointerEvent) this.#onPointer(event, subject);
    else this.#onOther(event, subject);
    this.#presence.report();
  }

  /**
   * Takes an event of the agent's. If the person made the very same input in the same instant, their release may have
   * been taken for the agent's, and it has to end their press all the same.
   */
  onAgentEvent(event: Event): void {
    const sameKey = event instanceof KeyboardEvent && event.type === "keyup" && this.#presence.keys.has(event.code);
    const samePoint =
      event instanceof PointerEvent &&
      event.type === "pointerup" &&
      this.#presence.pointerDown &&
      !this.#hasLeftPress(event);
    if (sameKey || samePoint) this.onPersonEvent(event);
  }

  #onKey(event: KeyboardEvent): void {
    const { type, key, code } = event;
    if (type === "keyup") {
      this.#presence.keys.delete(code);
      // macOS sends no keyup for a key that is released while Command is down.
      if (key === "Meta") this.#presence.keys.clear();
    }
    if (type !== "keydown" || MODIFIERS.has(key) || (event.altKey && key === "Tab")) return;
    if ((event.ctrlKey || event.metaKey) && BROWSER_KEYS.test(key) && !event.altKey) return;
    const focused = focusedElement();
    if (SCROLL_KEYS.has(key) && !(focused && usesKey(focused, key))) {
      this.#noteScrolling();
      // A page that takes the key for itself, as a slide show does, says so only afterwards.
      setTimeout(() => event.defaultPrevented && this.#presence.intervene("key", focused));
      return;
    }
    this.#presence.keys.add(code);
    this.#presence.focus = focused;
    const writes =
      focused && takesText(focused) && (key.length === 1 || /^(?:Backspace|Delete|Process|Dead)$/.test(key));
    // An editor may cancel the key and write the character itself, so the edit is known by the key.
    if (writes && !event.ctrlKey && !event.metaKey) this.#startEditing(focused, "edit");
    else this.#presence.intervene("key", focused);
  }

  #onPointer(event: PointerEvent, subject: Element | null): void {
    const touch = event.pointerType === "touch";
    if (event.type === "pointerdown") this.#onPress(event, subject);
    else if (event.type === "pointermove") this.#onMove(event);
    else if (event.type === "pointerup" || event.type === "contextmenu") {
      this.#presence.pointerDown = this.#onScrollbar = false;
      if (touch) this.#presence.intervene("click", subject);
      if (event.type === "contextmenu") notifyDaemon({ type: "context_menu" });
      this.#watchPicker(subject);
    }
    // With a mouse, this is the browser's own drag and drop taking over, which ends with `dragend`.
    else if (event.type === "pointercancel" && touch) this.#noteScrolling();
  }

  #onPress(event: PointerEvent, subject: Element | null): void {
    this.#onScrollbar = subject !== null && isOnScrollbar(event, subject);
    // A finger that lands may be about to scroll; it counts once it is raised without having done so.
    if (this.#onScrollbar || event.pointerType === "touch" || (event.button === 1 && !subject?.closest("a"))) {
      this.#noteScrolling();
      return;
    }
    this.#pressedAt = { x: event.clientX, y: event.clientY };
    this.#presence.pointerDown = true;
    this.#presence.focus = subject;
    this.#presence.intervene("click", subject);
  }

  #hasLeftPress({ clientX, clientY }: PointerEvent): boolean {
    return !this.#pressedAt || Math.hypot(clientX - this.#pressedAt.x, clientY - this.#pressedAt.y) >= DRAG_DISTANCE_PX;
  }

  #onMove(event: PointerEvent): void {
    if (event.buttons === 0) this.#presence.pointerDown = this.#onScrollbar = false;
    if (!this.#presence.pointerDown || !this.#pressedAt || !this.#hasLeftPress(event)) return;
    this.#pressedAt = undefined;
    this.#presence.intervene("drag", this.#presence.focus);
  }

  /** The list of a native select is drawn by the browser and sends no events while it is open. */
  #watchPicker(subject: Element | null): void {
    if (!(subject instanceof HTMLSelectElement) || !CSS.supports("selector(:open)") || !subject.matches(":open"))
      return;
    this.#presence.editing = subject;
    const timer = setInterval(() => {
      if (subject.matches(":open")) return;
      clearInterval(timer);
      if (this.#presence.editing === subject) this.#presence.endOngoingInput();
    }, 100);
  }

  #onOther(event: Event, subject: Element | null): void {
    switch (event.type) {
      case "beforeinput":
        if (this.#presence.keys.size === 0 || !this.#presence.editing) this.#startEditing(focusedElement(), "edit");
        break;
      case "paste":
        this.#startEditing(focusedElement(), "paste");
        break;
      case "compositionstart":
        this.#presence.composing = true;
        this.#startEditing(focusedElement(), "edit");
        break;
      case "input":
        // A choice from a list or a dialog of the browser's comes with no other event.
        if (!subject?.matches(PICKERS)) break;
        this.#presence.pointerDown = false;
        this.#presence.intervene("select", subject);
        break;
      case "dragend":
        this.#presence.pointerDown = false;
        break;
      case "drop":
        this.#presence.intervene("drag", subject);
        break;
      case "wheel":
        this.#noteScrolling();
    }
  }

  #startEditing(field: Element | null, kind: "edit" | "paste"): void {
    const editable = field !== null && takesText(field);
    if (editable && this.#presence.editing !== field) {
      this.#presence.editing = field;
      this.#presence.focus = field;
      this.#endWhenRemoved(field);
    }
    this.#presence.intervene(editable || kind === "paste" ? kind : "key", field);
  }

  /** A field that is taken out of the page loses the focus without saying so. */
  #endWhenRemoved(field: Element): void {
    this.#dom.mutations.start();
    const stop = this.#dom.mutations.subscribe(() => {
      if (this.#presence.editing === field && field.isConnected) return;
      stop();
      if (this.#presence.editing === field) this.#presence.endOngoingInput();
    });
  }

  #noteScrolling(): void {
    this.#dom.volatility.noteInput();
    if (performance.now() - this.#lastScrollSignal < DURATIONS.scrollPauseMs / 4) return;
    this.#lastScrollSignal = performance.now();
    notifyDaemon({ type: "scrolling" });
  }

  /** Takes focus and scroll events, whoever caused them. A loss of focus ends the person's editing. */
  onFocusOrScroll(event: Event): void {
    if (event.type === "scroll") {
      this.#dom.volatility.noteInput();
      if (this.#onScrollbar) this.#noteScrolling();
    } else if (event.type === "focusout") {
      this.#presence.editing = null;
      this.#presence.composing = false;
      this.#presence.report();
    } else if (event.type === "blur" && event.target === window) {
      // Clicking into a child frame blurs this one, and that frame tells the rest.
      this.#presence.endOngoingInput();
    }
  }
}

function usesKey(focused: Element, key: string): boolean {
  const role = controlRole(focused);
  if (takesText(focused) || role === undefined) return takesText(focused);
  return key === " " ? role !== "link" : !/^(?:link|button|checkbox|switch)$/.test(role);
}

function isOnScrollbar({ offsetX, offsetY, clientX, clientY }: PointerEvent, element: Element): boolean {
  const root = document.documentElement;
  const isRoot = element === root;
  const [x, y] = isRoot ? [clientX, clientY] : [offsetX, offsetY];
  const { clientWidth, clientHeight, clientLeft } = element;
  const { width, height } = isRoot ? { width: innerWidth, height: innerHeight } : element.getBoundingClientRect();
  // An overlay scrollbar, as macOS has, takes no room and lies over the edge of the content.
  const overlay = (outer: number, inner: number): number =>
    outer - inner - 2 * clientLeft < 4 ? OVERLAY_SCROLLBAR_PX : 0;
  const beside = element.scrollHeight > clientHeight && x >= clientWidth - overlay(width, clientWidth);
  const below = element.scrollWidth > clientWidth && y >= clientHeight - overlay(height, clientHeight);
  if (isRoot) return beside || below || x >= clientWidth || y >= clientHeight;
  return element.clientWidth > 0 && (beside || below) && /auto|scroll/.test(getComputedStyle(element).overflow);
}
