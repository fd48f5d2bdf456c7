import { diffArrays } from "diff";
import { MARK, NOTES } from "../../protocol/reading.ts";

/** Nodes are told as marks and matched by ref; text is told by the line, as a view writes it. */
export interface Differences {
  added: string[];
  removed: string[];
  changed: { before: string; after: string }[];
  /** Some of the lines that both views hold have changed places. */
  reordered: true;
}

export interface Comparison {
  cutBefore: boolean;
  cutAfter: boolean;
  sameStart: boolean;
  maxChars: number;
}

/** Beyond this many edits, working out an alignment takes longer than it is worth. */
const MAX_EDITS = 1_000;
const OWN_LINES = new Set<string>(Object.values(NOTES));

export function compareViews(
  beforeView: string,
  afterView: string,
  comparison: Comparison,
): { differences: Partial<Differences>; left: number } {
  const [before, after] = overlap(linesOf(beforeView, comparison), linesOf(afterView, comparison), comparison);
  const [gone, stayed] = without(before, after);
  const [fresh, kept] = without(after, before);
  const changed = pairs(before, after, gone, fresh);
  let room = comparison.maxChars;
  let left = 0;
  const fits = (entry: unknown): boolean => {
    const size = JSON.stringify(entry).length + 1;
    if (size > room) left++;
    else room -= size;
    return left === 0;
  };
  const lists = {
    changed: changed.filter(fits),
    added: [...fresh.values()].filter(fits),
    removed: [...gone.values()].filter(fits),
  };
  const told = Object.entries(lists).filter(([, list]) => list.length > 0);
  const reordered = stayed.some((line, index) => line !== kept[index]);
  return { differences: { ...Object.fromEntries(told), ...(reordered && { reordered }) }, left };
}

/** Views that began at different places are put in the order of the page. */
function linesOf(view: string, { sameStart }: Comparison): string[] {
  // A control is the same with or without the focus.
  const lines = view.replace(/; focused(?:; selection=[^\]]*)?\]/g, "]").split("\n");
  const top = sameStart ? 0 : Math.max(0, lines.indexOf(NOTES.top));
  return [...lines.slice(top), ...lines.slice(0, top)].filter((line) => line.trim() && !OWN_LINES.has(line));
}

/** What lies beyond the edge of one view is not news in the other. */
function overlap(
  before: string[],
  after: string[],
  { cutBefore, cutAfter, sameStart }: Comparison,
): [string[], string[]] {
  if (!cutBefore && !cutAfter) return [before, after];
  const trimmed = (lines: string[], other: string[], otherIsCut: boolean, ownIsCut: boolean): string[] => {
    const shared = new Set(other.filter(isUniqueIn(other)));
    const unique = isUniqueIn(lines);
    const isShared = (line: string): boolean => shared.has(line) && unique(line);
    const [first, last] = [lines.findIndex(isShared), lines.findLastIndex(isShared)];
    if (first < 0) return sameStart ? lines.slice(0, Math.min(lines.length, other.length) - 1) : [];
    // After the last line in common, only as many lines count as the other view has whole.
    const otherTail = other.length - 1 - other.indexOf(lines[last] ?? "") - Number(otherIsCut);
    const ownTail = lines.length - 1 - last - Number(ownIsCut);
    const tail = otherIsCut ? Math.min(ownTail, otherTail) : ownTail;
    return lines.slice(sameStart ? 0 : first, last + 1 + Math.max(0, tail));
  };
  return [trimmed(before, after, cutAfter, cutBefore), trimmed(after, before, cutBefore, cutAfter)];
}

function isUniqueIn(lines: string[]): (line: string) => boolean {
  const counts = tally(lines);
  return (line) => counts.get(line) === 1;
}

function tally(lines: string[]): Map<string, number> {
  const counts = new Map<string, number>();
  for (const line of lines) counts.set(line, (counts.get(line) ?? 0) + 1);
  return counts;
}

/** The lines that `other` lacks, by their place, and those that it has too. */
function without(lines: string[], other: string[]): [own: Map<number, string>, shared: string[]] {
  const counts = tally(other);
  const own = new Map<number, string>();
  const shared: string[] = [];
  for (const [index, line] of lines.entries()) {
    const count = counts.get(line) ?? 0;
    counts.set(line, count - 1);
    if (count > 0) shared.push(line);
    else own.set(index, line);
  }
  return [own, shared];
}

/** Takes out of `gone` and `fresh` the lines that are one line changed: they share a node, or are text in one place. */
function pairs(
  before: string[],
  after: string[],
  gone: Map<number, string>,
  fresh: Map<number, string>,
): Differences["changed"] {
  const changed: Differences["changed"] = [];
  const pair = (was: number | undefined, is: number): void => {
    const [old, now] = [gone.get(was ?? -1), fresh.get(is)];
    if (old === undefined || now === undefined) return;
    changed.push({ before: old, after: now });
    gone.delete(was ?? -1);
    fresh.delete(is);
  };
  const refsOf = (line: string): string[] => [...line.matchAll(MARK)].map(([, ref = ""]) => ref);
  const placeOfRef = new Map([...gone].flatMap(([place, line]) => refsOf(line).map((ref) => [ref, place] as const)));
  for (const [place, line] of fresh) for (const ref of refsOf(line)) pair(placeOfRef.get(ref), place);
  if (gone.size === 0 || fresh.size === 0) return changed;
  let [was, is, replaced] = [0, 0, 0];
  for (const { added, removed, count } of diffArrays(before, after, { maxEditLength: MAX_EDITS }) ?? []) {
    for (let step = 0; added && count === replaced && step < count; step++) {
      if (!`${before[was - count + step]}${after[is + step]}`.includes("[@e")) pair(was - count + step, is + step);
    }
    replaced = removed ? count : 0;
    if (!added) was += count;
    if (!removed) is += count;
  }
  return changed;
}
