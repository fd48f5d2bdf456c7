import { matchesUrl } from "../../primitives/urls.ts";
import type { FlowStep } from "./format.ts";
import type { Parameters } from "./parameters.ts";
import { fillStep, placeholdersIn } from "./template.ts";
import type { TakenStep } from "./trail.ts";

/** Turns what a page answered to a commit into waits that hold for any row, and that did not hold before the commit. */

export interface AnswerContext {
  parameters: Parameters;
  /** Every line that was on show before the commit. */
  before: string[];
  /** Whether a text may be written to a file. */
  isPublic(text: string): boolean;
  /** The flow's last commit needs some proof, even if it is only a line that happens to be new. */
  isLast: boolean;
}

const MAX_LINE = 200;
/** A word with a digit in it, such as an order's number or a time, will be another next time. */
const WORD_WITH_DIGIT = /(\{\{[^{}]*\}\})|[^\s{}]*\p{N}[^\s{}]*|…/gu;

export function waitsFor(taken: TakenStep, context: AnswerContext): FlowStep[] {
  return [...waitForAddress(taken, context), ...waitForText(taken, context)];
}

/** Where the new address will differ from row to row, it is enough that the form's own has been left. */
function waitForAddress({ url, after, tab }: TakenStep, { parameters, isPublic }: AnswerContext): FlowStep[] {
  if (after?.tab !== tab || !URL.canParse(url) || !URL.canParse(after.url)) return [];
  const [from, to] = [new URL(url).pathname, new URL(after.url).pathname];
  if (from === to || !isPublic(from)) return [];
  const pattern = from.replace(/[^/]*\d[^/]*/g, "*");
  const isSpecific =
    /[^/*]/.test(pattern) && !matchesUrl(pattern, after.url) && placeholdersIn(parameters.inText(from)).length === 0;
  return isSpecific ? [{ action: "wait", type: "url", url: pattern, gone: true }] : [];
}

function waitForText({ after }: TakenStep, { parameters, before, isPublic, isLast }: AnswerContext): FlowStep[] {
  if (!after) return [];
  const compact = (text: string): string => text.replace(/\s+/g, "").toLowerCase();
  const old = before.map(compact).join("");
  const wait = (text: string): FlowStep => ({ action: "wait", type: "text", text });
  const isNew = (text: string): boolean =>
    !old.includes(compact(String(fillStep(wait(text), parameters.example).text)));
  const phrases = (lines: string[]): string[] =>
    lines
      .filter((line) => line.length <= MAX_LINE && isPublic(line))
      .flatMap((line) => lastingParts(parameters.inText(line)).find(isNew) ?? []);
  const hasParameter = (text: string): boolean => placeholdersIn(text).length > 0;
  const [notices, headings, lines] = [phrases(after.notices), phrases(after.headings), phrases(after.lines)];
  const ranked = [
    ...notices.filter(hasParameter),
    ...notices,
    ...headings.filter(hasParameter),
    ...(isLast ? [...lines.filter(hasParameter), ...headings, ...lines] : []),
  ];
  return ranked.slice(0, 1).map(wait);
}

/** The parts of a line between its changing words, those with a parameter first, and then the longest. */
function lastingParts(line: string): string[] {
  const parts = line
    .replace(WORD_WITH_DIGIT, (_word, kept?: string) => kept ?? "\n")
    .split("\n")
    .map((part) => part.trim());
  const weight = (part: string): number => placeholdersIn(part).length * MAX_LINE + part.length;
  return parts
    .filter((part) => /\p{L}.*\p{L}/u.test(part) && (part.length > 3 || parts.length === 1))
    .sort((one, other) => weight(other) - weight(one));
}
