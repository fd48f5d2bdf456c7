import { injectedLate } from "../act/arming.ts";
import { isTextField } from "../dom/roles.ts";
import { currentValue } from "../dom/states.ts";

const MAX_TRACKED = 200;

const edited = new Set<Element>();

export function trackEdits(event: Event): void {
  const [subject] = event.composedPath();
  if (!(subject instanceof Element)) return;
  if (event.type === "input" && edited.size < MAX_TRACKED) edited.add(subject);
  if (event.type === "submit")
    for (const field of edited) if (Reflect.get(field, "form") === subject) edited.delete(field);
}

/** Whether closing the tab would lose something that was typed or chosen. */
export function hasUnsubmittedEdits(): boolean {
  const differs = (field: Element): boolean =>
    isTextField(field) ? field.value !== field.defaultValue || field.value !== "" : currentValue(field) !== "";
  // A kernel that came late, as after a restart of the daemon, has not seen who filled a field.
  const unseen = injectedLate
    ? [...document.querySelectorAll("input:not([type=hidden]),textarea")].filter(isTextField)
    : [];
  return [...edited, ...unseen].some((field) => field.isConnected && differs(field));
}
