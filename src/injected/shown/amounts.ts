import { CURRENCY_NAMES, CURRENCY_SIGNS } from "./currencies.ts";

/** Finds amounts of money in text, in any language and notation. */

/** What shops write and `Intl` does not. */
const INFORMAL_SIGNS = 'RMB BTC ETH USDT USDC TL đ руб р грн Fr SFr Rs Tk KSh تومان ש״ח ש"ח रु';
const INFORMAL_NAMES = "cents pence yuan บาท 元 圆";
/** These scripts put no space between a number, its currency and the next word. */
const UNSPACED = /[\p{sc=Han}\p{sc=Katakana}\p{sc=Hangul}\p{sc=Thai}]/u;

const NUMBER = /\p{Nd}+(?:[.,'’٫٬]\p{Nd}+|\s\p{Nd}{3}(?!\p{Nd}))*/gu;
const SIGN_BEFORE = /[-−]?([A-Z]{0,3}\p{Sc}|[\p{L}\p{M}][\p{L}\p{M}./״"]*)\s?[-−]?$/u;
/** Cents are often set in an element of their own: `$ 19 . 99` or `$ 19 99`. */
const SPLIT_CENTS = /^(?:\s?[.,]\s?|\s)\d\d(?![\d:/])/;
/** What may stand between a number and its currency, as in `20,- €`, `5k €`, `3万円` and `2 Mio. €`. */
const BEFORE_SIGN =
  /^(?:\s[.,]\d\d|[.,:][-–—])?(?:\s?(?:[kKM](?![A-Za-zč])|[千万萬億亿만천억]|M[a-z]{1,2}\.|тыс\.|млн))?\s?/;
/** One word may stand between a number and a name, as in `5 US dollars`. */
const WORDS_AFTER = /^(?:[A-Z]{0,3}\p{Sc}|([\p{L}\p{M}]+(?:[./״"][\p{L}\p{M}]+)?)(?:[ -]([\p{L}\p{M}]+))?)/u;
/** A number with two decimals and no unit, or one like `20,-`, is a price whose currency is written elsewhere. */
const BARE_PRICE = /^\d+(?:[.,'’ ]\d{3})*[.,](?:\d\d|[-–—])(?![\d:/-]|[.,]\d|\s?[%°\p{L}])/u;
const CONTEXT_CHARS = 40;

interface Currencies {
  signs: Set<string>;
  names: Set<string>;
  unspaced: string[];
}

let known: Currencies | undefined;

function currencies(): Currencies {
  if (known) return known;
  const wordsOf = (...lists: string[]): string[] => lists.join(" ").trim().split(/\s+/);
  const signs = new Set([...Intl.supportedValuesOf("currency"), ...wordsOf(CURRENCY_SIGNS, INFORMAL_SIGNS)]);
  const names = new Set(wordsOf(CURRENCY_NAMES, INFORMAL_NAMES));
  known = { signs, names, unspaced: [...names].filter((name) => UNSPACED.test(name)) };
  return known;
}

/** How many characters at the end of `text` are the sign of a currency. */
function signAtEnd(text: string): number {
  const [found = "", sign = ""] = SIGN_BEFORE.exec(text) ?? [];
  return /\p{Sc}$/u.test(sign) || currencies().signs.has(sign.replace(/\.$/, "")) ? found.length : 0;
}

/** How many characters at the start of `text` are the sign or the name of a currency. */
function currencyAtStart(text: string): number {
  const { signs, names, unspaced } = currencies();
  const gap = BEFORE_SIGN.exec(text)?.[0].length ?? 0;
  const [found, first, second] = WORDS_AFTER.exec(text.slice(gap)) ?? [];
  if (!found) return 0;
  if (first === undefined) return gap + found.length;
  if (signs.has(first) || names.has(first.toLowerCase())) return gap + first.length;
  // A price may be by the month, as in `5 kr/md`.
  const [unit = ""] = first.split("/");
  const name = signs.has(unit) ? unit : unspaced.find((each) => first.startsWith(each));
  return name ? gap + name.length : second && names.has(second.toLowerCase()) ? gap + found.length : 0;
}

/** Looks at what stands beside each number. One pattern for all currencies would take 10 ms to compile, in every document. */
function findAmounts(text: string): { index: number; amount: string }[] {
  const found: { index: number; amount: string }[] = [];
  let done = 0;
  for (const { index, 0: number } of text.matchAll(NUMBER)) {
    if (index < done) continue;
    const before = text.slice(Math.max(done, index - CONTEXT_CHARS), index);
    const after = text.slice(index + number.length, index + number.length + CONTEXT_CHARS);
    const lead = signAtEnd(before);
    let tail = lead > 0 ? (SPLIT_CENTS.exec(after)?.[0].length ?? 0) : currencyAtStart(after);
    // In "2 $5" the sign belongs to the number after it.
    if (lead === 0 && /^\s\S+$/.test(after.slice(0, tail)) && /\d/.test(after.charAt(tail))) tail = 0;
    if (lead + tail === 0) {
      const bare = /[\p{L}.,:/]$|\d-$/u.test(before) ? undefined : BARE_PRICE.exec(number + after)?.[0];
      if (!bare) continue;
      tail = bare.length - number.length;
    }
    const start = index - (lead || Number(/[-−]$/.test(before)));
    done = index + number.length + tail;
    found.push({ index: start, amount: text.slice(start, done) });
  }
  return found;
}

/** Direction marks surround the amounts of right-to-left text. */
function plain(text: string): string {
  return text.replace(/\p{Cf}/gu, "").replace(/\s+/g, " ");
}

export function amountsIn(text: string): string[] {
  return findAmounts(plain(text)).map(({ amount }) => amount);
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
  const found = findAmounts(`${lead}${own} ${plain(after).trim()}`).find(
    ({ index, amount }) => index < end && index + amount.length > start,
  );
  if (!found) return { amounts: [], rest: own };
  const rest = `${own.slice(0, Math.max(0, found.index - start))}¤${own.slice(found.index + found.amount.length - start)}`;
  return { amounts: [found.amount], rest };
}

/** Whether `text` gives the number of this amount, with or without its currency. */
export function statesAmount(text: string, amount: string): boolean {
  const digits = (part: string): string => part.replace(/[.,]00(?!\d)/, "").replace(/\P{Nd}/gu, "");
  const numbers = [...(plain(text).match(NUMBER) ?? []), ...amountsIn(text)];
  return numbers.map(digits).includes(digits(amount));
}

/** Enough to tell which of two amounts in one notation is the larger. */
export function sizeOf(amount: string): number {
  const [, whole = "", cents = "0"] = /^(.*?)(?:[.,](\d\d))?\D*$/.exec(amount) ?? [];
  return Number(`${whole.replace(/\D/g, "")}.${cents}`);
}
