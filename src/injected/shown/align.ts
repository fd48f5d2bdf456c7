import { diffArrays } from "diff";
import { isText } from "../dom/flat-tree.ts";
import type { Fact } from "./facts.ts";
import type { Place } from "./places.ts";

/** Lines up the facts that have left a gap in the page with those that have come into it. */

export interface Replacement {
  seen: [Fact, ...Fact[]];
  now: Fact[];
}

export interface Alignment {
  /** The facts that are there again, each with its new node's. */
  kept: [old: Fact, fresh: Fact][];
  replaced: Replacement[];
}

/** Beyond this many edits, two lists of facts are taken to have nothing in common. */
const MAX_EDITS = 300;

export function align(seen: Fact[], now: Fact[]): Alignment {
  const comparator = (one: Fact, other: Fact): boolean =>
    one.text === other.text && one.kind === other.kind && one.place.allIds === other.place.allIds;
  const alignment: Alignment = { kept: [], replaced: [] };
  const [olds, news] = [[...seen], [...now]];
  let [gone, come] = [0, 0];
  for (const { added, removed, count } of diffArrays(seen, now, { comparator, maxEditLength: MAX_EDITS }) ?? []) {
    if (removed) gone += count;
    else if (added) come += count;
    else {
      addRun(alignment, olds.splice(0, gone), news.splice(0, come));
      [gone, come] = [0, 0];
      const same = news.splice(0, count);
      for (const [index, old] of olds.splice(0, count).entries()) alignment.kept.push([old, same[index] ?? old]);
    }
  }
  addRun(alignment, olds, news);
  return alignment;
}

function addRun({ kept, replaced }: Alignment, seen: Fact[], now: Fact[]): void {
  const [[first, ...rest], [fresh]] = [seen, now];
  if (!first) return;
  const joined = (facts: Fact[]): string => facts.map(({ text }) => text.replace(/\s/g, "")).join("");
  const isAllText = [...seen, ...now].every(({ kind }) => kind === "text");
  if (fresh && isAllText && joined(seen) === joined(now) && first.place.allIds === fresh.place.allIds) {
    // The same words in other pieces, as when a search marks its hits.
    for (const old of rest) kept.push([old, fresh]);
    for (const each of now) kept.push([first, each]);
  } else if (seen.length === now.length && seen.every(({ kind }, index) => kind === now[index]?.kind)) {
    for (const [index, fact] of seen.entries()) replaced.push({ seen: [fact], now: now.slice(index, index + 1) });
  } else replaced.push({ seen: [first, ...rest], now });
}

/** Facts may have been shown at different times, and their nodes may have left the page, so their places give the order. */
export function inPageOrder(facts: Fact[]): Fact[] {
  const pathOf = ({ node, place, index }: Fact): number[] => {
    const path = isText(node) ? [index] : [];
    for (let each: Place | undefined = place; each; each = each.parent) path.push(each.index);
    return path.reverse();
  };
  const compare = (one: number[], other: number[]): number => {
    const at = one.findIndex((step, depth) => step !== other[depth]);
    return at < 0 ? one.length - other.length : (one[at] ?? 0) - (other[at] ?? -1);
  };
  return facts
    .map((fact) => ({ fact, path: pathOf(fact) }))
    .sort((one, other) => compare(one.path, other.path) || one.fact.shownAt - other.fact.shownAt)
    .map(({ fact }) => fact);
}
