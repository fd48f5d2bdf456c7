import type { TextRange } from "../../protocol/bridge.ts";
import { PillionError } from "../../protocol/errors.ts";
import type { KeyStroke } from "../../protocol/kernel.ts";
import { EditableText } from "../dom/editable-text.ts";
import { editorBoxOf, readEditor } from "../dom/editors.ts";
import { hasFocus } from "../dom/flat-tree.ts";
import { isEditingHost, isTextField } from "../dom/roles.ts";
import { bridge } from "../runtime/bridge.ts";
import { askForCopy } from "./clipboard.ts";

/** Finding and selecting text, in fields and in editors. */

export const SELECT_ALL: KeyStroke = {
  key: "a",
  modifiers: [navigator.userAgent.includes("Macintosh") ? "Meta" : "Control"],
};

/** The differences that a browser makes by itself to text that is entered. */
export function plain(text: string): string {
  return text.replace(/\r\n?/g, "\n").replaceAll("\u00a0", " ");
}

/** Where the one occurrence of `sought` is. `field` names the argument that gave it. */
export function findOnce(text: string, sought: string, field: string): TextRange {
  const [within, wanted] = [text.replaceAll("\u00a0", " "), plain(sought)];
  const from = within.indexOf(wanted);
  if (from < 0) {
    throw new PillionError("TARGET_MISSING", `The target does not hold the text in ${field}.`, {
      reason: "no_text",
      recovery: "Read the target, and give the text exactly, with its letter case and spacing.",
    });
  }
  if (!within.includes(wanted, from + 1)) return { from, to: from + wanted.length };
  throw new PillionError("TARGET_AMBIGUOUS", `The target holds the text in ${field} more than once.`, {
    reason: "many_occurrences",
    recovery: `Give ${field} enough of the text around it to tell it from the others.`,
  });
}

export function selectAll(field: Element): void {
  if (isTextField(field)) field.select();
  else {
    // The command ends the selection inside the first and last lines, as the key does and as editors expect.
    if (isEditingHost(field) && hasFocus(field)) document.execCommand("selectAll");
    else getSelection()?.selectAllChildren(field);
    announceSelection();
  }
}

/** An editor learns of the selection from this event, and the browser's own may come after the next input. */
function announceSelection(): void {
  document.dispatchEvent(new Event("selectionchange"));
}

/** Selects a stretch of the text that a read of the node gives. Returns false if that cannot be done. */
export function selectRange(element: Element, range: TextRange): boolean {
  const source = readEditor(element)?.source;
  if (source === "model") {
    bridge?.call("selectInEditor", range, element);
    return true;
  }
  if (editorBoxOf(element)) return false;
  if (isTextField(element)) {
    if (element.selectionStart === null) return false;
    element.setSelectionRange(range.from, range.to);
    return true;
  }
  const found = new EditableText(element).rangeOf(range);
  if (!found) return false;
  getSelection()?.setBaseAndExtent(found.startContainer, found.startOffset, found.endContainer, found.endOffset);
  announceSelection();
  return true;
}

/** Leaves the caret where `type` should go on. A hidden field's own caret means nothing to its editor. */
export function caretToEnd(field: Element): void {
  const reading = readEditor(field);
  if (reading?.source === "model") selectRange(field, { from: reading.text.length, to: reading.text.length });
  else if (!editorBoxOf(field)) {
    if (isTextField(field)) field.select();
    else getSelection()?.selectAllChildren(field);
    getSelection()?.modify("move", "forward", "documentboundary");
    announceSelection();
  }
}

/** Editors handle these keys themselves, so an untrusted event does for them, and leaves their text as it is. */
function offerKey(field: Element, init: KeyboardEventInit): boolean {
  const send = (type: string): boolean =>
    field.dispatchEvent(new KeyboardEvent(type, { ...init, bubbles: true, cancelable: true, composed: true }));
  const taken = !send("keydown");
  send("keyup");
  return taken;
}

/** Asks an editor whose model is out of reach to select all of its text. Returns whether it took the key. */
export function askToSelectAll(field: Element): boolean {
  const held = (name: string): boolean => SELECT_ALL.modifiers.includes(name);
  return offerKey(field, { key: "a", code: "KeyA", keyCode: 65, ctrlKey: held("Control"), metaKey: held("Meta") });
}

/** The whole text of such an editor, had by asking it to select all and to copy. The caret ends up at the end. */
export function askForWholeText(field: Element): string | undefined {
  if (!askToSelectAll(field)) return undefined;
  const text = askForCopy(field)?.["text/plain"]?.replace(/\r\n?/g, "\n");
  offerKey(field, { key: "ArrowRight", code: "ArrowRight", keyCode: 39 });
  return text;
}
