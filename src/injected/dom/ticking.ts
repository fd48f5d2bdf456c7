import { literally } from "../../primitives/text.ts";

/** Tells from two versions of a text alone that it is a clock, an age or a countdown, before it has been seen to keep changing. */

const LANGUAGES = "en ar bg cs da de el es fa fi fr he hi hu id it ja ko nb nl pl pt ro ru sv th tr uk vi zh zh-Hant";
const UNITS = { second: 1, minute: 60, hour: 3_600, day: 86_400, week: 604_800, month: 2_592_000, year: 31_536_000 };
/** What sites write and `Intl` does not. */
const INFORMAL_AGES = { second: ["just now", "1 secs ago"], minute: ["1 mins ago"], hour: ["1 hrs ago"] };
const STYLES = ["long", "short", "narrow"] as const;
/** Enough numbers to meet each plural form. */
const SAMPLES = [1, 2, 5, 21];
const NUMBER = /\p{Nd}+(?:[.,]\p{Nd}+)*/gu;
const TIME = /(?<![\d:])(\d{1,2}):(\d\d)(:\d\d(?:[.,]\d+)?)?(?![\d:])(?:\s?[ap]\.?m\b\.?)?/gi;
/** The longest wording of an age that has no number, such as "less than a minute ago". */
const MAX_VAGUE_AGE = 26;

const CLOCK = /\b\d{1,2}:\d\d:\d\d(?:[.,]\d+)?|\b\d+ ?(?:s|secs?|seconds?|m|mins?|minutes?) ago\b/g;

/** Takes out times with seconds and the commonest ages. It is quick enough for any text. */
export function withoutClocks(text: string): string {
  return text.replace(CLOCK, "⏱");
}

/** As in "Loading…" or "Ada is typing...". */
export function isInProgress(text: string): boolean {
  return /^(?:\S+ ){0,2}\S*\p{L} ?(?:…|\.\.\.)$/u.test(text);
}

export function withoutNumbers(text: string): string {
  return text.replace(NUMBER, "#");
}

/** The numbers that differ between two texts that are otherwise the same, but for a plural ending. */
export function changedNumbers(seen: string, now: string): [before: number, after: number][] | undefined {
  const shape = (text: string): string => withoutNumbers(text).replace(/(?<=# ?\p{L}+?)e?s\b/gu, "");
  if (shape(seen) !== shape(now)) return undefined;
  const numbers = (text: string): number[] =>
    (text.match(NUMBER) ?? []).map((number) => Number(westernDigits(number).replace(/\D/g, "")));
  const after = numbers(now);
  return numbers(seen).flatMap((before, index) => (before === after[index] ? [] : [[before, after[index] ?? 0]]));
}

/** The digits of each script are ten code points in a row, and the first one's ends in 0 or 6. */
function westernDigits(text: string): string {
  return text.replace(/[^\P{Nd}0-9]/gu, (digit) => {
    const code = digit.codePointAt(0) ?? 0;
    const startsAtZero = /\p{Nd}/u.test(String.fromCodePoint(code - (code % 16)));
    return String((code % 16) - (startsAtZero ? 0 : 6));
  });
}

/** Whether the passing of `elapsedMs` explains all that differs between two texts. */
export function hasOnlyTicked(seenText: string, nowText: string, elapsedMs: number): boolean {
  const [seen = "", now = ""] = [seenText, nowText].map((text) => westernDigits(text.replace(/\p{Cf}/gu, "")));
  const seconds = elapsedMs / 1_000;
  const [seenTimes, nowTimes] = [[...seen.matchAll(TIME)], [...now.matchAll(TIME)]];
  if (!seenTimes.every((time, index) => isTick(time, nowTimes[index], seconds))) return false;
  const [before, after] = [seen.replace(TIME, "⏱"), now.replace(TIME, "⏱")];
  return (
    before === after || isCountdown(before, after, seconds) || (/\p{L}/u.test(after) && hasAged(before, after, seconds))
  );
}

/** An appointment that moves from 10:30 to 14:00, or to 10:00, has not ticked. */
function isTick(seen: RegExpExecArray, now: RegExpExecArray | undefined, seconds: number): boolean {
  if (!now || seen[0] === now[0]) return now !== undefined;
  const [before = 0, after = 0] = [seen, now].map(([, large, small]) => Number(large) * 60 + Number(small));
  const step = after - before;
  if (seen[3] && now[3]) return Math.abs(step) <= seconds / 60 + 5 || after === 0;
  const forward = (step + 24 * 60) % (12 * 60);
  if (forward > 0 && forward <= seconds / 60 + 3) return true;
  const isRound = before % 5 === 0 && after % 5 === 0;
  return step < 0 && (isRound ? Math.abs(step + seconds) <= 2 : -step <= seconds + 60);
}

function isCountdown(seen: string, now: string, seconds: number): boolean {
  const numbers = changedNumbers(seen, now);
  if (!numbers || !/[\p{L}(]/u.test(now)) return false;
  const { inSeconds, inMinutes } = patterns();
  const [[before, after] = [0, 0], ...others] = numbers;
  const hasPassedMinute = others.length === 1 && after < before && before - after <= seconds / 60 + 1;
  if (hasPassedMinute && inSeconds.test(now) && inMinutes.test(now)) return true;
  if (
    inSeconds.test(now) &&
    seen.replace(new RegExp(inSeconds, "giu"), "") === now.replace(new RegExp(inSeconds, "giu"), "")
  )
    return numbers.every(([before, after]) => after < before || after - before <= seconds + 2);
  if (inMinutes.test(now)) return others.length === 0 && Math.abs(after - before) <= seconds / 60 + 1;
  // A number in brackets that has gone down by one or two. Any that has run for longer has been seen to keep changing.
  return others.length === 0 && after >= 5 && before - after <= 2 && after < before && now.includes(`(${after})`);
}

/** "2 days ago" does not become "5 months ago" by waiting. Any age may become a fresh one, as after a sync. */
function hasAged(seen: string, now: string, seconds: number): boolean {
  const [before, after] = [agesIn(seen), agesIn(now)];
  const isPlausible = after.ages.every(({ count, unit }, index) => {
    const earlier = before.ages[index] ?? { count: 0, unit: 1 };
    const step = count * unit - earlier.count * earlier.unit;
    return count * unit < 120 || (step >= -unit && step <= seconds + Math.max(3_600, 2 * unit));
  });
  if (after.ages.length === 0 || !isPlausible) return false;
  if (before.rest === after.rest) return true;
  // Every site has its own words for "just now".
  const [head = "", tail = "", ...more] = after.rest.split("⏳");
  const middle = before.rest.slice(head.length, before.rest.length - tail.length);
  const fits = more.length === 0 && before.rest.startsWith(head) && before.rest.endsWith(tail);
  return fits && middle !== "" && middle.length <= MAX_VAGUE_AGE && !/\d/.test(middle);
}

/** The ages in a text, each with its unit in seconds, and the text without them. */
function agesIn(text: string): { ages: { count: number; unit: number }[]; rest: string } {
  const ages: { count: number; unit: number }[] = [];
  const rest = text.replace(patterns().age, (age: string, ...groups: unknown[]) => {
    const unit = Object.values(UNITS)[groups.findIndex((group) => group !== undefined)] ?? 1;
    ages.push({ count: Number(/\d+/.exec(age)?.[0] ?? 1), unit });
    return "⏳";
  });
  return { ages, rest };
}

interface Patterns {
  age: RegExp;
  inSeconds: RegExp;
  inMinutes: RegExp;
}

let built: Patterns | undefined;

/** Asking `Intl` takes some tens of milliseconds, so it is done only once a text has changed in a way that might matter. */
function patterns(): Patterns {
  if (built) return built;
  const stated = document.documentElement.lang;
  const locales = [
    ...LANGUAGES.split(" "),
    ...(/^[a-z]{2,3}$/i.test(stated.split("-")[0] ?? "") ? stated.split("-", 1) : []),
  ];
  const phrases = (format: (locale: string, style: (typeof STYLES)[number]) => (count: number) => string): string[] =>
    locales.flatMap((locale) => STYLES.flatMap((style) => SAMPLES.map(format(`${locale}-u-nu-latn`, style))));
  const relative = new Map<string, Intl.RelativeTimeFormat>();
  const ages = Object.keys(UNITS).map((unit) => {
    const found = phrases((locale, style) => {
      const format = relative.get(locale + style) ?? new Intl.RelativeTimeFormat(locale, { style });
      relative.set(locale + style, format);
      return (count) => format.format(-count, unit as keyof typeof UNITS);
    });
    const informal: string[] = [...(Reflect.get(INFORMAL_AGES, unit) ?? [])];
    if (unit === "day")
      for (const locale of locales)
        informal.push(new Intl.RelativeTimeFormat(locale, { numeric: "auto" }).format(-1, unit));
    return `(${anyOf([...found, ...informal], String.raw`(?:\d+|(?:about )?an?|one)`)})`;
  });
  const duration = (unit: string, informal: string): RegExp => {
    const found = phrases(
      (locale, unitDisplay) => new Intl.NumberFormat(locale, { style: "unit", unit, unitDisplay }).format,
    );
    return new RegExp(anyOf([...found, informal], String.raw`\d+`), "iu");
  };
  built = {
    age: new RegExp(ages.join("|"), "giu"),
    inSeconds: duration("second", "1 secs"),
    inMinutes: duration("minute", "1 mins"),
  };
  return built;
}

/** A pattern for these phrases with any number in place of theirs. Those such as "-5 s" say too little to count. */
function anyOf(phrases: string[], number: string): string {
  const shapes = new Set(
    phrases
      .map((phrase) => phrase.replace(/\p{Cf}/gu, "").replace(/\.$/, ""))
      .filter((phrase) => /\p{L}/u.test(phrase) && !/^[-−]/.test(phrase))
      .map((phrase) => literally(phrase).replace(/\s+/g, String.raw`\s?`).replace(/\d+/, "#")),
  );
  const longestFirst = [...shapes].sort((one, other) => other.length - one.length);
  return `(?<![a-z])(?:${longestFirst.join("|").replaceAll("#", number)})(?![a-zà-ÿа-я])`;
}
