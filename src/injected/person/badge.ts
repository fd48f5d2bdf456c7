import type { ControlStatus, PersonCommand, Shortcut } from "../../protocol/person.ts";
import { swallow } from "../runtime/events.ts";
import { notifyDaemon } from "../runtime/messages.ts";
import { Controls } from "./controls.ts";
import type { Overlay } from "./overlay.ts";

const SHORTCUTS: Record<string, Shortcut> = { KeyH: "toggle_hold", KeyS: "toggle_stop" };

/** On macOS, Option with Shift types letters such as Í and Ó, so Control takes its place. */
function holdsShortcutKeys({ altKey, ctrlKey, metaKey, shiftKey }: KeyboardEvent): boolean {
  // AltGr, which types letters on other systems, arrives as Control with Alt.
  return shiftKey && !metaKey && altKey !== ctrlKey && ctrlKey === navigator.platform.startsWith("Mac");
}

/** The badge: who has control, what the agent is doing, and the person's buttons. */
export class Badge {
  readonly #overlay: Overlay;
  readonly #lifetime: AbortSignal;
  #controls: Controls | undefined;
  #status: ControlStatus | null = null;
  /** The button under the person's press. The badge may be redrawn before they let go, and they mean the one they saw. */
  #pressed: PersonCommand | undefined;

  constructor(overlay: Overlay, lifetime: AbortSignal) {
    this.#overlay = overlay;
    this.#lifetime = lifetime;
  }

  showStatus(next: ControlStatus | null): void {
    this.#status = next;
    this.#overlay.marksClicks = Boolean(next);
    if (window !== top) return;
    if (!next) this.#controls?.node.remove();
    else if (document.body) this.#draw(next);
    else
      document.addEventListener("DOMContentLoaded", () => this.showStatus(this.#status), {
        once: true,
        signal: this.#lifetime,
      });
  }

  #draw(now: ControlStatus): void {
    this.#controls ??= new Controls();
    const root = this.#overlay.attach();
    this.#controls.node.classList.add("badge");
    if (!this.#controls.node.parentNode) root.append(this.#controls.node);
    this.#controls.show(now);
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
    const layer = this.#overlay.layer;
    if (!layer) return false;
    if (event.target !== layer.host) return event instanceof MouseEvent && this.#interceptOverModal(event, layer.host);
    // Letting go over the badge still ends a drag that began in the page.
    if (event.type === "pointerup" && !this.#pressed) return false;
    event.stopImmediatePropagation();
    if (event instanceof KeyboardEvent) this.#onKey(event, layer.root.activeElement);
    else if (event instanceof MouseEvent)
      this.#onPointer(event, layer.root.elementFromPoint(event.clientX, event.clientY));
    return true;
  }

  /** A modal dialog makes the badge inert and takes its input, so the badge is drawn above that and hit by position. */
  #interceptOverModal(event: MouseEvent, host: HTMLElement): boolean {
    const modal = event.composedPath().some((node) => node instanceof HTMLDialogElement && node.matches(":modal"));
    if (!modal || !this.#controls?.node.isConnected || !host.isConnected) return false;
    if (event.type === "pointerover" || event.type === "pointerdown") {
      host.hidePopover();
      host.showPopover();
    }
    const isUnder = (node: Element): boolean => {
      const { left, right, top, bottom } = node.getBoundingClientRect();
      return event.clientX >= left && event.clientX < right && event.clientY >= top && event.clientY < bottom;
    };
    if (!isUnder(this.#controls.node) || (event.type === "pointerup" && !this.#pressed)) return false;
    swallow(event);
    this.#onPointer(event, [...this.#controls.node.querySelectorAll("button")].find(isUnder) ?? null);
    return true;
  }

  #onKey(event: KeyboardEvent, focused: Element | null): void {
    if (event.type !== "keydown" || event.repeat || event.isComposing || !focused) return;
    if (event.key === "Enter" || (event.key === " " && focused !== this.#controls?.note))
      this.#send(this.#controls?.commandOf(focused));
  }

  #onPointer(event: MouseEvent, under: Element | null): void {
    // The person's caret stays where it is.
    if (event.type === "mousedown" && under !== this.#controls?.note) event.preventDefault();
    if (event.button !== 0) return;
    if (event.type === "pointerdown")
      this.#pressed = under instanceof HTMLButtonElement ? this.#controls?.commandOf(under) : undefined;
    if (event.type !== "pointerup") return;
    this.#send(this.#pressed);
    this.#pressed = undefined;
  }

  #send(command: PersonCommand | undefined): void {
    if (command && this.#controls) notifyDaemon({ type: "command", command, note: this.#controls.takeNote(command) });
  }
}
