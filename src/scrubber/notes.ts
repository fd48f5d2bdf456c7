import { isCredentialLabel } from "./credential-names.ts";
import { REDACTED } from "./placeholder.ts";
import { looksRandom } from "./value-kinds.ts";

/**
 * What the person writes to the agent. A code or password has no field there to give it away, so it is told by its form
 * or by the words before it. An id with a prefix, such as `#428571` or `ORD-428571`, is left alone.
 */

/** Six to eight digits, also in two groups, and a card's number. An amount, a date or a part of an id is not one. */
const CODE =
  /(?<![\p{L}\p{N}#$€£¥/.,:-])(?:\d{4}(?:[ -]?\d{4}){3}|\d{6,8}|\d{3}[ -]\d{3}|\d{4} \d{4})(?![\p{L}\p{N}]|[.,/-]\d)/gu;
const ONLY_DIGITS = /^\s*\d[\d -]{2,}\d\s*$/;
const DATE = /^\s*\d{4}-\d\d-\d\d\s*$/;
/** How many words may stand between a credential's name and its value, as in "password for the shop is". */
const MAX_WORDS_BETWEEN = 4;
const MAX_WORDS_IN_NAME = 3;

function withoutPunctuation(word: string): string {
  return word.replace(/^[("“']+|[.,;:)"”']+$/g, "");
}

function looksLikePassword(word: string): boolean {
  if (/^https?:|^[^@]+@[^@]+\.\p{L}+$|\.\p{L}{2,4}$/u.test(word)) return false;
  const kinds = [/\p{Ll}/u, /\p{Lu}/u, /\d/, /.[!@#$%^&*?+=]/].filter((kind) => kind.test(word)).length;
  return (word.length >= 8 && kinds >= 3) || looksRandom(word);
}

function endsWithCredentialName(words: string[]): boolean {
  return Array.from({ length: MAX_WORDS_IN_NAME }, (_, index) => words.slice(-index - 1).join(" ")).some((name) =>
    isCredentialLabel(withoutPunctuation(name)),
  );
}

export function hideInNote(note: string): string {
  if (ONLY_DIGITS.test(note) && !DATE.test(note)) return REDACTED;
  const words = note.replace(CODE, REDACTED).split(" ");
  let lastName = Number.NEGATIVE_INFINITY;
  const hidden = words.map((word, index) => {
    const bare = withoutPunctuation(word);
    const followsName = index - lastName <= MAX_WORDS_BETWEEN + 1;
    // A plain word is the value only where the sentence says so: "password: tulip", "the password is tulip".
    const before = words[index - 1] ?? "";
    const isStated = /[:=]$|^is$/.test(before) || (index === words.length - 1 && lastName === 0);
    const isSecret = looksLikePassword(bare) || (followsName && (isStated || /\d.*\d|\p{L}\d|\d\p{L}/u.test(bare)));
    if (bare && isSecret) return word.replace(bare, REDACTED);
    if (isCredentialLabel(bare) || (!followsName && endsWithCredentialName(words.slice(0, index + 1))))
      lastName = index;
    return word;
  });
  return hidden.join(" ");
}
