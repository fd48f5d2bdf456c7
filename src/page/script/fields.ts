import { reportIfSensitive } from "../dom/sensitive.ts";

const judged = new WeakMap<Element, string>();

/** A script or a log may hold the value of a field that no read has come across, which the scrubber must know. */
export function reportSensitiveFields(): void {
  for (const field of document.querySelectorAll<HTMLInputElement | HTMLTextAreaElement>("input,textarea")) {
    // Judging a field takes its labels and styles, which is too slow to repeat for every script.
    const state = `${field.type} ${field.value}`;
    if (judged.get(field) !== state) reportIfSensitive(field);
    judged.set(field, state);
  }
}
