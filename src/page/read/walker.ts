import { squeeze } from "../../contract/text.ts";
import { suspect, suspectStrongly } from "../dom/closed-roots.ts";
import { eachChild, parentOf, shadowOf } from "../dom/flat-tree.ts";
import { watchRoot } from "../dom/mutations.ts";
import { hasAriaName, labelsOf, nameOf } from "../dom/names.ts";
import {
  CONTROL_SELECTOR,
  controlRole,
  invitesClicks,
  isField,
  isFrame,
  isLabelledByContent,
  isToggleInput,
} from "../dom/roles.ts";
import { conceals, isIllegible, isNeverRendered, isRendered, seenText } from "../dom/visibility.ts";
import type { Described } from "./marks.ts";

export type Structure = "block" | "gap" | "item" | "row" | "cell" | "break" | `h${number}`;

/** Receives what a person could see, in reading order. Returning false ends the walk. */
export interface Visitor {
  /** Takes links and buttons as the text that they show. Only fields are then controls. */
  readonly verbatim?: boolean;
  text(node: Text, preformatted: boolean): boolean;
  control(described: Described): boolean;
  image(element: Element, name: string): boolean;
  frame(element: Element): boolean;
  scroller?(element: Element): boolean;
  open?(element: Element): void;
  close?(element: Element): void;
  enter?(structure: Structure): void;
  leave?(structure: Structure): void;
  /** An element that is not shown now and might be later. */
  concealed?(element: Element): void;
  /** Lets a visitor pass over an element and all that it holds. */
  skips?(element: Element): boolean;
  /** Asked after each element passed over: whether to give up on the rest. */
  ends?(): boolean;
}

export interface Span {
  /** The node to begin at, which lies inside the root. */
  start?: Node | undefined;
  /** The node to stop in front of. */
  end?: Node | undefined;
}

/** What an element inherits from the elements around it. */
interface Surroundings {
  /** Its text is the name of a control, and is printed there. */
  muted: boolean;
  /** The pointer cursor has been accounted for by an ancestor. */
  claimed: boolean;
}

/** Longer content is written out beside its control rather than as its name. */
const MAX_NAME_AS_CONTENT = 150;

const MAX_SKIP_LINK = 30;

/** Walks the rendered tree. Returns false if the visitor or the span's end stopped it. */
export function walk(root: Node, visitor: Visitor, span: Span = {}): boolean {
  return new Walk(root, visitor, span).run();
}

class Walk {
  readonly #root: Node;
  readonly #visitor: Visitor;
  readonly #end: Node | undefined;
  /** For each ancestor of the start, the child that leads to it. */
  readonly #route = new Map<Node, Node>();

  readonly #aroundEnd = new Set<Node>();

  constructor(root: Node, visitor: Visitor, { start, end }: Span) {
    this.#root = root;
    this.#visitor = visitor;
    this.#end = end;
    for (let node = start; node && node !== root; ) {
      const parent = parentOf(node) ?? undefined;
      if (parent) this.#route.set(parent, node);
      node = parent;
    }
    for (let node = end && parentOf(end); node; node = parentOf(node)) this.#aroundEnd.add(node);
  }

  run(): boolean {
    const root = this.#root;
    const parent = parentOf(root);
    const style = parent && getComputedStyle(parent);
    if (root instanceof Element) return this.#element(root, { muted: false, claimed: style?.cursor === "pointer" });
    if (!(root instanceof Text) || !parent || !style || isIllegible(parent, style)) return true;
    return this.#visitor.text(root, isPreformatted(style));
  }

  #element(element: Element, around: Surroundings): boolean {
    if (isNeverRendered(element)) return true;
    if (this.#visitor.skips?.(element)) return !this.#visitor.ends?.();
    const style = getComputedStyle(element);
    const { display } = style;
    // An element that its parent's shadow root gives no slot has no style at all.
    if (display === "" && element.parentElement) suspectStrongly(element.parentElement);
    const role = this.#visitor.verbatim && !isField(element) ? undefined : controlRole(element);
    if (display === "none" || display === "" || conceals(element, style)) {
      if (role && !this.#visitor.verbatim && standsBehindItsLooks(element))
        return this.#visitor.control({ element, role, name: nameOf(element, role) });
      const skipLink = display === "none" || this.#visitor.verbatim ? undefined : skipLinkIn(element, style);
      if (skipLink) return this.#visitor.control(skipLink);
      this.#visitor.concealed?.(element);
      return true;
    }
    const structure = structureOf(element, display);
    if (structure) this.#visitor.enter?.(structure);
    this.#visitor.open?.(element);
    const goOn = this.#contents(element, style, role, around);
    this.#visitor.close?.(element);
    if (structure) this.#visitor.leave?.(structure);
    return goOn;
  }

  #contents(
    element: Element,
    style: CSSStyleDeclaration,
    markupRole: string | undefined,
    around: Surroundings,
  ): boolean {
    const visitor = this.#visitor;
    const resumed = this.#route.has(element);
    const role =
      markupRole ??
      (visitor.verbatim || (around.claimed && !invitesClicks(element)) ? undefined : impliedRole(element, style));
    const { localName } = element;
    if ((role || isFrame(element) || localName === "img") && style.visibility !== "visible") {
      visitor.concealed?.(element);
      return (
        !(role && standsBehindItsLooks(element)) || visitor.control({ element, role, name: nameOf(element, role) })
      );
    }
    if (isFrame(element)) return visitor.frame(element);
    if (role) {
      const whole = isWhole(element, role);
      const name = whole || role !== "clickable" ? nameOf(element, role) : "";
      if (!resumed && !visitor.control({ element, role, name })) return false;
      if (whole && !showsMoreThanName(element, role, name)) return true;
      const named = !whole && isLabelledByContent(role) && !hasAriaName(element) && name.length <= MAX_NAME_AS_CONTENT;
      return this.#children(element, style, { muted: named, claimed: true });
    }
    if (
      localName === "img" ||
      localName === "svg" ||
      (element.hasAttributes() && element.getAttribute("role") === "img")
    ) {
      const name = around.muted || resumed ? "" : nameOf(element, "img");
      if (name && !visitor.image(element, name)) return false;
    }
    if (element instanceof HTMLLabelElement && element.control && !visitor.verbatim) {
      return this.#children(element, style, { muted: around.muted || namesListedControl(element), claimed: true });
    }
    if (!resumed && !visitor.verbatim && visitor.scroller && scrolls(element, style) && !visitor.scroller(element))
      return false;
    return this.#children(element, style, around);
  }

  #children(element: Element, style: CSSStyleDeclaration, around: Surroundings): boolean {
    const shadow = shadowOf(element);
    if (shadow) watchRoot(shadow);
    else suspect(element);
    const shut = element instanceof HTMLDetailsElement && !element.open;
    if (element.hasAttributes() && style.contentVisibility === "hidden") return true;
    if (element instanceof HTMLMediaElement || element instanceof HTMLCanvasElement) return true;
    let legible: boolean | undefined;
    let preformatted: boolean | undefined;
    return eachChild(
      element,
      (child) => {
        if (child === this.#end) return false;
        if (child instanceof Element) {
          // The end may lie in something that is not entered, such as a link.
          if (!shut || child.localName === "summary")
            return this.#element(child, around) && !this.#aroundEnd.has(child);
          this.#visitor.concealed?.(child);
        } else if (child instanceof Text && !around.muted && !shut) {
          if (!/\S/.test(child.data)) return this.#visitor.text(child, child.data.includes("\n") && inPre(element));
          legible ??= !isIllegible(element, style);
          preformatted ??= child.data.includes("\n") ? isPreformatted(style) : undefined;
          if (legible) return this.#visitor.text(child, preformatted ?? false);
          this.#visitor.concealed?.(element);
        }
        return true;
      },
      this.#route.get(element),
    );
  }
}

function isPreformatted(style: CSSStyleDeclaration): boolean {
  return style.whiteSpaceCollapse !== "collapse";
}

function inPre({ localName }: Element): boolean {
  return localName === "pre" || localName === "code";
}

function structureOf(element: Element, display: string): Structure | undefined {
  const { localName } = element;
  if (localName === "br") return "break";
  const role = element.hasAttributes() ? element.getAttribute("role") : null;
  if (localName === "td" || localName === "th" || (role && /^(?:(?:grid)?cell|(?:column|row)header)$/.test(role)))
    return "cell";
  if (localName === "tr" || role === "row") return "row";
  if (localName === "li" || role === "listitem") return "item";
  if (/^h[1-6]$/.test(localName)) return `h${Number(localName[1])}`;
  if (role === "heading") return `h${Math.min(6, Number(element.getAttribute("aria-level")) || 2)}`;
  if (display === "inline" || display === "contents") return undefined;
  return display.startsWith("inline") || localName === "label" ? "gap" : "block";
}

function impliedRole(element: Element, style: CSSStyleDeclaration): string | undefined {
  if (element.localName === "canvas") return "canvas";
  if (element instanceof HTMLLabelElement && element.control) return undefined;
  if (element === document.body || element === document.documentElement) return undefined;
  return invitesClicks(element) || /^(?:pointer|grab|move)$/.test(style.cursor) ? "clickable" : undefined;
}

/** Whether a control's mark says all there is, so that nothing inside it needs walking. */
function isWhole(element: Element, role: string): boolean {
  if (element instanceof HTMLSelectElement || element instanceof HTMLTextAreaElement || role === "canvas") return true;
  if (role === "textbox" && element instanceof HTMLElement && element.isContentEditable) return true;
  if (role === "listbox") return false;
  if (element.firstElementChild && element.querySelector(CONTROL_SELECTOR)) return false;
  if (role === "clickable" && (shadowOf(element) || structureOf(element, "inline") === "row")) return false;
  return (
    element.textContent.length <= MAX_NAME_AS_CONTENT ||
    seenText(element, MAX_NAME_AS_CONTENT).length <= MAX_NAME_AS_CONTENT
  );
}

/** A control named by `aria-label` may show words of its own, such as a price. */
function showsMoreThanName(element: Element, role: string, name: string): boolean {
  if (!(isLabelledByContent(role) || role === "clickable") || !hasAriaName(element)) return false;
  const text = seenText(element, MAX_NAME_AS_CONTENT);
  return /[\p{L}\p{N}]/u.test(text) && !name.toLowerCase().includes(text.toLowerCase());
}

/** The real input of a styled checkbox, file button or combobox: hidden itself, operated through what is drawn for it. */
function standsBehindItsLooks(element: Element): boolean {
  if (!isField(element)) return false;
  if (element.type === "file") return true;
  if (isToggleInput(element) && labelsOf(element).some(isRendered)) return true;
  const box = element.getBoundingClientRect();
  const inPlace = isRendered(element) && box.right > 0 && element.getAttribute("aria-hidden") !== "true";
  return inPlace && (box.width > 1 || element.hasAttribute("role"));
}

/** A link to a place on the page that is parked out of sight until the keyboard reaches it. */
function skipLinkIn(parked: Element, { position }: CSSStyleDeclaration): Described | undefined {
  if (position !== "absolute" || squeeze(parked.textContent).length > MAX_SKIP_LINK) return undefined;
  const element = parked.matches("a") ? parked : parked.querySelector("a");
  if (!element?.matches("[href^='#']:not([href='#'])") || !isRendered(element)) return undefined;
  return { element, role: "link", name: squeeze(element.textContent) };
}

function namesListedControl({ control, textContent }: HTMLLabelElement): boolean {
  if (!control || hasAriaName(control) || textContent.length > MAX_NAME_AS_CONTENT) return false;
  return controlRole(control) !== undefined && (isRendered(control) || standsBehindItsLooks(control));
}

function scrolls(element: Element, { overflowY }: CSSStyleDeclaration): boolean {
  if ((overflowY !== "auto" && overflowY !== "scroll") || element === document.documentElement) return false;
  return element.scrollHeight > element.clientHeight + 8 && element.clientHeight > 0;
}
