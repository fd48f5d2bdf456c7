import { FRAME_SLOT } from "../../protocol/kernel.ts";
import { NOTES } from "../../protocol/reading.ts";
import type { Dom } from "../dom/dom.ts";
import { contains } from "../dom/flat-tree.ts";
import { isControl, isField } from "../dom/roles.ts";
import { isSeeable, seenText } from "../dom/visibility.ts";
import { openDialogs } from "./dialogs.ts";
import { walk } from "./walker.ts";
import { type PrintRecorder, ViewWriter } from "./writer.ts";

/** What a page says of how things went, for a reply that has no view. */

/** Most pages mark their messages only for the style sheet, and the frameworks that they use agree on these words. */
const CLASS_WORDS =
  "alert error errors errorlist errornote notice flash toast snackbar invalid success warning danger".split(" ");
const ALERT_CLASS = new RegExp(`(?:^|[\\s_-])(?:${CLASS_WORDS.join("|")})(?:$|[\\s_-])`, "i");
const DECLARED = ["[role=alert]", "[role=status]", "[aria-live=assertive]", "[aria-invalid=true]"];
export const ALERTS = [...DECLARED, ...["alert", "error", "notice", "flash"].map((word) => `[class~=${word}]`)].join();

const MAX_CHARS = 800;
/** An element with more text than this is a part of the page that is styled for an error, and not the message. */
const MAX_MESSAGE_CHARS = 400;
const MAX_CANDIDATES = 200;

/** A modal dialog, the messages on show and the invalid fields, as lines of a view. */
export function readAlerts(dom: Dom, recorder: PrintRecorder, refDigits: number): string {
  const writer = new ViewWriter(dom, { maxChars: MAX_CHARS, refDigits, recorder });
  const modal = openDialogs(dom).find((dialog) => dialog.modal)?.element;
  const printed: Element[] = [];
  const candidates = dom.mutations.selectAll([...DECLARED, ...CLASS_WORDS.map((word) => `[class*=${word} i]`)]);
  for (const element of candidates.slice(0, MAX_CANDIDATES)) {
    if (printed.some((outer) => contains(outer, element)) || (modal && contains(modal, element)) || !isAlert(element))
      continue;
    printed.push(element);
    writer.newLine();
    if (!walk(dom, element, writer)) break;
  }
  if (modal && !writer.stoppedAt) {
    writer.note(NOTES.modal);
    walk(dom, modal, writer);
  }
  return String(writer).replaceAll(FRAME_SLOT, "") + (writer.stoppedAt ? " …" : "");
}

function isAlert(element: Element): boolean {
  if (isField(element)) return element.ariaInvalid === "true" && isSeeable(element);
  if (!element.matches(DECLARED.join())) {
    // A red button or a green badge in a table says nothing of what has just happened.
    if (!ALERT_CLASS.test(element.getAttribute("class") ?? "") || isControl(element)) return false;
    if (element.matches("html,body,[class*=badge],[class*=label]") || element.closest("a,button,td,pre,code"))
      return false;
  }
  const { length } = isSeeable(element) ? seenText(element, MAX_MESSAGE_CHARS) : "";
  return length > 0 && (length <= MAX_MESSAGE_CHARS || element.role === "alert");
}
