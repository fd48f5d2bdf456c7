/**
 * Some models give every field of a flat schema a value, and write `null`, `""`, `false`, `0` or `[]` for those that they
 * do not use. This module tells such a filler from a value that is meant.
 */

type Args = Record<string, unknown>;

/** Text and options may be empty on purpose, unless another field gives what is to be entered. */
const ALTERNATIVES: Record<string, string[]> = { value: ["secret", "values"], values: ["value"] };
/** Without these an action does more. If one is the only empty field, it is likely a variable that was never set. */
const NARROWING = ["target", "replace"];
/** Here `false` differs from leaving the field out, and a filler must not turn off a check or cause a refusal. */
const NOT_BY_FILLER = ["as_seen", "await_promise", "return_by_value", "headless", "annotate"];

export function isEmpty(value: unknown): boolean {
  return value == null || value === "" || (typeof value === "object" && Object.keys(value).length === 0);
}

function isFiller(value: unknown): boolean {
  return isEmpty(value) || value === false || value === 0;
}

/** Such as a `clip` whose numbers are all 0. */
function isFilledObject(value: unknown): boolean {
  return typeof value === "object" && value !== null && !Array.isArray(value) && Object.values(value).every(isFiller);
}

/** `takes` says whether the chosen operation has a field, and `accepts` whether a value is valid for it. */
export function withoutFillers(
  args: Args,
  takes: (name: string) => boolean,
  accepts: (name: string, value: unknown) => boolean,
): Args {
  const given = Object.entries(args).filter(([, value]) => value !== undefined);
  const fillers = given.filter(([name, value]) =>
    takes(name) ? isEmpty(value) && !(name in ALTERNATIVES) : isFiller(value),
  );
  // A value that the operation could not take gives the habit away. A model that writes null for
  // an unused field means its zeros and its false.
  const fillsByType =
    fillers.some(([name, value]) => !accepts(name, value)) && fillers.every(([, value]) => value !== null);
  const isUnused = (name: string, value: unknown): boolean => {
    if (value === null) return true;
    if (!isEmpty(value) && isFilledObject(value))
      return !takes(name) || (fillsByType && (!accepts(name, value) || Object.values(Object(value)).every(isEmpty)));
    if (!takes(name)) return isFiller(value);
    if (value === false) return fillsByType && NOT_BY_FILLER.includes(name);
    if (value === 0) return fillsByType && !(/^[xy]$/.test(name) && (args.x || args.y || args.capture_id));
    if (!isEmpty(value)) return false;
    if (NARROWING.includes(name)) return fillers.length > 1;
    return ALTERNATIVES[name]?.some((other) => takes(other) && !isEmpty(args[other])) ?? true;
  };
  return Object.fromEntries(given.filter(([name, value]) => !isUnused(name, value)));
}
