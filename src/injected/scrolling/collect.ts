/// <reference lib="es2024.collection" />

import { squeeze } from "../../primitives/text.ts";
import type { CollectRequest, CollectResult } from "../../protocol/kernel.ts";
import type { Dom } from "../dom/dom.ts";
import { isPartlyRendered } from "../dom/virtual-lists.ts";
import type { ChangeTracker } from "../views/changes.ts";
import { type Line, linesAround } from "./lines.ts";
import { Axis, PAGE_FRACTION, type Scroller } from "./scroll.ts";

/** A line, and how far along the direction of travel it lies from the start of the list. */
interface Placed extends Line {
  place: number;
}

interface Progress {
  backwards: boolean;
  collecting: boolean;
  position: number;
  finished: boolean;
  /** The lines of the last step that have been dealt with. */
  recent: Placed[];
  /** How far the next step can go and still have the last of those rendered. */
  reach: number;
  pinned: Set<string>;
}

const STEP_CHARS = 500_000;
/** How long a list may take to draw rows after a scroll. */
const LATE_ROWS_MS = 250;

/**
 * Works through a list one step a call. Lines are told apart by their place in the list, not by their text or their
 * nodes: rows may be alike, and a virtualized list recycles its nodes in any order.
 */
export class Collector {
  readonly #dom: Dom;
  readonly #changes: ChangeTracker;
  readonly #scroller: Scroller;
  readonly #progress = new WeakMap<Element, Progress>();

  constructor(dom: Dom, changes: ChangeTracker, scroller: Scroller) {
    this.#dom = dom;
    this.#changes = changes;
    this.#scroller = scroller;
  }

  /** Takes one step through the list. The daemon calls it until it has what it wants. */
  async scrollAndCollect(request: CollectRequest): Promise<CollectResult> {
    const axis = new Axis(this.#dom, request.target && this.#dom.refs.resolve(request.target), request.direction);
    const progress = this.#progressOf(axis, request);
    const before = axis.position;
    const lines = request.first ? this.#readLines(axis, request) : await this.#step(axis, request, progress);
    const fresh = newLines(axis, lines, progress);
    const taken = request.collect ? fitting(fresh, request) : fresh;
    const full = taken.length < fresh.length;
    const wanted = request.untilText && squeeze(request.untilText).toLowerCase();
    const match = wanted ? taken.find(({ text }) => withoutRefs(text).toLowerCase().includes(wanted)) : undefined;
    for (const { pinned, text } of taken) if (pinned) progress.pinned.add(withoutRefs(text));
    const done = lines.filter((line) => !line.pinned && (taken.includes(line) || !fresh.includes(line)));
    if (done.length > 0) progress.recent = done;
    progress.reach = reachOf(axis, done);
    if (match && !axis.sideways && !match.pinned) await axis.advance(match.place - axis.position - axis.screen / 2);
    progress.position = axis.position;
    progress.finished = axis.atEnd && !full;
    this.#changes.reset();
    const printed = request.collect
      ? taken.map(({ text }) => text)
      : match
        ? this.#scroller.linesInSight(axis.scroller, request)
        : [];
    const moved = axis.position !== before || taken.length > 0;
    return { lines: printed, found: match !== undefined, full, atEnd: progress.finished, moved };
  }

  async #step(axis: Axis, request: CollectRequest, { reach, recent }: Progress): Promise<Placed[]> {
    const { position: before, screen } = axis;
    await axis.advance(request.amount ?? reach);
    let lines = this.#readLines(axis, request);
    if (axis.position === before || !isVirtual(axis)) return lines;
    const rows = (): Placed[] => lines.filter(({ pinned }) => !pinned);
    const [last] = recent.slice(-1);
    if ((rows().at(-1)?.place ?? 0) < axis.position + screen / 2) {
      await this.#dom.mutations.nextChange(LATE_ROWS_MS);
      lines = this.#readLines(axis, request);
    }
    const overshoot = axis.position - (last?.place ?? axis.position);
    // The list keeps fewer rows behind its window than it did.
    if (last && overshoot > 1 && (rows()[0]?.place ?? 0) > last.place + 1) {
      await axis.advance(-overshoot);
      lines = this.#readLines(axis, request);
    }
    return lines;
  }

  /** A collection that stopped early goes on where it was, unless the list has been scrolled since. */
  #progressOf({ scroller, backwards, position }: Axis, { first, collect }: CollectRequest): Progress {
    const known = this.#progress.get(scroller);
    const same = known?.backwards === backwards && known.collecting === collect && known.position === position;
    if (known && (!first || (collect && same && !known.finished))) return known;
    const progress = {
      backwards,
      collecting: collect,
      position,
      finished: false,
      recent: [],
      reach: 0,
      pinned: new Set<string>(),
    };
    this.#progress.set(scroller, progress);
    return progress;
  }

  /** The lines in sight, and of a virtualized list also the rows that it has drawn next to those. */
  #readLines(axis: Axis, { refDigits, collect }: CollectRequest): Placed[] {
    const { scroller, screen, position, backwards } = axis;
    const virtual = isVirtual(axis);
    const request = {
      maxChars: STEP_CHARS,
      refDigits,
      margin: virtual ? screen : 0,
      recorder: collect ? this.#changes.startRead() : undefined,
    };
    const lines = linesAround(this.#dom, scroller, request).map((line) => ({
      ...line,
      place: axis.sideways ? line.top : position + (backwards ? screen - line.top : line.top),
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
}

function newLines(axis: Axis, lines: Placed[], { recent, pinned, finished }: Progress): Placed[] {
  const virtual = isVirtual(axis);
  const shift = shiftOf(recent, lines);
  // At its end a list may put new rows where it said "Loading". Elsewhere a changed row is the same row.
  const passed = (recent.at(-1)?.place ?? Number.NEGATIVE_INFINITY) + shift + (finished ? -1 : 1);
  const isSameLine = (line: Placed, old: Placed): boolean =>
    ((!virtual && line.node === old.node) || Math.abs(old.place + shift - line.place) < 2) &&
    withoutRefs(old.text) === withoutRefs(line.text);
  return lines.filter((line) =>
    line.pinned
      ? !pinned.has(withoutRefs(line.text))
      : (!virtual || line.place > passed) && !recent.some((old) => isSameLine(line, old)),
  );
}

/** How far the lines have been displaced, as by a list that measures its rows or loads more above: what most agree on. */
function shiftOf(recent: Placed[], lines: Placed[]): number {
  const [before, now] = [recent, lines].map((each) => Map.groupBy(each, ({ text }) => withoutRefs(text)));
  const shifts = [...(before ?? [])].flatMap(([text, [old, ...others]]) => {
    const [line, ...duplicates] = now?.get(text) ?? [];
    return old && line && others.length + duplicates.length === 0 ? Math.round(line.place - old.place) : [];
  });
  const [votes = []] = [...Map.groupBy(shifts, (shift) => shift).values()].sort(
    (one, other) => other.length - one.length,
  );
  return votes.length > 1 ? (votes[0] ?? 0) : 0;
}

function isVirtual({ sideways, scroller }: Axis): boolean {
  return !sideways && isPartlyRendered(scroller);
}

function reachOf(axis: Axis, rows: Placed[]): number {
  const { position, screen } = axis;
  const [first, last] = [rows[0], rows.at(-1)];
  if (!first || !last || !isVirtual(axis)) return screen * PAGE_FRACTION;
  // A list that draws rows on both sides of its window can be taken in longer steps.
  const behind = Math.max(0, position - first.place - screen / 5);
  return Math.max(last.place - position + behind, screen / 4);
}

/** As many lines as the budget holds, and never only some of those at one place. */
function fitting(lines: Placed[], { maxChars, first }: CollectRequest): Placed[] {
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

function withoutRefs(text: string): string {
  return text.replace(/\[@e\d+ /g, "[");
}
