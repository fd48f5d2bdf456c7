import type { ClipboardApi, ClipboardContent } from "../../protocol/bridge.ts";
import type { Dom } from "../dom/dom.ts";
import { EditableText } from "../dom/editable-text.ts";
import { editorBoxOf } from "../dom/editors.ts";
import { focusedElement } from "../dom/flat-tree.ts";
import { hasEditContext, isTextField } from "../dom/roles.ts";
import { swallow } from "../runtime/events.ts";
import { notifyDaemon } from "../runtime/messages.ts";
import { isReachable } from "../runtime/realms.ts";

/** A page may use the clipboard for 5 s after a click, as it does once it has fetched a link. */
const TURN_MS = 6_000;

/**
 * Keeps the agent's copying and pasting away from the system clipboard, which is the person's. The browser's own
 * clipboard events are swallowed, and the page is sent the same events with the session's clipboard behind them.
 */
export class AgentClipboard implements ClipboardApi {
  readonly #dom: Dom;
  /** Undefined until the agent or the person has given the tab some input since this document was made. */
  #turnEnds: number | undefined;
  /** The session's clipboard, if the daemon has offered it for the present action. */
  #content: ClipboardContent | undefined;

  constructor(dom: Dom) {
    this.#dom = dom;
  }

  /** The agent is about to send input. */
  beginTurn(content: ClipboardContent | undefined): void {
    this.#turnEnds = performance.now() + TURN_MS;
    this.#content = content;
  }

  /** The person has pressed a key or a button. Frames of other origins hear of it from the daemon. */
  endTurn(): void {
    for (const clipboard of [this, ...clipboardsUnder(top ?? window)]) clipboard.endOwnTurn();
  }

  endOwnTurn(): void {
    this.#turnEnds = 0;
    this.#content = undefined;
  }

  isAgentsTurn(): boolean {
    // A new frame of another origin may have been made by the agent's click. The daemon says so if the tab is the person's.
    const turnEnds = this.#turnEnds ?? (window === parent ? 0 : TURN_MS);
    return this.#ofMaker()?.isAgentsTurn() ?? performance.now() < turnEnds;
  }

  write(content: ClipboardContent): void {
    this.#content = content;
    const maker = this.#ofMaker();
    if (maker) maker.write(content);
    else notifyDaemon({ type: "copied", content });
  }

  read(): ClipboardContent | null {
    return this.#ofMaker()?.read() ?? this.#content ?? null;
  }

  /** A page may make a frame, copy with it and remove it, all before the daemon has heard of that frame. */
  #ofMaker(): ClipboardApi | undefined {
    return this.#turnEnds === undefined && window !== parent ? clipboardOf(parent) : undefined;
  }

  /** Takes the place of the browser's own copy or cut. */
  takeCopy(event: ClipboardEvent): void {
    // In an adopted tab a listener of the page's may have run first, and what it has set would be written.
    const earlier = event.defaultPrevented && event.clipboardData ? contentOf(event.clipboardData) : undefined;
    event.clipboardData?.clearData();
    swallow(event);
    const focused = focusedElement();
    if (focused && this.#dom.sensitive.has(focused)) return;
    const offered = earlier ?? askForCopy(subjectOf(event), event.type);
    const content = offered ?? selectedContent();
    if (!Object.values(content).some(Boolean)) return;
    if (event.type === "cut" && !offered) document.execCommand("delete");
    if (focused && content["text/plain"]) this.#dom.knownValues.noteWhole(focused, content["text/plain"]);
    this.write(content);
  }

  /** Takes the place of the browser's own paste. */
  takePaste(event: ClipboardEvent): void {
    swallow(event);
    this.pasteAt(subjectOf(event));
  }

  pasteAt(subject: Element): void {
    if (this.#content && Object.keys(this.#content).length > 0) paste(subject, this.#content);
  }
}

/** The kernels of frames that share an origin share a world, and can reach each other. */
function clipboardOf(frame: Window): AgentClipboard | undefined {
  return isReachable(frame) ? Reflect.get(frame, "pillion")?.kernel?.clipboard : undefined;
}

function clipboardsUnder(frame: Window): AgentClipboard[] {
  const inner = Array.from({ length: frame.length }, (_, index) => frame[index]);
  return [clipboardOf(frame) ?? [], ...inner.map((each) => (each ? clipboardsUnder(each) : []))].flat();
}

function subjectOf(event: Event): Element {
  const [first] = event.composedPath();
  // From outside a closed shadow root the path starts at its host.
  return first instanceof Element && !first.shadowRoot ? first : (focusedElement() ?? document.documentElement);
}

function contentOf(data: DataTransfer): ClipboardContent {
  return Object.fromEntries(data.types.map((type) => [type, data.getData(type)]));
}

function dataOf(content: ClipboardContent): DataTransfer {
  const data = new DataTransfer();
  for (const [type, text] of Object.entries(content)) data.setData(type, text);
  return data;
}

/** Sends a clipboard event, and says whether the page took it for itself. */
function offer(subject: Element, type: string, clipboardData: DataTransfer): boolean {
  return !subject.dispatchEvent(
    new ClipboardEvent(type, { clipboardData, bubbles: true, cancelable: true, composed: true }),
  );
}

/** What the page's own handler would put on a clipboard. Undefined if it leaves that to the browser. */
export function askForCopy(subject: Element, type = "copy"): ClipboardContent | undefined {
  const data = new DataTransfer();
  return offer(subject, type, data) ? contentOf(data) : undefined;
}

/** What the browser itself would copy. */
function selectedContent(): ClipboardContent {
  const field = focusedElement();
  const selection = getSelection();
  if (field && isTextField(field) && field.selectionStart !== field.selectionEnd)
    return { "text/plain": field.value.slice(field.selectionStart ?? 0, field.selectionEnd ?? 0) };
  if (!selection?.rangeCount) return {};
  const text = String(selection);
  // The browser's own text of a selection doubles an editor's blank lines.
  const whole = field instanceof HTMLElement && field.isContentEditable ? String(new EditableText(field)) : undefined;
  const isWhole = whole !== undefined && whole.replace(/\s/g, "") === text.replace(/\s/g, "");
  const holder = document.implementation.createHTMLDocument().body;
  holder.append(selection.getRangeAt(0).cloneContents());
  return { "text/plain": isWhole ? whole : text, ...(holder.firstElementChild && { "text/html": holder.innerHTML }) };
}

/** Offers a paste to the page, and says whether it took it for itself. */
export function offerPaste(subject: Element, content: ClipboardContent): boolean {
  return offer(subject, "paste", dataOf(content));
}

/** Does what the browser does for a paste. Unless the page takes it for itself, only plain text goes in. */
export function paste(subject: Element, content: ClipboardContent): void {
  if (offerPaste(subject, content)) return;
  const field = focusedElement() ?? subject;
  const text = content["text/plain"] ?? "";
  const carried = isTextField(field) ? { data: text } : { dataTransfer: dataOf(content) };
  const input = { inputType: "insertFromPaste", ...carried, bubbles: true, cancelable: true, composed: true };
  if (!field.dispatchEvent(new InputEvent("beforeinput", input))) return;
  if (hasEditContext(field)) insertIntoEditContext(Reflect.get(field, "editContext"), text);
  else if (isTextField(field) && editorBoxOf(field)) {
    // A terminal takes a paste without cancelling it, and would take inserted text a second time.
    field.setRangeText(text, field.selectionStart ?? 0, field.selectionEnd ?? 0, "end");
    field.dispatchEvent(new InputEvent("input", input));
  } else document.execCommand("insertText", false, text);
}

interface EditContext extends EventTarget {
  selectionStart: number;
  selectionEnd: number;
  updateText(start: number, end: number, text: string): void;
  updateSelection(start: number, end: number): void;
}

declare const TextUpdateEvent: new (type: string, init: object) => Event;

function insertIntoEditContext(context: EditContext, text: string): void {
  const updateRangeStart = Math.min(context.selectionStart, context.selectionEnd);
  const updateRangeEnd = Math.max(context.selectionStart, context.selectionEnd);
  const caret = updateRangeStart + text.length;
  context.updateText(updateRangeStart, updateRangeEnd, text);
  context.updateSelection(caret, caret);
  const update = { updateRangeStart, updateRangeEnd, text, selectionStart: caret, selectionEnd: caret };
  context.dispatchEvent(new TextUpdateEvent("textupdate", update));
}
