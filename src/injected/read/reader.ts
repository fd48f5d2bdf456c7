import { clip } from "../../primitives/text.ts";
import { PillionError } from "../../protocol/errors.ts";
import { NOTES, type ReadRequest, TARGET_UNSEEN, type ViewResult } from "../../protocol/reading.ts";
import { show, showIfNew, showText, startReading } from "../check/shown.ts";
import { startSuspecting, suspicions } from "../dom/closed-roots.ts";
import { contains } from "../dom/flat-tree.ts";
import { revision, selectAll } from "../dom/mutations.ts";
import { matchesOf, refOf, resolve } from "../dom/refs.ts";
import { isControl } from "../dom/roles.ts";
import { reportSensitiveFields } from "../dom/sensitive.ts";
import { isSeeable, seenText } from "../dom/visibility.ts";
import { noteConcealed, noteControl, noteText } from "./changes.ts";
import { describe, markBody } from "./marks.ts";
import { messageCount } from "./messages.ts";
import { findPassages } from "./query.ts";
import { openModal, viewportAnchor } from "./viewport.ts";
import { partialListsIn } from "./virtual-lists.ts";
import { walk } from "./walker.ts";
import { type Place, ViewWriter, type WriterOptions } from "./writer.ts";

/** A stretch of the page to print. A view is a list of these, and a cursor is those that are left. */
interface Passage {
  root: Element;
  start?: Place | undefined;
  end?: Node | undefined;
  /** A modal that has been printed ahead of the page. */
  without?: Element | undefined;
  heading?: string | undefined;
}

const HEADINGS = ["h1", "h2", "h3", "[role=heading]"];
/** A page with fewer elements than this is tried whole before it is read from the viewport. */
const SMALL_PAGE = 1_500;
const MAX_CURSORS = 128;

const cursors = new Map<number, Passage[]>();
let lastCursor = 0;

export function isSmallPage(): boolean {
  return document.getElementsByTagName("*").item(SMALL_PAGE) === null;
}

/** A writer for a read that the agent asked for: what it prints counts as shown. */
export function askedWriter(options: WriterOptions, moved: number[] = []): ViewWriter {
  startReading();
  return new ViewWriter({
    ...options,
    concealed: noteConcealed,
    onControl(described, body) {
      if (show(described)) moved.push(refOf(described.element));
      noteControl(described.element, body);
    },
    onText(node) {
      showText(node);
      noteText(node);
    },
  });
}

export function read(request: ReadRequest): ViewResult {
  const subject = request.target && resolve(request.target);
  revision();
  startSuspecting();
  reportSensitiveFields();
  const outlined = typeof request.from === "string" && !subject && !request.query && !request.unseen && window === top;
  const outlineChars = outlined ? Math.min(1_000, Math.floor(request.maxChars / 12)) : 0;
  const passages = passagesFor(request, subject, request.maxChars - outlineChars);
  const moved: number[] = [];
  let current: Passage | undefined;
  const options: WriterOptions = {
    maxChars: request.maxChars - outlineChars,
    refDigits: request.refDigits,
    interactiveOnly: request.interactiveOnly,
    subject,
    resume: passages[0]?.start,
    skips: (element) => element === current?.without,
  };
  const writer = request.unseen ? new ViewWriter({ ...options, onControl: showIfNew }) : askedWriter(options, moved);
  let rest: Passage[] = [];
  for (const [index, passage] of passages.entries()) {
    current = passage;
    if (passage.heading) writer.note(passage.heading);
    else writer.lead("");
    walk(passage.root, writer, { start: passage.start?.node, end: passage.end });
    if (!writer.stoppedAt) continue;
    rest = [{ ...passage, start: writer.stoppedAt, heading: undefined }, ...passages.slice(index + 1)];
    break;
  }
  if (subject && !isControl(subject) && !request.unseen) show(describe(subject));
  const { mayHaveClosedRoots, limitations } = suspicions();
  if (request.query) limitations.push(...partialListsIn(subject ?? document.documentElement));
  const text = String(writer);
  if (subject && !text && !isSeeable(subject)) limitations.push(TARGET_UNSEEN);
  const anchor = passages.find(({ heading }) => heading === NOTES.top)?.end;
  const reading: ViewResult = {
    text,
    frames: writer.frames,
    moved,
    limitations: [...writer.limitations, ...limitations],
    mayHaveClosedRoots,
    messages: messageCount(),
    anchor: anchor instanceof Element ? refOf(anchor) : undefined,
  };
  if (!writer.stoppedAt) return reading;
  const later = outline(writer.stoppedAt.node, outlineChars, request.refDigits);
  return { ...reading, text: text + later, position: keep(rest) };
}

function passagesFor(request: ReadRequest, subject: Element | undefined, budget: number): Passage[] {
  const page = document.documentElement;
  const { from } = request;
  if (typeof from === "object" && "position" in from) return resumed(from.position);
  if (!page) return [];
  if (request.query) return findPassages(subject ?? page, request.query).map((root) => ({ root }));
  if (subject?.matches(HEADINGS.join()))
    return [{ root: page, start: { node: subject, offset: 0 }, end: nextPeer(subject) }];
  if (subject) return isSeeable(subject) || isControl(subject) ? [{ root: subject }] : [];
  const modal = openModal();
  const anchor =
    typeof from === "object"
      ? matchesOf({ ref: from.anchor })[0]
      : from === "viewport" && !fitsWhole(request, budget)
        ? viewportAnchor()
        : undefined;
  const body: Passage[] =
    anchor && !(modal && contains(modal, anchor))
      ? [
          { root: page, without: modal, start: { node: anchor, offset: 0 } },
          { root: page, without: modal, end: anchor, heading: NOTES.top },
        ]
      : [{ root: page, without: modal }];
  if (!modal) return body;
  return [{ root: modal, heading: NOTES.modal }, ...body.with(0, { ...body[0], root: page, heading: NOTES.behind })];
}

function fitsWhole({ refDigits, interactiveOnly }: ReadRequest, maxChars: number): boolean {
  if (!isSmallPage() || !viewportAnchor()) return false;
  return walk(document.documentElement, new ViewWriter({ maxChars, refDigits, interactiveOnly }));
}

/** A heading as a target stands for its section, which ends at the next heading of its rank or above. */
function nextPeer(heading: Element): Element | undefined {
  const rank = (element: Element): number => Number(element.getAttribute("aria-level") ?? element.localName[1]) || 2;
  const all = selectAll(HEADINGS);
  return all.slice(all.indexOf(heading) + 1).find((other) => rank(other) <= rank(heading) && isSeeable(other));
}

/** The headings that follow the cut, as refs to read by. */
function outline(cutAt: Node, maxChars: number, refDigits: number): string {
  const title = `\n${NOTES.outline}`;
  let text = "";
  let size = title.length;
  if (maxChars <= size) return "";
  for (const heading of selectAll(HEADINGS)) {
    if (!(cutAt.compareDocumentPosition(heading) & Node.DOCUMENT_POSITION_FOLLOWING) || !isSeeable(heading)) continue;
    const body = markBody({ element: heading, role: "heading", name: clip(seenText(heading, 50), 50) });
    size += body.length + refDigits + "\n[@e ]".length;
    if (size > maxChars) break;
    text += `\n[@e${refOf(heading)} ${body}]`;
  }
  return text && title + text;
}

function keep(passages: Passage[]): number {
  cursors.set(++lastCursor, passages);
  cursors.delete(lastCursor - MAX_CURSORS);
  return lastCursor;
}

function resumed(position: number): Passage[] {
  const passages = cursors.get(position);
  if (!passages?.[0]?.start?.node.isConnected) {
    throw new PillionError("NOT_FOUND", "The place where this cursor stopped has left the page.", {
      reason: "cursor",
      recovery: "Read again without the cursor.",
    });
  }
  return passages.filter(({ root }) => root.isConnected);
}
