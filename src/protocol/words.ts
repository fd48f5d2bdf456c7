import { invalid, PillionError } from "./errors.ts";

/** Targets in words, such as `link "Open" in "ORD-10042"`: their grammar, and the kernel's part in finding them. */

export interface Words {
  /** A role as a view prints it. Without one, any node with that text or name matches. */
  role?: string | undefined;
  /** The whole name or text. Only `role in "…"` leaves it out. */
  name?: string | undefined;
  /** Words of the record, group, section or dialog that the node is in. */
  within?: string | undefined;
}

/**
 * How far a match is from being usable, best first. Only the best kind that a page has counts: a dialog's Delete hides
 * the one behind it, and a hidden match matters only as something that a hover may reveal.
 */
export const AVAILABILITIES = ["visible", "behind_dialog", "hidden"] as const;
export type Availability = (typeof AVAILABILITIES)[number];

export interface WordsRequest {
  words: Words;
  /** Also finds a control that is hidden in a visible record. */
  includeHidden: boolean;
  /** If nothing matches, looks for what comes close. */
  listNear: boolean;
}

export interface WordsResult {
  count: number;
  availability: Availability;
  /** The first few matches, each as a mark with enough text around it to tell them apart. */
  candidates: string[];
  /** The ref of the first match. */
  ref: number | undefined;
  near: string[];
  limitations: string[];
  closedRoots?: number[];
}

export interface WordsApi {
  findByWords(request: WordsRequest): WordsResult;
  /** How the element that holds a child frame can be reached, and with it all that the frame shows. */
  frameAvailability(frameId: string): Availability;
}

/** How many matches a refusal lists. */
export const MAX_CANDIDATES = 10;
/** A search may stop once it has found this many. */
export const MANY_MATCHES = 25;

/** A CSS selector has quotes only inside brackets, so none begins like this. */
const BEGINS_AS_WORDS = /^\s*(?:[a-z][a-z-]*\s*){0,1}(?:\sin\s*)?["'“]/i;
const QUOTED = String.raw`"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|“[^”]*”`;
const GRAMMAR = new RegExp(String.raw`^([a-z][a-z-]*)?\s*(${QUOTED})?(?:\s*\bin\s*(${QUOTED}))?$`, "is");

export function isWords(target: string): boolean {
  return BEGINS_AS_WORDS.test(target);
}

/** Undefined for a ref or a CSS selector. Throws for words that break the grammar. */
export function parseWords(target: string): Words | undefined {
  if (!isWords(target)) return undefined;
  const parts = GRAMMAR.exec(target.trim());
  const role = parts?.[1]?.toLowerCase();
  const [name, within] = [parts?.[2], parts?.[3]].map((quoted) => quoted?.slice(1, -1).replace(/\\(["'\\])/g, "$1"));
  if (!parts || role === "in") {
    const forms = `button "Save", "Some text" or link "Open" in "ORD-10042"`;
    throw invalid("target", `A target in words is written ${forms}, with \\" for a quote in a name.`).with({ target });
  }
  if ((!role && !name?.trim()) || within?.trim() === "")
    throw invalid("target", "The quotes of this target hold no words.").with({ target });
  return { role, name, within };
}

/** The inverse of `parseWords`. Whatever the texts hold, they stay text. */
export function formatWords({ role, name, within }: Words): string {
  const quote = (text: string): string => `"${text.replace(/["\\]/g, "\\$&")}"`;
  return [role, name !== undefined && quote(name), within !== undefined && `in ${quote(within)}`]
    .filter(Boolean)
    .join(" ");
}

const NO_SUCH_WORDS = "no_match";

export function wordsMissing(words: Words, near: string[] = []): PillionError {
  return new PillionError("TARGET_MISSING", "No visible node matches these words.", {
    reason: NO_SUCH_WORDS,
    words: formatWords(words),
    ...(near.length > 0 && { near, recovery: "Use the ref of one in near, if it is what you meant." }),
  });
}

export function isWordsMissing(error: unknown): boolean {
  return error instanceof PillionError && error.facts.reason === NO_SUCH_WORDS && "words" in error.facts;
}

export function wordsAmbiguous(words: Words, count: number, candidates: string[]): PillionError {
  return new PillionError("TARGET_AMBIGUOUS", `These words match ${count < MANY_MATCHES ? count : "many"} nodes.`, {
    reason: "many_matches",
    words: formatWords(words),
    candidates: candidates.slice(0, MAX_CANDIDATES),
    recovery: `Use the ref of a candidate, or name its record: role "Name" in "words of the record".`,
  });
}
