import { literally } from "../../primitives/text.ts";

/** Tells from two versions of a text alone that it is a clock, an age or a countdown, before it has been seen to keep changing. */

const LANGUAGES = "en ar bg cs da de el es fa fi fr he hi hu id it ja ko nb nl pl pt ro ru sv th tr uk vi zh zh-Hant";
const UNITS = ["second", "minute", "hour", "day", "week", "month", "year"] as const;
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
  return before === after || isCountdown(before, after, seconds) || hasAged(before, after);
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
  if (!numbers) return false;
  const { inSeconds, inMinutes } = patterns();
  if (
    inSeconds.test(now) &&
    seen.replace(new RegExp(inSeconds, "giu"), "") === now.replace(new RegExp(inSeconds, "giu"), "")
  )
    return numbers.every(([before, after]) => after < before || after - before <= seconds + 2);
  const [[before, after] = [0, 0], ...others] = numbers;
  if (inMinutes.test(now)) return others.length === 0 && Math.abs(after - before) <= seconds / 60 + 1;
  // A number in brackets that has gone down by one or two. Any that has run for longer has been seen to keep changing.
  return others.length === 0 && after >= 5 && before - after <= 2 && after < before && now.includes(`(${after})`);
}

function hasAged(seen: string, now: string): boolean {
  const [before = "", after = ""] = [seen, now].map((text) => text.replace(patterns().age, "⏳"));
  if (!after.includes("⏳")) return false;
  if (before === after) return true;
  // Every site has its own words for "just now".
  const [head = "", tail = "", ...more] = after.split("⏳");
  const middle = before.slice(head.length, before.length - tail.length);
  const fits = more.length === 0 && before.startsWith(head) && before.endsWith(tail);
  return fits && middle !== "" && middle.length <= MAX_VAGUE_AGE && !/\d/.test(middle);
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
  const [ages, seconds, minutes] = [new Set(["just now"]), new Set(["1 secs"]), new Set(["1 mins"])];
  for (const locale of locales) {
    for (const style of STYLES) {
      const relative = new Intl.RelativeTimeFormat(`${locale}-u-nu-latn`, { style });
      for (const unit of UNITS) for (const count of SAMPLES) ages.add(relative.format(-count, unit));
      for (const [unit, found] of [
        ["second", seconds],
        ["minute", minutes],
      ] as const) {
        const format = new Intl.NumberFormat(`${locale}-u-nu-latn`, { style: "unit", unit, unitDisplay: style });
        for (const count of SAMPLES) found.add(format.format(count));
      }
    }
    ages.add(new Intl.RelativeTimeFormat(locale, { numeric: "auto" }).format(-1, "day"));
  }
  built = {
    age: new RegExp(
      anyOf([...ages, "1 mins ago", "1 secs ago", "1 hrs ago"], String.raw`(?:\d+|(?:about )?an?|one)`),
      "giu",
    ),
    inSeconds: new RegExp(anyOf([...seconds], String.raw`\d+`), "iu"),
    inMinutes: new RegExp(anyOf([...minutes], String.raw`\d+`), "iu"),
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
