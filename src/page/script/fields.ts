import { reportIfSensitive } from "../dom/sensitive.ts";

/** A script or a log may hold the value of a field that no read has come across, which the scrubber must know. */
export function reportSensitiveFields(): void {
  for (const field of document.querySelectorAll("input,textarea")) reportIfSensitive(field);
}
