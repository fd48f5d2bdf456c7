/** Longer than a double click, and about as long as it takes to notice that a button has changed. */
const PAUSE_MS = 600;

/** Marks a button that only takes control from the agent, such as Stop. It never has to be waited for. */
export const URGENT = "urgent";

/**
 * Keeps a press from reaching a button that the person did not mean: one that has just appeared or moved under their
 * pointer, or the one that follows the first click of a double click. It covers the buttons in each `.buttons` row.
 */
export class PressGuard {
  readonly #root: Element;
  readonly #places = new WeakMap<Element, string>();
  readonly #pauses = new WeakMap<Element, object>();
  /** Whether a click of the present double or triple click has acted. */
  #hasActed = false;

  constructor(root: Element) {
    this.#root = root;
  }

  /** Call this after drawing. */
  noteLayout(): void {
    for (const button of this.#root.querySelectorAll(`.buttons button:not(.${URGENT})`)) {
      const { x, y } = button.getBoundingClientRect();
      const place = `${Math.round(x)} ${Math.round(y)}`;
      if (this.#places.get(button) !== place) this.#pause(button);
      this.#places.set(button, place);
    }
  }

  /** Whether a press may act. `clickCount` is the `detail` of a mouse event, and 0 for a key. */
  accepts(button: Element, clickCount: number): boolean {
    if (clickCount <= 1) this.#hasActed = false;
    if (this.#hasActed || button.ariaDisabled === "true") return false;
    this.#hasActed = true;
    return true;
  }

  /** Unlike `disabled`, this leaves the focus where it is. */
  #pause(button: Element): void {
    const pause = {};
    this.#pauses.set(button, pause);
    button.ariaDisabled = "true";
    const end = (): void => {
      if (this.#pauses.get(button) === pause) button.ariaDisabled = null;
    };
    void scheduler.postTask(end, { delay: PAUSE_MS });
  }
}
