import { looksLikeWrite } from "../../primitives/urls.ts";
import type { Reach } from "../../protocol/approvals.ts";
import type { AnyIntent, Gesture } from "../../protocol/kernel.ts";
import { closest } from "../dom/flat-tree.ts";
import { controlRole, isField, takesText } from "../dom/roles.ts";
import { currentValue } from "../dom/states.ts";
import { seenText } from "../dom/visibility.ts";
import type { Cause } from "../shown/ledger.ts";

/**
 * What an action can do, which decides what it rests on.
 * - `none`: it changes nothing that lasts, and rests on its node alone.
 * - `edit`: it follows a plain link, or fills, ticks or selects. It also rests on the node's label, record and address.
 * - `commit`: anything else. It also rests on the route, and on what was shown around it.
 */
type Stakes = "none" | "edit" | "commit";

const CHOSEN_BY_CLICK = /^(?:checkbox|radio|switch|option|menuitemcheckbox|menuitemradio|listbox|combobox|slider)$/;
const MOVING_KEYS = /^(?:Tab|Escape|Arrow.*|Home|End|Page.*|Shift|Control|Alt|Meta)$/;
/** With Control or Command, these select, copy, paste and undo. */
const EDITING_SHORTCUTS = /^(?:[acvxyzbiu]|Backspace|Delete)$/i;
/** Frameworks turn a link into a request by these. */
const SCRIPTED_LINKS =
  "[onclick],[role=button],[data-method],[data-turbo-method],[data-confirm],[data-action],[data-url],[hx-post],[hx-put],[hx-patch],[hx-delete]";
/** Markup cannot tell a scripted way out from a scripted purchase, so a label that says nothing else is believed. */
const WAY_BACK =
  /^[←‹<« ]*(?:(?:go )?back|zurück|retour|volver|atrás|voltar|indietro|terug|wstecz|назад|戻る|返回|뒤로|رجوع)$/i;
const WAY_THERE =
  /^[←‹<« ]*(?:go (?:back )?to|back to|zurück zu[mr]?|retour (?:à|aux?)|volver al?|voltar (?:a|ao|para)) \D+$/i;

/** An action as the checks see it. Without an element, it is keys that go wherever the focus is. */
export function causeOf(element: Element | undefined, intent: AnyIntent): Cause {
  const stakes = element ? stakesOf(element, intent) : "commit";
  const entry = intent.kind === "fill" || intent.kind === "type" ? intent.text : undefined;
  const setsValue = /^(?:fill|type|check|select)$/.test(intent.kind);
  const mayRenameTarget =
    entry !== undefined &&
    element !== undefined &&
    (takesText(element) ? currentValue(element) === "" : element.matches("td,[role=gridcell]"));
  return {
    target: element,
    commits: stakes === "commit",
    isHarmless: stakes === "none",
    setsValue,
    entry,
    mayRenameTarget,
  };
}

function stakesOf(element: Element, intent: AnyIntent): Stakes {
  switch (intent.kind) {
    case "hover":
    case "wheel":
    case "focus":
    case "select_text":
      return "none";
    case "check":
    case "fill":
    case "select":
      return "edit";
    case "drag":
      // A drag to a node is judged at its drop.
      return intent.path ? "commit" : "edit";
    case "upload":
      return element.matches("input[type=file]") ? "edit" : "commit";
    case "type":
      // Text with an Enter in it is refused before its first key, rather than half way.
      if (intent.first && intent.mayCommit) return "commit";
      return stakesOfKey(element, { key: { "\n": "Enter", "\t": "Tab" }[intent.text] ?? intent.text, modifiers: [] });
    case "press":
      return stakesOfKey(element, intent.stroke);
    case "click":
      return intent.button === "right" ? "none" : stakesOfClick(element, intent.clicks);
    default:
      return "commit";
  }
}

function stakesOfKey(element: Element, { key, modifiers }: { key: string; modifiers: string[] }): Stakes {
  if (MOVING_KEYS.test(key)) return "edit";
  const isShortcut = modifiers.some((modifier) => modifier !== "Shift");
  if (takesText(element)) return key === "Enter" || (isShortcut && !EDITING_SHORTCUTS.test(key)) ? "commit" : "edit";
  // Enter on a checkbox or a list sends the form.
  const presses = !isShortcut && (key === " " || (key === "Enter" && !isField(element)));
  return presses ? stakesOfClick(element, 1) : "commit";
}

function stakesOfClick(element: Element, clicks: number): Stakes {
  const control = operatedControl(element);
  if (!control || submitsForm(control)) return "commit";
  const role = controlRole(control) ?? "";
  if (takesText(control)) return "edit";
  if (clicks > 1) return "commit";
  if (isPlainLink(control)) return "edit";
  if (role === "tab" || opensSomething(control)) return "none";
  if (CHOSEN_BY_CLICK.test(role)) return "edit";
  const label = seenText(control, 60);
  return WAY_BACK.test(label) || (role === "link" && WAY_THERE.test(label)) ? "edit" : "commit";
}

/** The control that a click on this element operates. */
export function operatedControl(element: Element): Element | null {
  const operated = closest(element, (each) => controlRole(each) !== undefined || each instanceof HTMLLabelElement);
  return operated instanceof HTMLLabelElement ? operated.control : operated;
}

/**
 * What a gesture can do, for an approval. This is stricter than the stakes, since the agent itself may mean harm: it goes
 * by the input that is really sent, and believes no label.
 */
export function reachOf(recipient: Element, intent: AnyIntent, gesture: Gesture): Reach {
  if (/^(?:drag|drop|upload)$/.test(intent.kind)) return "commit";
  if (intent.kind === "click") return intent.button === "right" ? "none" : reachOfClick(recipient, intent.clicks);
  const stakes = stakesOf(recipient, intent);
  if (stakes === "commit") return "commit";
  if (gesture.input === "key" && /^(?:press|type)$/.test(intent.kind)) {
    if (/^(?:Tab|Escape|Shift|Control|Alt|Meta)$/.test(gesture.stroke.key)) return "none";
    const presses = /^(?:Enter| )$/.test(gesture.stroke.key) && !takesText(recipient);
    return presses ? reachOfClick(recipient, 1) : "edit";
  }
  if (stakes === "none" || gesture.input === "none") return "none";
  // The click of a `check` or a `select` may be on a switch, or send a form. That of a `fill` may be on a cell.
  const isCell = intent.kind === "fill" && recipient.matches("td,th,[role=gridcell],[role=cell]");
  return gesture.input === "click" && !isCell && reachOfClick(recipient, 1) === "commit" ? "commit" : "edit";
}

function reachOfClick(element: Element, clicks: number): Reach {
  const control = operatedControl(element);
  if (!control || stakesOfClick(element, clicks) === "commit") return "commit";
  const role = controlRole(control) ?? "";
  if (takesText(control) || role === "tab" || opensSomething(control)) return "none";
  // A switch, unlike a box, takes effect at once.
  if (CHOSEN_BY_CLICK.test(role)) return role === "switch" ? "commit" : "edit";
  const isLink = control instanceof HTMLAnchorElement || control instanceof HTMLAreaElement;
  return isLink && hasOwnAddress(control) && !looksLikeWrite(control.href) ? "link" : "commit";
}

function hasOwnAddress(link: Element): boolean {
  return !/^(?:#!?|javascript:.*|)$/is.test(link.getAttribute("href")?.trim() ?? "") && !link.matches(SCRIPTED_LINKS);
}

export function submitsForm(element: Element): boolean {
  const isButton = element instanceof HTMLButtonElement || element instanceof HTMLInputElement;
  return (
    isButton && element.form !== null && (element.type === "submit" || element.type === "image") && !opensMenu(element)
  );
}

/** A button in a form submits it unless it says otherwise, and many a menu's button forgets to. */
function opensMenu(element: Element): boolean {
  return element.matches("[aria-haspopup=true],[aria-haspopup=menu],[aria-haspopup=listbox]");
}

/** A button that opens a dialog is left out: the dialog may ask only "Are you sure?". */
function opensSomething(control: Element): boolean {
  if (control.matches("[role=combobox],[role=option],[role=treeitem],[aria-haspopup=dialog]")) return false;
  return opensMenu(control) || control.matches("summary,[aria-expanded],[popovertarget]");
}

function isPlainLink(control: Element): boolean {
  const address = control.matches("a,area") ? control.getAttribute("href")?.trim() : undefined;
  if (address === undefined || control.matches("[role=tab]")) return false;
  if (closest(control, (each) => each.matches("nav,[role=navigation]"))) return !control.matches("[role=button]");
  return hasOwnAddress(control);
}
