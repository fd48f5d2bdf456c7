import { suspect, suspectStrongly } from "../dom/closed-roots.ts";
import { eachChild, isElement, isText, parentOf, shadowOf } from "../dom/flat-tree.ts";
import { watchRoot } from "../dom/mutations.ts";
import { hasAriaName, nameOf } from "../dom/names.ts";
import { controlRole, invitesClicks, isField, isFrame, isLabelledByContent } from "../dom/roles.ts";
import { isSensitive } from "../dom/sensitive.ts";
import { conceals, isIllegible, isNeverRendered } from "../dom/visibility.ts";
import { Columns } from "./columns.ts";
import type { Described } from "./marks.ts";
import {
  gaugeOf,
  impliedRole,
  isLabelOfControl,
  isPreformatted,
  isWhole,
  MAX_NAME_AS_CONTENT,
  namesListedControl,
  type Structure,
  scrolls,
  showsMoreThanName,
  skipLinkIn,
  standsBehindItsLooks,
  structureOf,
} from "./parts.ts";
import { isStruckPrice, STRUCK_TAGS } from "./typography.ts";

/** Receives what a person could see, in reading order. Returning false ends the walk. */
export interface Visitor {
  /** Takes links and buttons as the text that they show. Only fields are then controls. */
  readonly verbatim?: boolean;
  text(node: Text, preformatted: boolean, struck?: boolean): boolean;
  control(described: Described): boolean;
  image(element: Element, name: string): boolean;
  gauge?(element: Element, reading: string): boolean;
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
  struck?: boolean | undefined;
}

/** What has been read of an element. Each read of the DOM is dear, most of all in a new document, so none is repeated. */
interface Rendered {
  element: Element;
  tag: string;
  style: CSSStyleDeclaration;
  display: string;
}

/** Walks the rendered tree. Returns false if the visitor or the span's end stopped it. */
export function walk(root: Node, visitor: Visitor, span: Span = {}): boolean {
  return new Walk(root, visitor, span).run();
}

/** The role of a control whose value, rather than its text, is what a scan gives. */
function fieldRole(element: Element, tag: string): string | undefined {
  if (isField(element)) return controlRole(element, tag);
  return element.hasAttributes() && isSensitive(element) ? "textbox" : undefined;
}

class Walk {
  readonly #root: Node;
  readonly #visitor: Visitor;
  readonly #end: Node | undefined;
  /** For each ancestor of the start, the child that leads to it. */
  readonly #route = new Map<Node, Node>();
  readonly #aroundEnd = new Set<Node>();
  readonly #columns = new Columns();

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
    const tag = element.localName;
    if (isNeverRendered(element, tag)) return true;
    if (this.#visitor.skips?.(element)) return !this.#visitor.ends?.();
    const style = getComputedStyle(element);
    const { display } = style;
    // An element that its parent's shadow root gives no slot has no style at all.
    if (display === "" && element.parentElement) suspectStrongly(element.parentElement);
    const role = this.#visitor.verbatim ? fieldRole(element, tag) : controlRole(element, tag);
    if (display === "none" || display === "" || conceals(element, style, display)) {
      if (role && !this.#visitor.verbatim && standsBehindItsLooks(element))
        return this.#visitor.control({ element, role, name: nameOf(element, role) });
      const skipLink = display === "none" || this.#visitor.verbatim ? undefined : skipLinkIn(element, style);
      if (skipLink) return this.#visitor.control(skipLink);
      this.#visitor.concealed?.(element);
      return true;
    }
    const structure = structureOf(element, display, tag);
    const merged = structure === "cell" ? this.#columns.around(element) : undefined;
    if (merged) this.#emptyCells(merged.before);
    if (structure) this.#visitor.enter?.(structure);
    this.#visitor.open?.(element);
    const goOn = this.#contents(
      { element, tag, style, display },
      role,
      STRUCK_TAGS.has(tag) ? { ...around, struck: true } : around,
    );
    this.#visitor.close?.(element);
    if (structure) this.#visitor.leave?.(structure);
    if (merged) this.#emptyCells(merged.after);
    return goOn;
  }

  #emptyCells(count: number): void {
    for (let left = count; left > 0; left--) {
      this.#visitor.enter?.("cell");
      this.#visitor.leave?.("cell");
    }
  }

  #contents(box: Rendered, markupRole: string | undefined, around: Surroundings): boolean {
    const { element, tag, style, display } = box;
    const visitor = this.#visitor;
    const resumed = this.#route.has(element);
    const labels = tag === "label" && isLabelOfControl(element);
    const implies = !visitor.verbatim && !labels && (!around.claimed || invitesClicks(element));
    const role = markupRole ?? (implies ? impliedRole(element, tag, style) : undefined);
    const frames = isFrame(element, tag);
    if ((role || frames || tag === "img") && style.visibility !== "visible") {
      visitor.concealed?.(element);
      return (
        !(role && standsBehindItsLooks(element)) || visitor.control({ element, role, name: nameOf(element, role) })
      );
    }
    if (frames) return visitor.frame(element);
    if (role) {
      const whole = isWhole(element, role);
      const name = whole || role !== "clickable" ? nameOf(element, role) : "";
      if (!resumed && !visitor.control({ element, role, name })) return false;
      if (whole && !showsMoreThanName(element, role, name)) return true;
      const named = !whole && isLabelledByContent(role) && !hasAriaName(element) && name.length <= MAX_NAME_AS_CONTENT;
      return this.#children(box, { ...around, muted: named, claimed: true });
    }
    const stated = element.getAttribute("role");
    const gauge = around.muted || resumed ? undefined : gaugeOf(element, tag, stated);
    if (gauge && style.visibility === "visible" && visitor.gauge?.(element, gauge) === false) return false;
    if (gauge && !stated) return true;
    if (tag === "img" || tag === "svg" || stated === "img") {
      const name = around.muted || resumed ? "" : nameOf(element, "img");
      if (name && !visitor.image(element, name)) return false;
    }
    if (labels && !visitor.verbatim)
      return this.#children(box, { ...around, muted: around.muted || namesListedControl(element), claimed: true });
    const scroller = !resumed && !visitor.verbatim && visitor.scroller && scrolls(element, style, display);
    if (scroller && !visitor.scroller?.(element)) return false;
    return this.#children(box, around);
  }

  #children({ element, tag, style }: Rendered, around: Surroundings): boolean {
    const shadow = shadowOf(element);
    if (shadow) watchRoot(shadow);
    else suspect(element, tag);
    const shut = tag === "details" && !element.hasAttribute("open");
    if (element.hasAttributes() && style.contentVisibility === "hidden") return true;
    if (tag === "video" || tag === "audio" || tag === "canvas") return true;
    let legible: boolean | undefined;
    let preformatted: boolean | undefined;
    return eachChild(
      element,
      (child) => {
        if (child === this.#end) return false;
        if (isElement(child)) {
          // The end may lie in something that is not entered, such as a link.
          if (!shut || child.localName === "summary")
            return this.#element(child, around) && !this.#aroundEnd.has(child);
          this.#visitor.concealed?.(child);
        } else if (!around.muted && !shut && isText(child)) {
          const { data } = child;
          const breaks = data.includes("\n");
          if (!/\S/.test(data)) return this.#visitor.text(child, breaks && (tag === "pre" || tag === "code"));
          legible ??= !isIllegible(element, style);
          preformatted ??= breaks ? isPreformatted(style) : undefined;
          if (legible)
            return this.#visitor.text(
              child,
              preformatted ?? false,
              around.struck || isStruckPrice(data, element, style),
            );
          this.#visitor.concealed?.(element);
        }
        return true;
      },
      this.#route.get(element),
    );
  }
}
