import { clip } from "../../primitives/text.ts";
import { PillionError } from "../../protocol/errors.ts";
import type { ActivityKind, OngoingInput } from "../../protocol/person.ts";
import type { Dom } from "../dom/dom.ts";
import { closest } from "../dom/flat-tree.ts";
import { describe } from "../dom/names.ts";
import { isControl } from "../dom/roles.ts";
import { notifyDaemon } from "../runtime/messages.ts";
import { recordTextWithoutValues } from "../shown/record-text.ts";

/** What the person is in the middle of in this frame. It tells the daemon of each change. */
export class Presence {
  readonly #dom: Dom;
  editing: Element | null = null;
  composing = false;
  pointerDown = false;
  readonly keys = new Set<string>();
  /** Where the person last put the focus. */
  focus: Element | null = null;
  onIntervention: (() => void) | undefined;
  #interventions = 0;
  #reported: OngoingInput | null = null;

  constructor(dom: Dom) {
    this.#dom = dom;
  }

  /** Reports that the person has done something that takes control. */
  intervene(kind: ActivityKind, subject: Element | null): void {
    this.#dom.volatility.noteInput();
    // In a document that nobody has read, nothing else tells the caches that the page has changed.
    this.#dom.mutations.invalidate();
    this.#reported = this.#ongoingInput();
    const name = this.#nameFor(subject);
    const record = kind === "click" && subject && name ? recordTextWithoutValues(subject) : undefined;
    notifyDaemon({ type: "intervention", count: ++this.#interventions, kind, name, record, ongoing: this.#reported });
    this.onIntervention?.();
  }

  /** Tells the daemon if the person has begun or finished something. */
  report(): void {
    if (this.#ongoingInput() === this.#reported) return;
    this.#reported = this.#ongoingInput();
    notifyDaemon({ type: "ongoing_input", ongoing: this.#reported });
  }

  endComposition(): void {
    this.composing = false;
    this.report();
  }

  endOngoingInput(): void {
    this.editing = null;
    this.composing = false;
    this.pointerDown = false;
    this.keys.clear();
    this.report();
  }

  restoreFocus(): void {
    if (this.focus instanceof HTMLElement && !document.hasFocus()) this.focus.focus({ preventScroll: true });
  }

  /** A document that returns from the back/forward cache is a new one to the daemon. */
  reset(): void {
    this.#interventions = 0;
    this.endOngoingInput();
  }

  /**
   * Throws if the person has stepped in. The daemon learns of that a few milliseconds late, so each request says how many
   * interventions it knew of.
   */
  requireIdle(knownInterventions: number): void {
    const reason = this.#ongoingInput() ?? (this.#interventions === knownInterventions ? undefined : "recent_input");
    if (reason) throw new PillionError("USER_ACTIVE", "The person has stepped in.", { reason });
  }

  #ongoingInput(): OngoingInput | null {
    if (this.composing) return "composing";
    if (this.editing) return "editing";
    if (this.keys.size > 0) return "keys_held";
    return this.pointerDown ? "dragging" : null;
  }

  #nameFor(subject: Element | null): string {
    const control = closest(subject, (element) => isControl(element) || element instanceof HTMLLabelElement);
    const named = control instanceof HTMLLabelElement ? control.control : control;
    if (!named) return "";
    const { role, name } = describe(this.#dom, named);
    return clip(`${role} ${name}`.trim(), 80);
  }
}
