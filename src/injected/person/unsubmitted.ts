import QuickLRU from "quick-lru";
import { isTextField } from "../dom/roles.ts";
import { currentValue } from "../dom/states.ts";

const MAX_TRACKED = 200;

/** Knows whether closing the tab would lose something that was typed or chosen. */
export class UnsubmittedEdits {
  readonly #injectedLate: boolean;
  readonly #edited = new QuickLRU<Element, true>({ maxSize: MAX_TRACKED });

  constructor(injectedLate: boolean) {
    this.#injectedLate = injectedLate;
  }

  /** Takes an `input` or a `submit` event. */
  track(event: Event): void {
    const [subject] = event.composedPath();
    if (!(subject instanceof Element)) return;
    if (event.type === "input") this.#edited.set(subject, true);
    if (event.type === "submit")
      for (const field of this.#edited.keys()) if (Reflect.get(field, "form") === subject) this.#edited.delete(field);
  }

  exist(): boolean {
    const differs = (field: Element): boolean =>
      isTextField(field) ? field.value !== field.defaultValue || field.value !== "" : currentValue(field) !== "";
    // A kernel that came late, as after a restart of the daemon, has not seen who filled a field.
    const untracked = this.#injectedLate
      ? [...document.querySelectorAll("input:not([type=hidden]),textarea")].filter(isTextField)
      : [];
    return [...this.#edited.keys(), ...untracked].some((field) => field.isConnected && differs(field));
  }
}
