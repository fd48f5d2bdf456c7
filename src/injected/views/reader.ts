import QuickLRU from "quick-lru";
import { clip } from "../../primitives/text.ts";
import { advice, field } from "../../protocol/advice.ts";
import { PillionError } from "../../protocol/errors.ts";
import { NOTES, type ReadRequest, TARGET_NOT_VISIBLE, type ViewResult } from "../../protocol/reading.ts";
import type { Dom } from "../dom/dom.ts";
import { contains, hasMoreElementsThan } from "../dom/flat-tree.ts";
import { type Described, describe } from "../dom/names.ts";
import { isControl } from "../dom/roles.ts";
import { isSeeable, seenText } from "../dom/visibility.ts";
import { openDialogs } from "./dialogs.ts";
import { foldRepeated } from "./folding.ts";
import { escapePageText, markBody, selectedText } from "./marks.ts";
import { LineCollector, replay } from "./printed-lines.ts";
import { findMatches, type Matches, matchingTexts } from "./query.ts";
import { viewportAnchor } from "./viewport.ts";
import { walk } from "./walker.ts";
import { type Place, type PrintRecorder, ViewWriter } from "./writer.ts";

/** A stretch of the page to print. A view is a list of these, and a cursor is those that are left. */
interface Passage {
  root: Element;
  start?: Place | undefined;
  end?: Node | undefined;
  /** The dialogs that have been printed ahead of the page. */
  without?: Element[] | undefined;
  heading?: string | undefined;
}

export interface ViewRecorder extends PrintRecorder {
  /** The target of the read, if it is no control and so has no mark of its own. */
  subject?(described: Described): void;
  /** All the text and controls of `root` from `start` up to `end` have been printed. */
  covered?(root: Element, start: Node | undefined, end: Node | undefined): void;
}

const HEADINGS = ["h1", "h2", "h3", "[role=heading]"];
/** A page with fewer elements than this is tried whole before it is read from the viewport. */
const SMALL_PAGE = 1_500;
const MAX_CURSORS = 128;

/** Reads the views of one document, and keeps the cursors of those that were cut. */
export class ViewReader {
  readonly #dom: Dom;
  readonly #cursors = new QuickLRU<number, Passage[]>({ maxSize: MAX_CURSORS });
  #lastCursor = 0;

  constructor(dom: Dom) {
    this.#dom = dom;
  }

  /** `recorder` hears of what is printed. A one-off read, which no action can follow, has none. */
  read(request: ReadRequest, recorder?: ViewRecorder): Omit<ViewResult, "moved" | "messages"> {
    const dom = this.#dom;
    const subject = request.target && dom.refs.resolve(request.target);
    dom.mutations.flush();
    dom.closedRoots.startRead();
    dom.sensitive.reportAll();
    const outlineChars = isPageView(request) && window === top ? Math.min(1_000, Math.floor(request.maxChars / 12)) : 0;
    const { query } = request;
    const page = document.documentElement;
    const matches = query && page ? findMatches(dom, subject ?? page, query) : undefined;
    const passages = this.#passagesFor(request, subject, matches, request.maxChars - outlineChars);
    let current: Passage | undefined;
    // Which lines are folded is known only at the end, and the recorder must hear of no others than are printed.
    const held = request.lastPage && recorder && new LineCollector((element) => recorder.hidden?.(element));
    const writer = new ViewWriter(dom, {
      maxChars: request.maxChars - outlineChars,
      refDigits: request.refDigits,
      interactiveOnly: request.interactiveOnly,
      links: request.links,
      matches,
      subject,
      resume: passages[0]?.start,
      recorder: held ?? recorder,
      skips: (element) => current?.without?.includes(element) ?? false,
    });
    const selection = isPageView(request) ? selectionNote(dom) : "";
    if (selection) writer.note(selection);
    let rest: Passage[] = [];
    for (const [index, passage] of passages.entries()) {
      current = passage;
      if (passage.heading) writer.note(passage.heading);
      else writer.newLine();
      walk(dom, passage.root, writer, { start: passage.start?.node, end: passage.end });
      if (!request.interactiveOnly)
        recorder?.covered?.(passage.root, passage.start?.node, writer.stoppedAt?.node ?? passage.end);
      if (!writer.stoppedAt) continue;
      rest = [{ ...passage, start: writer.stoppedAt, heading: undefined }, ...passages.slice(index + 1)];
      break;
    }
    if (subject && !isControl(subject)) recorder?.subject?.(describe(dom, subject));
    const { mayHaveClosedRoots, limitations } = dom.closedRoots.summary();
    if (request.query) limitations.push(...dom.virtualLists.limitationsIn(subject ?? document.documentElement));
    const folding = held && foldRepeated(dom, String(writer), held.lines, request.lastPage ?? []);
    if (recorder) for (const line of folding?.kept ?? []) replay(line, recorder);
    const text = folding?.text ?? String(writer);
    if (subject && !text && !isSeeable(subject)) limitations.push(TARGET_NOT_VISIBLE);
    const anchor = passages.find(({ heading }) => heading === NOTES.top)?.end;
    const view = {
      text,
      frames: writer.frames,
      limitations: [...writer.limitations, ...limitations],
      mayHaveClosedRoots,
      ...(folding && { folded: folding.folded }),
      anchor: anchor instanceof Element ? dom.refs.refOf(anchor) : undefined,
    };
    if (!writer.stoppedAt) return view;
    this.#cursors.set(++this.#lastCursor, rest);
    const later = outline(dom, writer.stoppedAt.node, outlineChars, request.refDigits);
    return { ...view, text: text + later, position: this.#lastCursor };
  }

  #passagesFor(
    request: ReadRequest,
    subject: Element | undefined,
    matches: Matches | undefined,
    budget: number,
  ): Passage[] {
    const dom = this.#dom;
    const page = document.documentElement;
    const { from } = request;
    if (typeof from === "object" && "position" in from) return this.#resume(from.position);
    if (!page) return [];
    if (matches) return matches.contexts.flatMap((context) => passagesAround(context, matches));
    if (subject?.matches(HEADINGS.join()))
      return [{ root: page, start: { node: subject, offset: 0 }, end: nextPeer(dom, subject) }];
    if (subject) return isSeeable(subject) || isControl(subject) ? [{ root: subject }] : [];
    const dialogs = openDialogs(dom);
    const without = dialogs.map(({ element }) => element);
    const anchor =
      typeof from === "object"
        ? dom.refs.matchesOf({ ref: from.anchor })[0]
        : from === "viewport"
          ? startInViewport(dom, request, budget)
          : undefined;
    const body: Passage[] =
      anchor && !without.some((dialog) => contains(dialog, anchor))
        ? [
            { root: page, without, start: { node: anchor, offset: 0 } },
            { root: page, without, end: anchor, heading: NOTES.top },
          ]
        : [{ root: page, without }];
    if (!dialogs[0]) return body;
    return [
      ...dialogs.map(({ element, modal }) => ({ root: element, heading: modal ? NOTES.modal : NOTES.dialog })),
      ...body.with(0, { ...body[0], root: page, heading: dialogs[0].modal ? NOTES.behind : NOTES.page }),
    ];
  }

  #resume(position: number): Passage[] {
    const passages = this.#cursors.get(position);
    if (!passages?.[0]?.start?.node.isConnected) {
      throw new PillionError("NOT_FOUND", "The place where this cursor stopped has left the page.", {
        reason: "cursor",
        recovery: advice`Read again without ${field("cursor")}.`,
      });
    }
    return passages.filter(({ root }) => root.isConnected);
  }
}

/** Whether the agent gets a view of the page as a whole, rather than of a part or the rest of an earlier one. */
export function isPageView({ from, target, query, undelivered }: ReadRequest): boolean {
  return typeof from === "string" && !target && !query && !undelivered;
}

function passagesAround(context: Element, matches: Matches): Passage[] {
  const texts = matchingTexts(context, matches);
  if (texts.length === 0) return [{ root: context }];
  return texts.map((node) => ({ root: context, start: { node, offset: 0 }, end: nodeAfter(node, context) }));
}

function nodeAfter(node: Node, within: Element): Node | undefined {
  for (let each: Node | null = node; each && each !== within; each = each.parentNode) {
    if (each.nextSibling) return each.nextSibling;
  }
  return undefined;
}

/** What is selected in a field or an editor is told by its mark. */
function selectionNote(dom: Dom): string {
  const text = selectedText();
  const holder = text ? getSelection()?.anchorNode?.parentElement : undefined;
  if (!holder || holder.isContentEditable || !isSeeable(holder) || dom.sensitive.has(holder)) return "";
  return `${NOTES.selection} ${escapePageText(text)}`;
}

/** Undefined if the page is at its top, or fits whole. */
function startInViewport(
  dom: Dom,
  { refDigits, interactiveOnly, links }: ReadRequest,
  maxChars: number,
): Element | undefined {
  const anchor = viewportAnchor();
  if (!anchor || hasMoreElementsThan(SMALL_PAGE)) return anchor;
  const writer = new ViewWriter(dom, { maxChars, refDigits, interactiveOnly, links });
  return walk(dom, document.documentElement, writer) ? undefined : anchor;
}

/** A heading as a target stands for its section, which ends at the next heading of its rank or above. */
function nextPeer(dom: Dom, heading: Element): Element | undefined {
  const rank = (element: Element): number => Number(element.getAttribute("aria-level") ?? element.localName[1]) || 2;
  const all = dom.mutations.selectAll(HEADINGS);
  return all.slice(all.indexOf(heading) + 1).find((other) => rank(other) <= rank(heading) && isSeeable(other));
}

/** The headings that follow the cut, as refs to read by. */
function outline(dom: Dom, cutAt: Node, maxChars: number, refDigits: number): string {
  const title = `\n${NOTES.outline}`;
  let text = "";
  let size = title.length;
  if (maxChars <= size) return "";
  for (const heading of dom.mutations.selectAll(HEADINGS)) {
    if (!(cutAt.compareDocumentPosition(heading) & Node.DOCUMENT_POSITION_FOLLOWING) || !isSeeable(heading)) continue;
    const body = markBody(dom, { element: heading, role: "heading", name: clip(seenText(heading, 50), 50) });
    size += body.length + refDigits + "\n[@e ]".length;
    if (size > maxChars) break;
    text += `\n[@e${dom.refs.refOf(heading)} ${body}]`;
  }
  return text && title + text;
}
