import { clip } from "../../primitives/text.ts";
import { MARK, NOTES } from "../../protocol/reading.ts";
import type { Dom } from "../dom/dom.ts";
import { closest, contains, isText } from "../dom/flat-tree.ts";
import { isSeeable, seenText } from "../dom/visibility.ts";
import type { Activity } from "./change-log.ts";
import { openDialogs } from "./dialogs.ts";
import type { LineDiff, OldLine } from "./line-diff.ts";
import { escapePageText } from "./marks.ts";
import { type Line, type Piece, wordsOf } from "./printed-lines.ts";

/** Words a diff for the agent: what matters most first, and as much as fits. */

const CUT = " …";
const MAX_REMOVED_CHARS = 120;
const MAX_REMOVED_LINES = 12;
/** A part of the page that has gone with more lines than this is named by its first words. */
const MAX_LINES_OF_PART = 3;
const MAX_VOLATILE_LINES = 3;
const MAX_MOVES_WITH_CONTEXT = 3;
const MAX_CONTEXT_CHARS = 60;
/** Removals keep this share of the room, however much has been added. */
const REMOVALS_SHARE = 0.25;

/** One entry of `changes`, with what the agent has been told once it is printed. */
export interface Entry {
  text: string;
  printed: Piece[];
  gone: Piece[];
}

export interface ReportParts {
  dom: Dom;
  activity: Activity;
  textOf(line: Line): string;
  changedByItself(node: Node): boolean;
  /** What the agent was last shown for a node. */
  shownPiece(node: Node): Piece | undefined;
}

export class ChangeReport {
  readonly #parts: ReportParts;
  readonly #diff: LineDiff;

  constructor(parts: ReportParts, diff: LineDiff) {
    this.#parts = parts;
    this.#diff = diff;
  }

  /** `isWhole` is false if entries have been left out. */
  entries(maxChars: number): { entries: Entry[]; isWhole: boolean } {
    const { added, changed, redrawn } = this.#diff;
    const news = [
      ...added.map((line) => ({ line, entry: this.#entry("+", line) })),
      ...changed.map(({ line, old }) => ({ line, entry: this.#change(line, old) })),
    ].sort((one, other) => one.line.order - other.line.order);
    const { dom, activity, changedByItself } = this.#parts;
    const ticks = ({ entry }: (typeof news)[number]): boolean =>
      entry.printed.some(
        ({ node }) => activity.fresh.has(node) && changedByItself(node) && dom.volatility.isVolatile(node),
      );
    const removals = this.#removals();
    const reserved = Math.min(sizeOf(removals), maxChars * REMOVALS_SHARE);
    const first = this.#dialogFirst(news.filter((each) => !ticks(each)));
    const last = redrawn.map(({ line, old }) => this.#redrawn(line, old));
    const entries = fitting(first, maxChars - reserved);
    entries.push(...fitting(removals.slice(0, MAX_REMOVED_LINES), maxChars - sizeOf(entries)));
    entries.push(...fitting(last, maxChars - sizeOf(entries)));
    const isWhole = [...first, ...removals, ...last].every((entry, index) => entry === entries[index]);
    // What keeps changing by itself gets only the room that is left, and is not missed.
    const ticking = news.filter(ticks).map(({ entry }) => entry);
    return {
      entries: [...entries, ...fitting(ticking.slice(0, MAX_VOLATILE_LINES), maxChars - sizeOf(entries))],
      isWhole,
    };
  }

  #entry(sign: string, line: Line, gone: Piece[] = []): Entry {
    return { text: signed(sign, this.#parts.textOf(line).split("\n")), printed: line.pieces, gone };
  }

  #change(line: Line, old: OldLine): Entry {
    const { dom, textOf, shownPiece } = this.#parts;
    const text = textOf(line);
    const gone = old.outdated.filter(({ node }) => !line.pieces.some((piece) => piece.node === node));
    const printed = line.pieces.filter(({ node }) => old.outdated.some((piece) => piece.node === node));
    const hasNewNodes = line.pieces.some(({ node }) => !old.pieces.some((piece) => piece.node === node));
    // A ref says which control is meant, so its new state, or its going, needs no more of its line.
    if (!hasNewNodes && [...printed, ...gone].every(({ described }) => described)) {
      const refs = printed.map(({ described }) => described && String(dom.refs.refOf(described.element)));
      const marks = [...text.matchAll(MARK)].filter(([, ref]) => refs.includes(ref)).map(([mark]) => mark);
      return { text: [signed("~", marks), this.#removal(gone)].filter(Boolean).join("\n"), printed, gone };
    }
    if (text.includes("\n")) return { text: changedLinesOf(old, text), printed: line.pieces, gone };
    const entry = this.#entry("~", line, gone);
    // A number alone does not say what it counts.
    const above = !/\p{L}{3}|\[@e/u.test(text) && old.line.above?.isConnected ? shownPiece(old.line.above) : undefined;
    const isCurrent = above && (!isText(above.node) || above.node.data === above.text);
    return isCurrent ? withContext(wordsOf(above.line.pieces), entry) : entry;
  }

  /** A line that has moved comes with the one that it now follows. */
  #redrawn(line: Line, old: OldLine): Entry {
    const { moved } = this.#parts.activity;
    const entry = this.#entry(
      "~",
      line,
      old.outdated.filter(({ node }) => !node.isConnected),
    );
    const item = moved.size <= MAX_MOVES_WITH_CONTEXT ? closest(line.holder, (each) => moved.has(each)) : null;
    const first = line.pieces[0]?.node;
    const before = (item ?? (first instanceof Element && moved.has(first) ? first : null))?.previousElementSibling;
    return before ? withContext(seenText(before, MAX_CONTEXT_CHARS), entry) : entry;
  }

  #dialogFirst(news: { line: Line; entry: Entry }[]): Entry[] {
    const { dom, activity } = this.#parts;
    const entries = (lines: typeof news): Entry[] => lines.map(({ entry }) => entry);
    const arrivals = [...activity.fresh, ...activity.restyled].filter((node) => node instanceof Element);
    if (this.#diff.added.length === 0 || arrivals.length === 0) return entries(news);
    const dialog = openDialogs(dom).find(({ element }) => closest(element, (each) => arrivals.includes(each)));
    const inside = news.filter(({ line }) => dialog && contains(dialog.element, line.pieces[0]?.node ?? null));
    if (!dialog || inside.length === 0) return entries(news);
    const outside = news.filter((each) => !inside.includes(each));
    const hasMore = outside.length + this.#diff.removed.length + this.#diff.redrawn.length > 0;
    return [
      note(dialog.modal ? NOTES.modal : NOTES.dialog),
      ...entries(inside),
      ...(hasMore ? [note(dialog.modal ? NOTES.behind : NOTES.page)] : []),
      ...entries(outside),
    ];
  }

  #removals(): Entry[] {
    const { activity } = this.#parts;
    const partOf = ({ line, outdated }: OldLine): unknown =>
      closest(outdated[0]?.node ?? null, (each) => activity.gone.has(each) || activity.restyled.has(each)) ?? line;
    return [...Map.groupBy(this.#diff.removed, partOf).values()]
      .flatMap((lines) => (lines.length > MAX_LINES_OF_PART ? [lines] : lines.map((line) => [line])))
      .flatMap((lines) => {
        const gone = lines.flatMap(({ outdated }) => outdated);
        const text = this.#removal(gone);
        return text ? { text, printed: [], gone } : [];
      });
  }

  /** Refs that are dead are of no use, so only a control that has gone by itself is named by its mark. */
  #removal(gone: Piece[]): string {
    const [first] = gone;
    const words = escapePageText(clip(wordsOf(gone), MAX_REMOVED_CHARS));
    const lone = gone.length === 1 || !words ? first?.described?.element : undefined;
    // A node that is still on show has been given to another row, and its ref with it.
    const control = lone && !isSeeable(lone) ? lone : undefined;
    if (control) return `- [@e${this.#parts.dom.refs.refOf(control)} ${first?.text.split(";")[0]}]`;
    return words && `- ${words}`;
  }
}

function signed(sign: string, lines: string[]): string {
  return lines.flatMap((line) => (line ? `${sign} ${line}` : [])).join("\n");
}

/** Of preformatted text, such as a log, only the lines that differ are told. */
function changedLinesOf(old: OldLine, text: string): string {
  const before = old.pieces
    .map((piece) => piece.text)
    .join("")
    .split("\n");
  const after = text.split("\n");
  const without = (lines: string[], others: string[]): string[] => {
    const counts = Map.groupBy(others, (line) => line.trim());
    return lines.filter((line) => counts.get(line.trim())?.pop() === undefined);
  };
  const escaped = before.map(escapePageText);
  return [signed("-", without(escaped, after)), signed("+", without(after, escaped))].filter(Boolean).join("\n");
}

function withContext(context: string, entry: Entry): Entry {
  return context ? { ...entry, text: `  ${escapePageText(clip(context, MAX_CONTEXT_CHARS))}\n${entry.text}` } : entry;
}

function note(text: string): Entry {
  return { text, printed: [], gone: [] };
}

function sizeOf(entries: Entry[]): number {
  return entries.reduce((size, { text }) => size + text.length + 1, 0);
}

/** The entries up to the first that does not fit. Of that one the beginning is kept, which does not count as shown. */
function fitting(entries: Entry[], maxChars: number): Entry[] {
  const kept: Entry[] = [];
  let room = maxChars;
  for (const entry of entries) {
    if (entry.text.length >= room) {
      // Neither a word nor a mark is cut in two.
      const start = entry.text.slice(0, Math.max(0, room - CUT.length)).replace(/\s*(?:\[@e[^\]]*|\S*)$/, "");
      return start.length > MAX_REMOVED_CHARS && !start.includes("[@e") ? [...kept, note(start + CUT)] : kept;
    }
    kept.push(entry);
    room -= entry.text.length + 1;
  }
  return kept;
}
