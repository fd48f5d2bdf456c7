import { FRAME_SLOT } from "../../protocol/kernel.ts";
import { NOTES } from "../../protocol/reading.ts";
import type { Dom } from "../dom/dom.ts";
import { closest, contains, focusedElement, isElement, isText, parentOf, traverse } from "../dom/flat-tree.ts";
import { isField } from "../dom/roles.ts";
import { hasOnlyTicked, withoutClocks } from "../dom/ticking.ts";
import { isRendered, isSeeable } from "../dom/visibility.ts";
import type { ShownState } from "../shown/shown.ts";
import { type Activity, ChangeLog } from "./change-log.ts";
import { ChangeReport, type Entry } from "./change-report.ts";
import { isSmall, type Region, regionsOf } from "./changed-regions.ts";
import { editorInputIn } from "./classify.ts";
import { LateWork } from "./late-work.ts";
import { contentOf, diffLines, type LineDiff, type OldLine } from "./line-diff.ts";
import { type Line, LineCollector, type Piece, textsOf } from "./printed-lines.ts";
import type { ViewRecorder } from "./reader.ts";
import { walk } from "./walker.ts";
import { HIT, ViewWriter } from "./writer.ts";

/** More is read than is printed, since much of what a page draws anew turns out to be as it was. */
const MAX_READ_CHARS = 16_000;
const MAX_REGIONS = 400;
const MAX_NODES_SEARCHED = 30_000;

/** Tells what has changed since the agent was last told, as a diff of the view's lines. */
export class ChangeTracker {
  readonly lateWork: LateWork;
  readonly #dom: Dom;
  readonly #shown: ShownState;
  readonly #log: ChangeLog;
  /** What was last printed for each node. */
  readonly #pieces = new WeakMap<Node, Piece>();
  #printedAt = 0;
  /** Where the agent knows the focus to be, and the option that it knows to be highlighted. */
  #knownFocus: (Element | null | undefined)[] = [];
  #target: Element | undefined;

  constructor(dom: Dom, shown: ShownState) {
    this.#dom = dom;
    this.#shown = shown;
    this.#log = new ChangeLog(dom.mutations);
    this.lateWork = new LateWork(dom);
  }

  /**
   * Starts a read that the agent has asked for. What its recorder hears of counts as shown, and is watched for changes.
   * `onDiffers` gets the controls that have come to mean something else since they were last shown.
   */
  startRead(onDiffers?: (element: Element) => void): ViewRecorder {
    const shown = this.#shown;
    shown.startRead();
    const lines = new LineCollector(
      (element) => {
        shown.recordHidden(element);
        this.#log.watchHidden(element);
      },
      (piece) => {
        if (piece.described && onDiffers && shown.meansSomethingElse(piece.described.element))
          onDiffers(piece.described.element);
        this.#record(piece);
      },
    );
    const recorder: Pick<ViewRecorder, "subject" | "covered"> = {
      subject: (described) => shown.recordControlIfNew(described),
      covered: (root, start, end) => shown.recordCovered(root, start, end),
    };
    return Object.assign(lines, recorder);
  }

  /** Forgets the changes so far, because a view is about to tell the agent how the page is. */
  reset(): void {
    this.#log.clear();
    this.#printedAt = performance.now();
    this.#knownFocus = focusAndHighlight();
  }

  /** An action on `target` is about to begin. */
  noteAction(target: Element | undefined): void {
    this.lateWork.abandon();
    this.#log.noteAction();
    this.#target = target;
  }

  /** Lines that start with `+` (new), `~` (changed) or `-` (gone), and with two spaces where they only give context. */
  take(maxChars: number, isRefusal = false): string {
    this.#shown.update();
    const activity = this.#log.take();
    const { focusMoves, knownFocus } = this.#takeFocusMoves();
    for (const element of focusMoves) activity.touched.add(element);
    this.#noteHiddenParts(activity);
    const regions = regionsOf(activity, (element) => this.#pieces.get(element)?.described !== undefined);
    const { before, after, isWhole } = this.#readAgain(regions, knownFocus);
    // What was hidden at a refusal may be on show again.
    for (const node of activity.gone)
      if (!isElement(node) || !node.isConnected || !isSeeable(node)) this.#gatherPieces(node, before);
    const isForced = (node: Node): boolean =>
      (isElement(node) && focusMoves.has(node)) ||
      (activity.moved.size > 0 && closest(node, (each) => activity.moved.has(each)) !== null);
    const diff = this.#withoutTicks(diffLines([...before], [...after.keys()], isForced), activity);
    // What seems to have gone may lie in what there was no room to read.
    if (!isWhole) diff.removed = [];
    const textOf = (line: Line): string => after.get(line) ?? "";
    const shownPiece = (node: Node): Piece | undefined => this.#pieces.get(node);
    const changedByItself = (node: Node): boolean => this.#log.changedByItself(node);
    const report = new ChangeReport({ dom: this.#dom, activity, textOf, shownPiece, changedByItself }, diff).entries(
      maxChars,
    );
    if (isRefusal) this.#withhold(report.entries, activity);
    else this.#commit(report.entries, diff);
    const more = !isWhole || !report.isWhole || activity.overflowed;
    return [...report.entries.map(({ text }) => text), more ? NOTES.more : ""].filter(Boolean).join("\n");
  }

  /** That the target of an action has taken the focus is no news. */
  #takeFocusMoves(): { focusMoves: Set<Element>; knownFocus: Element | undefined } {
    const now = focusAndHighlight();
    const [focused] = now;
    const target = this.#target;
    const isTargets = target && focused && (contains(target, focused) || contains(focused, target));
    const known = isTargets ? [...this.#knownFocus, focused] : this.#knownFocus;
    this.#knownFocus = now;
    this.#target = undefined;
    return {
      focusMoves: new Set(now.flatMap((each) => (each && each !== document.body && !known.includes(each) ? each : []))),
      knownFocus: focused && known.includes(focused) ? focused : undefined,
    };
  }

  /** A small element that is hidden is found so when it is read again. A large one is not read again. */
  #noteHiddenParts({ touched, gone }: Activity): void {
    for (const element of touched) {
      if (!element.isConnected || isSmall(element) || isSeeable(element)) continue;
      gone.add(element);
      this.#log.watchHidden(element);
    }
  }

  /** What the agent was shown of these regions, and their lines as they are now. */
  #readAgain(regions: Region[], knownFocus: Element | undefined) {
    const before = new Set<Piece>();
    const after = new Map<Line, string>();
    let room = MAX_READ_CHARS;
    for (const [index, { root, markOnly, isNews }] of regions.entries()) {
      if (room <= 0 || index >= MAX_REGIONS) return { before, after, isWhole: false };
      const { size } = before;
      this.#gatherPieces(root, before, markOnly);
      if (before.size === size && !isNews) continue;
      if (!mayShow(root)) {
        if (isElement(root)) this.#log.watchHidden(root);
        continue;
      }
      const collector = new LineCollector((element) => this.#log.watchHidden(element));
      const writer = new ViewWriter(this.#dom, { maxChars: room, refDigits: 4, recorder: collector, knownFocus });
      walk(this.#dom, root, writer, { end: (markOnly && root.firstChild) || undefined });
      const written = String(writer).replaceAll(FRAME_SLOT, "");
      const texts = textsOf(collector.lines, written);
      for (const [place, line] of collector.lines.entries()) after.set(line, texts[place] ?? "");
      if (writer.stoppedAt) return { before, after, isWhole: false };
      room -= written.length;
    }
    return { before, after, isWhole: true };
  }

  #gatherPieces(root: Node, pieces: Set<Piece>, markOnly = false): void {
    let searched = 0;
    const gather = (node: Node): "enter" | "stop" => {
      const piece = this.#pieces.get(node);
      if (piece) pieces.add(piece);
      return ++searched < MAX_NODES_SEARCHED ? "enter" : "stop";
    };
    gather(root);
    if (isElement(root) && !markOnly) traverse(root, gather);
  }

  /** An age or a clock that has moved on is not worth the agent's tokens. */
  #withoutTicks(diff: LineDiff, { fresh }: Activity): LineDiff {
    const hasTicked = ({ line, old }: { line: Line; old: OldLine }): boolean => {
      const [seen, now] = [contentOf(old.pieces), contentOf(line.pieces)];
      const hasNewRefs = line.pieces.some(
        ({ node, described }) => described && !old.pieces.some((each) => each.node === node),
      );
      if (hasNewRefs || !/\p{Nd}/u.test(now)) return false;
      // An action may well set a time or a duration, so for those it matters who has changed them.
      if (!/\d:\d\d/.test(now) && withoutClocks(seen) === withoutClocks(now)) return true;
      const written = line.pieces.map(({ node }) => node).filter((node) => fresh.has(node));
      const byItself = (node: Node): boolean =>
        this.#log.changedByItself(node) || this.#dom.volatility.isVolatile(node);
      return (
        written.length > 0 && written.every(byItself) && hasOnlyTicked(seen, now, performance.now() - this.#printedAt)
      );
    };
    const { ticked = [], changed = [] } = Object.groupBy(diff.changed, (pair) =>
      hasTicked(pair) ? "ticked" : "changed",
    );
    return { ...diff, changed, same: [...diff.same, ...ticked] };
  }

  /** What comes with a refusal does not count as shown, or a blind retry would pass. So the next reply tells it again. */
  #withhold(entries: Entry[], activity: Activity): void {
    this.#log.putBack(activity);
    for (const { described } of entries.flatMap(({ printed }) => printed))
      if (described) this.#shown.recordControlIfNew(described);
  }

  #commit(entries: Entry[], { same, changed }: LineDiff): void {
    for (const { gone } of entries) {
      for (const { node } of gone) {
        this.#pieces.delete(node);
        this.#shown.recordGone(node);
      }
    }
    for (const { old } of same) for (const { node } of old.outdated) this.#pieces.delete(node);
    for (const { line, old } of [...same, ...changed]) {
      line.above ??= old.line.above;
      // A line that is read again by itself keeps its place among the others.
      if (same.length + changed.length === 1) line.order = old.line.order;
    }
    for (const { line } of same) for (const piece of line.pieces) this.#pieces.set(piece.node, piece);
    for (const { printed } of entries) {
      const areOnlyMarks = printed.every(({ node, described }) => described && this.#pieces.has(node));
      for (const piece of printed) {
        // A control whose mark is printed by itself stays in the line that it was in.
        const known = areOnlyMarks ? this.#pieces.get(piece.node) : undefined;
        this.#record(known ? Object.assign(known, { text: piece.text, described: piece.described }) : piece);
      }
    }
  }

  #record(piece: Piece): void {
    const { node, described, text } = piece;
    // The ref of a query's hit is not one that the view has.
    if (!described || text !== HIT) this.#pieces.set(node, piece);
    if (isText(node)) this.#shown.recordText(node);
    else if (!described && isElement(node)) this.#shown.recordImage(node, text);
    if (!described) return;
    this.#shown.recordControl(described);
    if (isField(described.element)) this.#log.watchField(described.element);
  }
}

function focusAndHighlight(): (Element | null | undefined)[] {
  const focused = focusedElement();
  return [focused, focused?.ariaActiveDescendantElement];
}

/** A walk judges its root and what that holds, and knows nothing of what lies around it. */
function mayShow(root: Node): boolean {
  const parent = parentOf(root);
  if (!parent) return true;
  // An editor's text area is listed although the box around it is hidden.
  if (root instanceof HTMLTextAreaElement && editorInputIn(parent) === root) return true;
  return isSeeable(parent) && (!isElement(root) || isField(root) || isRendered(root));
}
