import { bridge } from "../runtime/bridge.ts";
import { EditableText } from "./editable-text.ts";
import { closest, parentOf } from "./flat-tree.ts";
import { hasEditContext, isEditingHost } from "./roles.ts";
import { isPartlyRendered } from "./virtual-lists.ts";

/**
 * An editor keeps its text in a model of its own, and draws only the lines in sight. It takes keys through an editable
 * element, or through a hidden field whose own value means nothing. This file says what such a field stands for.
 */

export interface EditorReading {
  text: string;
  /**
   * - `model`: the editor itself gave the text, which is exact and whole.
   * - `dom`: all of the text is in the DOM.
   * - `partial`: the lines that are drawn, of which there may be more.
   * - `terminal`: the field passes on what it is given, and holds no text.
   */
  source: "model" | "dom" | "partial" | "terminal";
}

/** The libraries that take keys through a hidden field. `drawing` is what repeats the text, or numbers its lines. */
const LIBRARIES = [
  {
    field: ".CodeMirror > div > textarea",
    root: ".CodeMirror",
    line: ".CodeMirror-code .CodeMirror-line",
    drawing: ".CodeMirror-scroll:not(:has(.CodeMirror-linewidget)),.CodeMirror-line,.CodeMirror-linenumber",
  },
  { field: ".ace_text-input", root: ".ace_editor", line: ".ace_line", drawing: ".ace_text-layer,.ace_gutter" },
  {
    field: ".monaco-editor :is(.inputarea,.native-edit-context)",
    root: ".monaco-editor",
    line: ".view-lines > .view-line",
    drawing: ".view-lines,.margin-view-overlays,.ime-text-area,.minimap,.decorationsOverviewRuler",
  },
];
const ROOTS = [".cm-editor", ...LIBRARIES.map(({ root }) => root)].join();
type Library = (typeof LIBRARIES)[number];

const RICH_CONTENT = "p,h1,h2,h3,h4,li,table,img,a";

/** No person could type into a box that is this small in both directions. */
const HIDDEN_FIELD_PX = 24;
/** An empty child of this height stands for lines that are not drawn. */
const SPACER_PX = 40;

function libraryOf(field: Element): Library | undefined {
  return LIBRARIES.find((library) => field.matches(library.field));
}

function isTiny(element: Element): boolean {
  const { width, height } = element.getBoundingClientRect();
  return width <= HIDDEN_FIELD_PX && height <= HIDDEN_FIELD_PX;
}

/** The box that an editor or a terminal draws its text in, if this is the hidden field that takes its keys. */
export function editorBoxOf(field: Element): Element | null {
  const isTextArea = field instanceof HTMLTextAreaElement;
  if (!isTextArea && !hasEditContext(field)) return null;
  const library = libraryOf(field);
  if (library) return field.closest(library.root);
  if (!isTextArea && !isTiny(field)) return field;
  const parent = field.parentElement;
  const isClipped = parent !== null && isTiny(parent) && getComputedStyle(parent).overflow !== "visible";
  if (!(isClipped || isTiny(field)) || !field.checkVisibility()) return null;
  const box = closest(parentOf(field), (each) => each.clientWidth > HIDDEN_FIELD_PX && each.clientHeight > 8);
  return box === document.body || box === document.documentElement ? null : box;
}

/** The field that takes the keys of the editor that this node draws, or is a drawn part of. */
export function editorFieldIn(element: Element): Element | undefined {
  const scope = element.closest(ROOTS) ?? element;
  const fields = [...scope.querySelectorAll("textarea,.cm-content,.native-edit-context")].filter(
    (field) =>
      field.ariaHidden !== "true" && (field.matches(".cm-content") || editorBoxOf(field)?.isConnected === true),
  );
  return fields.length === 1 ? fields[0] : undefined;
}

/** The parts of an editor that a read leaves out, because the value of its field says the same more exactly. */
export function drawingOf(field: Element): Element[] {
  const library = libraryOf(field);
  return library ? [...(field.closest(library.root)?.querySelectorAll(library.drawing) ?? [])] : [];
}

/** The same, for a read that begins inside an editor and so never passes its field. */
export function drawingAround(element: Element): Element[] {
  const root = element.closest(ROOTS);
  const field = root && editorFieldIn(root);
  return field ? [...drawingOf(field), ...root.querySelectorAll(".cm-lineNumbers")] : [];
}

/** Whether this is the column of line numbers that CodeMirror 6 draws ahead of its text. */
export function numbersLines(element: Element): boolean {
  return element.classList.contains("cm-lineNumbers");
}

/** Whether a field is a code editor's, whose text a scan gives as it is. A rich editor is scanned like any other content. */
export function holdsCode(field: Element): boolean {
  if (libraryOf(field) || field.matches(".cm-content")) return true;
  if (!isEditingHost(field) || getComputedStyle(field).whiteSpaceCollapse === "collapse") return false;
  return field.localName !== "p" && !field.querySelector(RICH_CONTENT) && /\n/.test(readEditor(field)?.text ?? "");
}

/** Undefined for an ordinary field, whose value is its text, and for a node that is no field. */
export function readEditor(field: Element): EditorReading | undefined {
  const box = editorBoxOf(field);
  const isEditable = field instanceof HTMLElement && field.isContentEditable;
  if (!box && !isEditable && !field.matches(".cm-content")) return undefined;
  const modelled = bridge?.call("editorText", undefined, field);
  if (typeof modelled === "string") return { text: modelled, source: "model" };
  if (!box) return { text: String(new EditableText(field)), source: hasUndrawnLines(field) ? "partial" : "dom" };
  if (isTerminal(field, box)) return { text: "", source: "terminal" };
  return { text: drawnText(field, box), source: "partial" };
}

/** A terminal's field looks like an editor's. Only what it says of itself tells them apart. */
function isTerminal(field: Element, box: Element): boolean {
  if (libraryOf(field)) return false;
  const names = [field, box].map(({ id, className, ariaLabel }) => `${id} ${className} ${ariaLabel}`).join(" ");
  return field.ariaMultiLine === "false" || /(?:\b|_)x?term(?:inal)?(?:\b|_)|console|shell/i.test(names);
}

function drawnText(field: Element, box: Element): string {
  const library = libraryOf(field);
  // Lines are reused as the editor scrolls, so their order in the DOM means nothing.
  const lines = [...(library ? box.querySelectorAll(library.line) : [])]
    .map((line) => ({ text: line.textContent, top: line.getBoundingClientRect().top }))
    .sort((one, other) => one.top - other.top);
  const text = library ? lines.map((line) => line.text).join("\n") : String(new EditableText(box));
  return text.replaceAll("\u00a0", " ").replaceAll("\u200b", "");
}

function hasUndrawnLines(host: Element): boolean {
  const isSpacer = (child: Element): boolean =>
    child instanceof HTMLElement &&
    !child.hasChildNodes() &&
    child.localName === "div" &&
    Number.parseFloat(child.style.height) >= SPACER_PX;
  if ([...host.children].some(isSpacer)) return true;
  if (host.childElementCount < 5 || host.querySelector("img,video,iframe,canvas,svg")) return false;
  return [host, host.parentElement].some((scroller) => scroller && isPartlyRendered(scroller));
}
