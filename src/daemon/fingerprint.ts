/** Fields that a repeat of the same action may well differ in. */
const INCIDENTAL = new Set([
  "network_observation",
  "max_chars",
  "session",
  "context_id",
  "observation_id",
  "timeout_ms",
  "output_mode",
  "view",
]);

/** Fingerprints are stored, so this order is part of the store's format. Other fields follow it alphabetically. */
const FIELD_ORDER =
  `action url wait_until script command read_only await_promise return_by_value run_id target field equals
  attribute to value values secret key checked button click_count direction amount until_text collect max_chars capture_id
  x y files mode output overwrite expect as_seen accept steps ignore_volatile depends_on idempotency_key tab_id
  timeout_ms`.split(/\s+/);

/** The same text for the same action, in whatever order the caller wrote its fields. */
export function fingerprintOf(tool: string, args: object): string {
  const fields = orderedEntries(args).filter(([field]) => !INCIDENTAL.has(field));
  return JSON.stringify([tool, fields], (_key, value: unknown) =>
    typeof value === "object" && value !== null && !Array.isArray(value)
      ? Object.fromEntries(orderedEntries(value))
      : value,
  );
}

function orderedEntries(object: object): [string, unknown][] {
  const rank = (field: string): number =>
    FIELD_ORDER.includes(field) ? FIELD_ORDER.indexOf(field) : FIELD_ORDER.length;
  return Object.entries(object).sort(([a], [b]) => rank(a) - rank(b) || (a < b ? -1 : 1));
}
