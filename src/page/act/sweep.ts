import type { SweepRequest, Swept } from "../../contract/kernel.ts";
import { squeeze } from "../../contract/text.ts";
import { nextChange } from "../dom/mutations.ts";
import { resolve } from "../dom/refs.ts";
import { requireNoPerson } from "../person/presence.ts";
import { forgetChanges } from "../read/changes.ts";
import { isPartlyRendered } from "../read/virtual-lists.ts";
import { type Line, linesAround } from "./lines.ts";
import { Axis, linesInSight, PAGE_FRACTION } from "./scroll.ts";

/**
 * Works through a list one step a call. Lines are told apart by their place in the list, not by their text or their
 * nodes: rows may be alike, and a virtualized list recycles its nodes in any order.
 */

/** A line, and how far along the direction of travel it lies from the start of the list. */
interface Placed extends Line {
  place: number;
}

interface Progress {
  backwards: boolean;
  collecting: boolean;
  position: number;
  finished: boolean;
  /** The last line that has been dealt with. */
  last: Placed | undefined;
  /** How far the next step can go and still have that line rendered. */
  reach: number;
  pinned: Set<string>;
}

const STEP_CHARS = 500_000;
/** How long a list may take to draw rows after a scroll. */
const LATE_ROWS_MS = 200;

const progresses = new WeakMap<Element, Progress>();

export async function sweep(request: SweepRequest): Promise<Swept> {
  requireNoPerson(request.interventions);
  const axis = new Axis(request.target && resolve(request.target), request.direction);
  const progress = progressOf(axis, request);
  const { last } = progress;
  const before = axis.position;
  if (!request.first) await axis.advance(request.amount ?? progress.reach);
  let lines = place(axis, request);
  const isLost = (): boolean => last !== undefined && !axis.sideways && !twinOf(last, lines);
  for (let waits = 0; waits < 2 && isLost() && axis.position !== before && isPartlyRendered(axis.scroller); waits++) {
    // The list draws late, or keeps fewer rows behind its window than it did.
    const overshoot = axis.position - before - axis.screen * PAGE_FRACTION;
    await (overshoot > 1 ? axis.advance(-overshoot) : nextChange(LATE_ROWS_MS));
    lines = place(axis, request);
  }
  // A list that measures its rows, or loads more above, has shifted the last line.
  const passed = last && !axis.sideways ? (twinOf(last, lines) ?? last).place : Number.NEGATIVE_INFINITY;
  const unseen = ({ place, pinned, text }: Placed): boolean =>
    pinned ? !progress.pinned.has(bare(text)) : place > passed + 1;
  const fresh = lines.filter(unseen);
  const wanted = request.untilText && squeeze(request.untilText).toLowerCase();
  const match = wanted ? fresh.find(({ text }) => bare(text).toLowerCase().includes(wanted)) : undefined;
  const taken = request.collect ? fitting(fresh, request) : fresh;
  const full = taken.length < fresh.length;
  for (const { pinned, text } of taken) if (pinned) progress.pinned.add(bare(text));
  progress.last = taken.reduce(
    (far, line) => (line.pinned || (far && far.place > line.place) ? far : line),
    last && { ...last, place: passed },
  );
  progress.reach = reachOf(axis, lines, progress.last);
  const found = match !== undefined && taken.includes(match);
  if (found && !axis.sideways && !match.pinned) await axis.advance(match.place - axis.position - axis.screen / 2);
  progress.position = axis.position;
  progress.finished = axis.atEnd && !full;
  forgetChanges();
  const told = request.collect ? taken.map(({ text }) => text) : found ? linesInSight(axis.scroller, request) : [];
  return { lines: told, found, full, atEnd: progress.finished, moved: axis.position !== before || taken.length > 0 };
}

/** A collection that stopped early goes on where it was, unless the list has been scrolled since. */
function progressOf({ scroller, backwards, position }: Axis, { first, collect }: SweepRequest): Progress {
  const known = progresses.get(scroller);
  const same = known?.backwards === backwards && known.collecting === collect && known.position === position;
  if (known && (!first || (collect && same && !known.finished))) return known;
  const progress = {
    backwards,
    collecting: collect,
    position,
    finished: false,
    last: undefined,
    reach: 0,
    pinned: new Set<string>(),
  };
  progresses.set(scroller, progress);
  return progress;
}

/** The lines in sight, and of a virtualized list also the rows that it has drawn next to those. */
function place(axis: Axis, { refDigits, collect }: SweepRequest): Placed[] {
  const { scroller, screen, position, backwards } = axis;
  const virtual = !axis.sideways && isPartlyRendered(scroller);
  const request = { maxChars: STEP_CHARS, refDigits, margin: virtual ? screen : 0, shown: collect };
  const lines = linesAround(scroller, request).map((line) => ({
    ...line,
    place: position + (backwards ? screen - line.top : line.top),
  }));
  if (backwards) lines.reverse();
  if (!virtual) return lines;
  const rows = lines.filter(({ pinned }) => !pinned).sort((one, other) => one.place - other.place);
  const gaps = rows.map(({ place }, index) => place - (rows[index - 1]?.place ?? place));
  const pitches = gaps.filter((gap) => gap > 1).sort((one, other) => one - other);
  const pitch = pitches[pitches.length >> 1] ?? 0;
  // Beyond the window, a wider gap may be rows that are not drawn yet.
  const end = rows.findIndex(({ place }, index) => place > position + screen && (gaps[index] ?? 0) > pitch * 1.5);
  const pinned = lines.filter((line) => line.pinned);
  const drawn = end < 0 ? rows : rows.slice(0, end);
  return [...pinned, ...drawn];
}

/** The same line in a later step: the nearest one with its text. */
function twinOf(line: Placed, lines: Placed[]): Placed | undefined {
  const distance = ({ place }: Placed): number => Math.abs(place - line.place);
  const twins = lines.filter(({ pinned, text }) => !pinned && bare(text) === bare(line.text));
  // A line that still has its place may have changed its text.
  const [nearest] = [...twins, ...lines.filter((each) => !each.pinned && distance(each) < 1)].sort(
    (one, other) => distance(one) - distance(other),
  );
  return twins.length === 1 ? twins[0] : nearest;
}

function reachOf({ position, screen, sideways }: Axis, lines: Placed[], last: Placed | undefined): number {
  const usual = screen * PAGE_FRACTION;
  if (!last || sideways) return usual;
  const behind = position - (lines.find(({ pinned }) => !pinned)?.place ?? position);
  const ahead = last.place - position;
  // Only a list that draws rows beyond its window can be taken in longer steps.
  return ahead > screen ? ahead + Math.max(0, behind - screen / 5) : usual;
}

/** As many lines as the budget holds, and never only some of those at one place. */
function fitting(lines: Placed[], { maxChars, first }: SweepRequest): Placed[] {
  const inOrder = [...lines].sort((one, other) => Number(other.pinned) - Number(one.pinned) || one.place - other.place);
  let size = 0;
  const over = inOrder.find(({ text }, index) => {
    size += text.length + 1;
    return size > maxChars && !(first && index === 0);
  });
  return over
    ? lines.filter((line) => line.pinned || line.place < over.place - 1 || (first && line === inOrder[0]))
    : lines;
}

function bare(text: string): string {
  return text.replace(/\[@e\d+ /g, "[");
}
