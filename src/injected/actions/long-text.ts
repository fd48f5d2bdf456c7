import { escapeHtml } from "../../scrubber/escapes.ts";
import { closest } from "../dom/flat-tree.ts";
import { afterPage } from "../runtime/events.ts";

/** Up to this many lines, the browser's own insertion takes no more than a tenth of a second. */
const MANY_LINES = 100;

/**
 * The browser inserts text a line at a time, and lays the field out after each, so that some thousand lines take minutes.
 * Where the page leaves the insertion to the browser, this has it done as one edit, which can still be undone.
 */
export function insertAtOnce(beforeInput: Event, field: Element, text: string): void {
  // A line break at the end of markup would be dropped.
  const body = text.replace(/\n+$/, "");
  const lines = body.split("\n");
  if (lines.length <= MANY_LINES || text.includes("\r")) return;
  afterPage(beforeInput, () => {
    const html = markupFor(field, lines);
    if (html === undefined) return;
    if (!allowsTextInput(field, text)) return beforeInput.preventDefault();
    if (!insertHtml(html)) return;
    beforeInput.preventDefault();
    if (body !== text) document.execCommand("insertText", false, text.slice(body.length));
  });
}

/** The browser sends this event before its own insertion. React's `onBeforeInput` is built on it, and may take over. */
function allowsTextInput(field: Element, text: string): boolean {
  const event = document.createEvent("TextEvent");
  event.initTextEvent("textInput", true, true, window, text);
  return field.dispatchEvent(event);
}

function insertHtml(html: string): boolean {
  try {
    return document.execCommand("insertHTML", false, html);
  } catch {
    // A page that enforces Trusted Types refuses markup.
    return false;
  }
}

/** What the browser would make of the lines. Undefined in a block such as a heading or a list, which has rules of its own. */
function markupFor(field: Element, lines: string[]): string | undefined {
  if (field instanceof HTMLTextAreaElement) return escapeHtml(lines.join("\n"));
  if (field.getAttribute("contenteditable") === "plaintext-only") return undefined;
  const isBlock = (each: Element): boolean => each === field || getComputedStyle(each).display !== "inline";
  const block = closest(getSelection()?.focusNode ?? null, isBlock);
  const tag = block === field ? "div" : block?.parentElement === field ? block.localName : undefined;
  if (!block || (tag !== "div" && tag !== "p")) return undefined;
  const collapses = getComputedStyle(block).whiteSpaceCollapse === "collapse";
  if (collapses && lines.some((line) => line.includes("\t"))) return undefined;
  const spaced = (line: string): string => (collapses ? line.replace(/^ | $| (?= )/g, "\u00a0") : line);
  return lines.map((line) => `<${tag}>${escapeHtml(spaced(line)) || "<br>"}</${tag}>`).join("");
}
