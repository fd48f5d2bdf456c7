import type { ControlStatus, Corner, Shortcut } from "../../protocol/person.ts";
import { swallow } from "../runtime/events.ts";
import { notifyDaemon } from "../runtime/messages.ts";
import { Controls, element } from "./controls.ts";
import type { Overlay } from "./overlay.ts";
import { PressGuard } from "./press-guard.ts";

const SHORTCUTS: Record<string, Shortcut> = { KeyH: "toggle_hold", KeyS: "toggle_stop" };

/** On macOS, Option with Shift types letters such as Í and Ó, so Control takes its place. */
function holdsShortcutKeys({ altKey, ctrlKey, metaKey, shiftKey }: KeyboardEvent): boolean {
  // AltGr, which types letters on other systems, arrives as Control with Alt.
  return shiftKey && !metaKey && altKey !== ctrlKey && ctrlKey === navigator.platform.startsWith("Mac");
}

interface Parts {
  controls: Controls;
  /** Moves the badge, by a drag, a press or the arrow keys. */
  handle: HTMLButtonElement;
  guard: PressGuard;
}

function createParts(): Parts {
  const controls = new Controls();
  const handle = controls.heading.appendChild(element("button", "", "Move"));
  handle.title = "Drag, or use the arrow keys";
  controls.node.classList.add("badge");
  return { controls, handle, guard: new PressGuard(controls.node) };
}

/** The badge: who has control, what the agent is doing, and the person's buttons. */
export class Badge {
  readonly #overlay: Overlay;
  readonly #lifetime: AbortSignal;
  #parts: Parts | undefined;
  #status: ControlStatus | null = null;
  /** What is under the person's press. The badge may be redrawn before they let go, and they mean the button that they saw. */
  #pressed: { element: Element; clickCount: number } | undefined;

  constructor(overlay: Overlay, lifetime: AbortSignal) {
    this.#overlay = overlay;
    this.#lifetime = lifetime;
  }

  showStatus(next: ControlStatus | null): void {
    this.#status = next;
    this.#overlay.marksClicks = Boolean(next);
    if (window !== top) return;
    if (!next) this.#parts?.controls.node.remove();
    else if (document.body) this.#draw(next);
    else
      document.addEventListener("DOMContentLoaded", () => this.showStatus(this.#status), {
        once: true,
        signal: this.#lifetime,
      });
  }

  #draw(status: ControlStatus): void {
    this.#parts ??= createParts();
    const { controls, guard } = this.#parts;
    const root = this.#overlay.attach();
    if (!controls.node.parentNode) root.append(controls.node);
    controls.show(status);
    this.#overlay.badgePosition.follow(controls.node, status, () => guard.noteLayout());
    guard.noteLayout();
  }

  /**
   * Takes the person's own input if it is meant for Pillion. It is called for nothing else, which is
   * why neither a script nor the agent can press a button: the buttons have no listeners.
   */
  intercept(event: Event): boolean {
    const shortcut = event instanceof KeyboardEvent && holdsShortcutKeys(event) && SHORTCUTS[event.code];
    if (shortcut) {
      swallow(event);
      if (event.type === "keydown" && !event.repeat) notifyDaemon({ type: "shortcut", shortcut });
      return true;
    }
    const { layer, badgePosition } = this.#overlay;
    const parts = this.#parts;
    if (!layer || !parts) return false;
    if (event instanceof PointerEvent && badgePosition.isDragged) return this.#onDrag(event, parts);
    if (event.target !== layer.host) {
      if (event instanceof MouseEvent && this.#interceptOverModal(event, layer.host, parts)) return true;
      // By now the click or key has moved the focus.
      if (event.type === "keyup" || event.type === "click") badgePosition.keepClear();
      return false;
    }
    // Letting go over the badge still ends a drag that began in the page.
    if (event.type === "pointerup" && !this.#pressed) return false;
    event.stopImmediatePropagation();
    // The Tab that led here went down in the page, and counts as held until it is seen to come up.
    if (event.type === "keyup") return false;
    if (event.type === "input") notifyDaemon({ type: "note", text: parts.controls.note.value });
    else if (event instanceof KeyboardEvent) this.#onKey(event, layer.root.activeElement, parts);
    else if (event instanceof MouseEvent)
      this.#onPointer(event, layer.root.elementFromPoint(event.clientX, event.clientY), parts);
    return true;
  }

  /** A modal dialog makes the badge inert and takes its input, so the badge is drawn above that and hit by position. */
  #interceptOverModal(event: MouseEvent, host: HTMLElement, parts: Parts): boolean {
    const { node, heading } = parts.controls;
    const modal = event.composedPath().some((each) => each instanceof HTMLDialogElement && each.matches(":modal"));
    if (!modal || !node.isConnected || !host.isConnected) return false;
    if (event.type === "pointerover" || event.type === "pointerdown") {
      host.hidePopover();
      host.showPopover();
    }
    const isUnder = (each: Element): boolean => {
      const { left, right, top, bottom } = each.getBoundingClientRect();
      return event.clientX >= left && event.clientX < right && event.clientY >= top && event.clientY < bottom;
    };
    if (!isUnder(node) || (event.type === "pointerup" && !this.#pressed)) return false;
    // A cancelled `pointerdown` is followed by no `mousedown`, which alone counts the clicks.
    if (event.type === "pointerdown") event.stopImmediatePropagation();
    else swallow(event);
    this.#onPointer(event, [...node.querySelectorAll("button"), heading].find(isUnder) ?? null, parts);
    return true;
  }

  #onKey(event: KeyboardEvent, focused: Element | null, parts: Parts): void {
    if (event.type !== "keydown" || event.repeat || event.isComposing || !focused) return;
    const presses = event.key === "Enter" || (event.key === " " && focused !== parts.controls.note);
    if (focused === parts.handle && (presses || event.key.startsWith("Arrow"))) {
      event.preventDefault();
      this.#rememberCorner(this.#overlay.badgePosition.moveByKey(event.key));
    } else if (presses) this.#press(focused, 0, parts);
  }

  #onPointer(event: MouseEvent, under: Element | null, parts: Parts): void {
    const { note, heading } = parts.controls;
    // The person's caret stays where it is.
    if (event.type === "mousedown" && under !== note) event.preventDefault();
    if (event.button !== 0) return;
    if (event.type === "pointerdown") {
      this.#pressed = under instanceof HTMLButtonElement ? { element: under, clickCount: 1 } : undefined;
      if (heading.contains(under)) this.#overlay.badgePosition.beginDrag(event);
    } else if (event.type === "mousedown" && this.#pressed) this.#pressed.clickCount = event.detail;
    else if (event.type === "pointerup" && this.#pressed) {
      this.#press(this.#pressed.element, this.#pressed.clickCount, parts);
      this.#pressed = undefined;
    }
  }

  #onDrag(event: PointerEvent, { handle }: Parts): true {
    const { badgePosition } = this.#overlay;
    event.stopImmediatePropagation();
    if (event.buttons !== 0) badgePosition.drag(event);
    else {
      const wasOnHandle = this.#pressed?.element === handle;
      this.#pressed = undefined;
      this.#rememberCorner(badgePosition.endDrag() ?? (wasOnHandle ? badgePosition.moveByKey("Enter") : undefined));
    }
    return true;
  }

  #rememberCorner(corner: Corner | undefined): void {
    if (corner) notifyDaemon({ type: "corner", corner });
  }

  #press(pressed: Element, clickCount: number, { controls, guard }: Parts): void {
    const command = controls.commandOf(pressed);
    if (command && guard.accepts(pressed, clickCount)) notifyDaemon({ type: "command", command });
  }
}
