import { literally, squeeze } from "../../primitives/text.ts";
import { withoutMarkSyntax } from "../../scrubber/escapes.ts";
import { escapePageText } from "../views/marks.ts";

/** How the words of a target are compared with a page's text. */

/** What may lie between two letters in the markup without showing as a letter. */
const FILLER = String.raw`[\s\p{M}\p{Cf}\p{Co}]*`;
/** This takes in more, which does no harm between ASCII letters, and compiles many times as fast. */
const ASCII_FILLER = "[^!-~]*";
const WORD_CHARACTER = /[\p{L}\p{N}\p{M}]/u;
/** These join two runs of letters into one word, as in an id, an address, a file name or a price. */
const JOINS_BEFORE = /[\p{L}\p{N}\p{M}](?:[-_.@/+]|(?<=\d)[,:])$/u;
const JOINS_AFTER = /^(?:[-_.@/+][\p{L}\p{N}]|[,:]\d)/u;
const UNSPACED_SCRIPT = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}]/u;
const MAX_TERMS = 8;
const MAX_TERM_LENGTH = 24;

/** A text as a view would print it, in lower case. */
function fold(text: string): string {
  const printed = escapePageText(withoutMarkSyntax(text)).replace(/[\p{Cf}\p{Co}]/gu, "");
  return squeeze(printed).normalize().toLowerCase().replaceAll("ς", "σ");
}

/** Two names are the same if their keys are. Spacing counts only between digits, where it changes the number. */
export function nameKey(text: string): string {
  return fold(text).replace(/(?<!\d) | (?!\d)/g, "");
}

/** Whether `text` has `phrase` as whole words: `ORD-1` is neither in `ORD-10` nor in `ORD-1-B`. */
export function holdsWholeWords(text: string, phrase: string): boolean {
  const haystack = fold(text);
  const pieces = fold(phrase).split(/(?<!\d) | (?!\d)/);
  for (const { index, 0: found } of haystack.matchAll(new RegExp(pieces.map(literally).join(" ?"), "g")))
    if (isBoundary(haystack, index, "start") && isBoundary(haystack, index + found.length, "end")) return true;
  return false;
}

function isBoundary(text: string, at: number, side: "start" | "end"): boolean {
  const [before, after] = [text.slice(Math.max(0, at - 3), at), text.slice(at, at + 3)];
  const [last = "", next = ""] = [[...before].at(-1), [...after][0]];
  if (!WORD_CHARACTER.test(side === "start" ? next : last)) return true;
  if (!WORD_CHARACTER.test(side === "start" ? last : next))
    return !(side === "start" ? JOINS_BEFORE.test(before) : JOINS_AFTER.test(after));
  if (!UNSPACED_SCRIPT.test(last + next)) return false;
  return new Intl.Segmenter(undefined, { granularity: "word" }).segment(text).containing(at)?.index === at;
}

/**
 * Patterns for the words of a phrase. Any markup that shows the phrase matches each of them, so they can rule out most
 * of a page before a style or a name is computed.
 */
export function searchTerms(phrase: string): RegExp[] {
  const folded = fold(phrase.replace(/…$/, ""));
  // A view rewrites brackets and semicolons, so they say nothing about the markup.
  const words = folded.match(/[\p{L}\p{M}]+|\p{N}+/gu) ?? folded.match(/[^\s(),]/gu) ?? ["."];
  const longestFirst = [...new Set(words)].sort((one, other) => other.length - one.length);
  return longestFirst.slice(0, MAX_TERMS).map((word) => {
    const letters = [...word.replace(/\p{M}/gu, "")].slice(0, MAX_TERM_LENGTH).map(letterPattern);
    const filler = /^[!-~]+$/.test(word) ? ASCII_FILLER : FILLER;
    return new RegExp(word === "." ? "[^\\s\\p{L}\\p{N}]" : letters.join(filler), "iu");
  });
}

/** Narrows the term of a number, so that `42` is not found in `1420`. */
export function asWholeNumber(term: RegExp): RegExp {
  const digits = term.source.replace(/\D/g, "").length;
  return /^\d/.test(term.source) && digits < MAX_TERM_LENGTH
    ? new RegExp(`(?<!\\d)${term.source}(?!\\d)`, term.flags)
    : term;
}

/** A page may store a letter with its accent as one character or as several. */
function letterPattern(letter: string): string {
  const decomposed = letter.normalize("NFD");
  if (letter === "i") return "[iİ]";
  return decomposed === letter ? literally(letter) : `(?:${literally(letter)}|${literally(decomposed)})`;
}
