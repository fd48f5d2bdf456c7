import { literally } from "../../primitives/text.ts";
import { CURRENCY_NAMES, CURRENCY_SIGNS } from "./currencies.ts";

/** Finds amounts of money in text, in any language and notation. */

/** What shops write and `Intl` does not. */
const INFORMAL_SIGNS = 'RMB BTC ETH USDT USDC TL đ руб р грн Fr SFr Rs Tk KSh تومان ש״ח ש"ח रु';
const INFORMAL_NAMES = "cents pence yuan บาท";
/** These scripts put no space between a number, its currency and the next word. */
const UNSPACED = /[\p{sc=Han}\p{sc=Katakana}\p{sc=Hangul}\p{sc=Thai}]/u;

const NUMBER = String.raw`\p{Nd}+(?:[.,'’٫٬]\p{Nd}+|\s\p{Nd}{3}(?!\p{Nd}))*`;
/** Cents are often set in an element of their own: `$ 19 . 99` or `$ 19 99`. */
const SPLIT_NUMBER = String.raw`${NUMBER}(?:(?:\s?[.,]\s?|\s)\d\d(?![\d:/]))?`;
/** As in `5k €`, `3万円` and `2 Mio. €`. */
const MAGNITUDE = String.raw`(?:\s?(?:[kKM]|[千万萬億亿만천억]|M[a-z]{1,2}\.|тыс\.|млн))?`;
/** A number with two decimals and no unit, or one like `20,-`, is a price whose currency is written elsewhere. */
const BARE_PRICE = String.raw`(?<![\p{L}\d.,:/-])\d+(?:[.,'’ ]\d{3})*[.,](?:\d\d|[-–—])(?![\d:/-]|[.,]\d|\s?[%°\p{L}])`;

let pattern: RegExp | undefined;

function anyOf(words: string[], spell: (word: string) => string = literally): string {
  const longestFirst = words.toSorted((one, other) => other.length - one.length);
  const spaced = longestFirst.filter((word) => !UNSPACED.test(word)).map(spell);
  const unspaced = longestFirst.filter((word) => UNSPACED.test(word));
  return [String.raw`(?<!\p{L})(?:${spaced.join("|")})(?![\p{L}\p{M}])\.?`, ...unspaced].join("|");
}

function amountPattern(): RegExp {
  const wordsOf = (...lists: string[]): string[] => lists.join(" ").trim().split(/\s+/);
  const inAnyCase = (word: string): string => `[${word.charAt(0)}${word.charAt(0).toUpperCase()}]${word.slice(1)}`;
  const signs = [...Intl.supportedValuesOf("currency"), ...wordsOf(CURRENCY_SIGNS, INFORMAL_SIGNS)];
  const sign = String.raw`(?:[A-Z]{0,3}\p{Sc}|[円元圆원]|${anyOf(signs)})`;
  const name = anyOf(wordsOf(CURRENCY_NAMES, INFORMAL_NAMES), inAnyCase);
  const signFirst = String.raw`[-−]?${sign}\s?[-−]?${SPLIT_NUMBER}`;
  // One word may stand between a number and a name, as in `5 US dollars`.
  const signLast = String.raw`(?<![\p{Nd}.,])[-−]?${NUMBER}(?:\s[.,]\d\d|[.,:][-–—])?${MAGNITUDE}\s?(?:${sign}(?:\s?${SPLIT_NUMBER})?|(?:\p{L}+[ -])?(?:${name}))`;
  return new RegExp(`${signFirst}|${signLast}|${BARE_PRICE}`, "gu");
}

function matchesIn(text: string): RegExpExecArray[] {
  if (!/\p{Nd}/u.test(text)) return [];
  pattern ??= amountPattern();
  return [...text.matchAll(pattern)];
}

/** Direction marks surround the amounts of right-to-left text. */
function plain(text: string): string {
  return text.replace(/\p{Cf}/gu, "").replace(/\s+/g, " ");
}

export function amountsIn(text: string): string[] {
  return matchesIn(plain(text)).map(([amount]) => amount);
}

export function withoutAmounts(text: string): string {
  return amountsIn(text).reduce((rest, amount) => rest.replace(amount, "¤"), plain(text));
}

/** A piece of text with what stands before and after it. A currency, a number and its cents often have a node each. */
export interface InContext {
  text: string;
  before: string;
  after: string;
}

/** The amounts that a piece of text holds or is a part of, and what is left of it without them. */
export function amountsAt({ text, before, after }: InContext): { amounts: string[]; rest: string } {
  const [lead, own] = [`${plain(before).trim()} `, plain(text).trim()];
  const [start, end] = [lead.length, lead.length + own.length];
  const alone = amountsIn(own);
  if (alone.length > 0) return { amounts: alone, rest: withoutAmounts(own) };
  const found = matchesIn(`${lead}${own} ${plain(after).trim()}`).find(
    ({ index, 0: amount }) => index < end && index + amount.length > start,
  );
  if (!found) return { amounts: [], rest: own };
  const rest = `${own.slice(0, Math.max(0, found.index - start))}¤${own.slice(found.index + found[0].length - start)}`;
  return { amounts: [found[0]], rest };
}

/** Whether `text` gives the number of this amount, with or without its currency. */
export function statesAmount(text: string, amount: string): boolean {
  const digits = (part: string): string => part.replace(/[.,]00(?!\d)/, "").replace(/\P{Nd}/gu, "");
  const numbers = [...(plain(text).match(new RegExp(NUMBER, "gu")) ?? []), ...amountsIn(text)];
  return numbers.map(digits).includes(digits(amount));
}

/** Enough to tell which of two amounts in one notation is the larger. */
export function sizeOf(amount: string): number {
  const [, whole = "", cents = "0"] = /^(.*?)(?:[.,](\d\d))?\D*$/.exec(amount) ?? [];
  return Number(`${whole.replace(/\D/g, "")}.${cents}`);
}
