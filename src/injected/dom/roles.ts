import { getRole } from "dom-accessibility-api";

/** Roles whose content is their name. */
const LABELLED_BY_CONTENT = new Set(
  "button link checkbox radio switch tab option menuitem menuitemcheckbox menuitemradio treeitem".split(" "),
);
const FIELDS = new Set("textbox searchbox combobox listbox slider spinbutton".split(" "));
const CONTROL_TAGS = new Set("a area button input select textarea summary".split(" "));
const FRAME_TAGS = new Set(["iframe", "frame", "object", "embed"]);

/** Input types that ARIA gives no role. */
const INPUT_ROLES: Record<string, string> = {
  password: "textbox",
  file: "file",
  color: "color",
  date: "date",
  time: "time",
  month: "month",
  week: "week",
  "datetime-local": "datetime",
};

export const CONTROL_SELECTOR = [
  "a[href],button,input,select,textarea,summary,iframe,[contenteditable],[onclick]",
  ...[...LABELLED_BY_CONTENT, ...FIELDS].map((role) => `[role=${role}]`),
].join(",");

/** What a combobox opens, and may hold. */
export const POPUPS = "[role=listbox],[role=menu]";

export function isLabelledByContent(role: string): boolean {
  return LABELLED_BY_CONTENT.has(role);
}

export function isCellRole(role: string | null): boolean {
  return role === "gridcell" || role === "columnheader" || role === "rowheader";
}

/** Whether a role is one that a view gives to an element that is no control by its markup, and names by its text. */
export function isNamedByText(role: string): boolean {
  return role === "clickable" || isCellRole(role);
}

export function isEditingHost(element: Element): element is HTMLElement {
  return element instanceof HTMLElement && element.isContentEditable && !element.parentElement?.isContentEditable;
}

/** The role of an element that markup alone makes a control. */
export function controlRole(element: Element, tag: string = element.localName): string | undefined {
  if (tag === "body" && document.designMode === "on") return "textbox";
  const native = CONTROL_TAGS.has(tag);
  if (!native && !element.hasAttributes()) return undefined;
  if (native || element.hasAttribute("role")) {
    const role = getRole(element);
    if (role && (LABELLED_BY_CONTENT.has(role) || FIELDS.has(role))) return role;
    if (element instanceof HTMLInputElement) return INPUT_ROLES[element.type];
    if (tag === "summary" || tag === "button") return "button";
    if (tag === "a" && element.hasAttribute("href")) return "link";
  }
  return element.hasAttribute("contenteditable") && isEditingHost(element) ? "textbox" : undefined;
}

/** Whether an element without a control's role shows that it takes clicks or drags. */
export function invitesClicks(element: Element): boolean {
  if (!element.hasAttributes()) return false;
  return element.hasAttribute("onclick") || element.getAttribute("draggable") === "true";
}

export function isControl(element: Element): boolean {
  return controlRole(element) !== undefined || invitesClicks(element);
}

export function isFrame(element: Element, tag: string = element.localName): boolean {
  return FRAME_TAGS.has(tag);
}

export function roleOf(element: Element): string {
  const role = controlRole(element);
  if (role) return role;
  if (isFrame(element)) return "iframe";
  if (element.localName === "canvas") return "canvas";
  if (invitesClicks(element) || getComputedStyle(element).cursor === "pointer") return "clickable";
  return getRole(element) ?? "generic";
}

export function isField(element: Element): element is HTMLInputElement | HTMLSelectElement | HTMLTextAreaElement {
  return (
    element instanceof HTMLInputElement ||
    element instanceof HTMLSelectElement ||
    element instanceof HTMLTextAreaElement
  );
}

export function isToggleInput(element: Element): element is HTMLInputElement {
  return element instanceof HTMLInputElement && (element.type === "checkbox" || element.type === "radio");
}

const UNTYPED_INPUTS = new Set("button checkbox color file hidden image radio range reset submit".split(" "));

export function isTextField(element: Element): element is HTMLInputElement | HTMLTextAreaElement {
  return element instanceof HTMLInputElement
    ? !UNTYPED_INPUTS.has(element.type)
    : element instanceof HTMLTextAreaElement;
}

export function takesText(element: Element): boolean {
  return (
    isTextField(element) || (element instanceof HTMLElement && element.isContentEditable) || hasEditContext(element)
  );
}

/** Editors such as Monaco take text through an EditContext, on an element that is not editable itself. */
export function hasEditContext(element: Element): boolean {
  return Boolean(Reflect.get(element, "editContext"));
}
