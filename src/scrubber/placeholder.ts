/** What stands where a secret was. */
export const REDACTED = "‹hidden›";

const AS_WRITTEN = /(?:‹|%E2%80%B9|\\u2039|&lsaquo;|&#8249;)hidden(?:›|%E2%80%BA|\\u203a|&rsaquo;|&#8250;)/i;

/** Whether text has the placeholder, also as an address, a script or HTML would spell it. */
export function holdsPlaceholder(text: string): boolean {
  return AS_WRITTEN.test(text);
}
