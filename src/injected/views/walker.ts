import { cursorAround, type ImpliedControl, impliedControl, type Placement } from "../dom/clickables.ts";
import type { Dom } from "../dom/dom.ts";
import { drawingAround, drawingOf, holdsCode, numbersLines } from "../dom/editors.ts";
import { Children, isElement, isText, parentOf } from "../dom/flat-tree.ts";
import { areasOf } from "../dom/image-maps.ts";
import { isBoundLabel } from "../dom/labels.ts";
import { type Described, describe, hasAriaName, nameOf } from "../dom/names.ts";
import { controlRole, invitesClicks, isField, isFrame, isLabelledByContent } from "../dom/roles.ts";
import { ColorCache, hidesContent, isIllegible, isNeverRendered, isRendered } from "../dom/visibility.ts";
import {
  editorInputIn,
  gaugeOf,
  hasShortText,
  isBar,
  isHiddenRealInput,
  isLeafControl,
  isPreformatted,
  MAX_NAME_AS_CONTENT,
  namesListedControl,
  onlyWrapsControl,
  type Structure,
  scrolls,
  showsMoreThanName,
  skipLinkIn,
  structureOf,
} from "./classify.ts";
import { Columns } from "./columns.ts";
import { GeneratedText, ListNumbers } from "./generated.ts";
import { isStruckPrice, STRUCK_TAGS } from "./typography.ts";

/** Receives what a person could see, in reading order. Returning false ends the walk. */
export interface Visitor {
  /** Takes links and buttons as the text that they show. Only fields are then controls. */
  readonly verbatim?: boolean;
  text(node: Text, preformatted: boolean, struck?: boolean): boolean;
  control(described: Described): boolean;
  image(element: Element, name: string): boolean;
  gauge?(element: Element, reading: string): boolean;
  /** Text that a style sheet puts before or after an element. */
  generated?(element: Element, text: string): boolean;
  /** The number of the list item that has just been entered. */
  numbered?(number: number): void;
  /** A line of preformatted text that holds nothing. */
  blankLine?(): void;
  frame(element: Element): boolean;
  scroller?(element: Element): boolean;
  open?(element: Element): void;
  close?(element: Element): void;
  enter?(structure: Structure): void;
  leave?(structure: Structure): void;
  /** An element that is not shown now and might be later. */
  hidden?(element: Element): void;
  /** Lets a visitor pass over an element and all that it holds. */
  skips?(element: Element): boolean;
  /** Asked after each element passed over: whether to give up on the rest. */
  stopsAfterSkip?(): boolean;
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
  /** It is a part of a control, so its cursor and listeners are the control's. */
  inControl: boolean;
  struck?: boolean | undefined;
}

/** What has been read of an element. Each read of the DOM is slow, most of all in a new document, so none is repeated. */
interface Rendered {
  element: Element;
  tag: string;
  style: CSSStyleDeclaration;
  display: string;
}

/** An element that the walk has entered and not yet left. */
interface OpenElement extends Rendered {
  structure: Structure | undefined;
  /** How many empty cells follow it, if it is a merged cell. */
  cellsAfter: number;
  /** Undefined if nothing inside it is walked. */
  children: Children | undefined;
  around: Surroundings;
  /** It is a closed `details`, of which only the summary shows. */
  collapsed: boolean;
  /** Its cursor, where that has been read. */
  cursor: string | undefined;
  /** The text that is generated at its end. */
  after: string | undefined;
  legible: boolean | undefined;
  preformatted: boolean | undefined;
}

/** Spacing that reads differently where it is preserved. */
const SIGNIFICANT_SPACING = /^ |[\n\t]| {2}/;

/** Walks the rendered tree. Returns false if the visitor or the span's end stopped it. */
export function walk(dom: Dom, root: Node, visitor: Visitor, span: Span = {}): boolean {
  return new Walk(dom, root, visitor, span).run();
}

/** The role of a control whose value, rather than its text, is what a scan gives. */
function fieldRole(dom: Dom, element: Element, tag: string): string | undefined {
  if (isField(element)) return controlRole(element, tag);
  if (!element.hasAttributes()) return undefined;
  const mayBeEditor = element.hasAttribute("contenteditable") || element.role === "textbox";
  return dom.sensitive.has(element) || (mayBeEditor && holdsCode(element)) ? "textbox" : undefined;
}

/** A bar that is a row, an item or a heading is one line already. */
function asBar(element: Element, display: string, tag: string): Structure {
  const structure = structureOf(element, display, tag);
  return !structure || structure === "block" ? "bar" : structure;
}

/** Keeps its own stack of open elements, as a page can nest them deeper than the call stack goes. */
class Walk {
  readonly #dom: Dom;
  readonly #root: Node;
  readonly #visitor: Visitor;
  readonly #end: Node | undefined;
  /** For each ancestor of the start, the child that leads to it. */
  readonly #route = new Map<Node, Node>();
  readonly #ancestorsOfEnd = new Set<Node>();
  readonly #open: OpenElement[] = [];
  /** The drawn lines of the editors that have been passed, whose text has been given with their fields. */
  readonly #drawings = new Set<Element>();
  readonly #columns = new Columns();
  readonly #colors = new ColorCache();
  readonly #generated = new GeneratedText();
  readonly #numbers = new ListNumbers();

  constructor(dom: Dom, root: Node, visitor: Visitor, { start, end }: Span) {
    this.#dom = dom;
    this.#root = root;
    this.#visitor = visitor;
    this.#end = end;
    for (let node = start; node && node !== root; ) {
      const parent = parentOf(node) ?? undefined;
      if (parent) this.#route.set(parent, node);
      node = parent;
    }
    for (let node = end && parentOf(end); node; node = parentOf(node)) this.#ancestorsOfEnd.add(node);
  }

  run(): boolean {
    const root = this.#root;
    const parent = parentOf(root);
    const around = root instanceof Element ? root : parent;
    for (const part of around ? drawingAround(around) : []) {
      if (part.contains(root)) return true;
      this.#drawings.add(part);
    }
    const style = parent && getComputedStyle(parent);
    if (!(root instanceof Element)) {
      if (!(root instanceof Text) || !parent || !style || isIllegible(parent, style, this.#colors)) return true;
      return this.#visitor.text(root, isPreformatted(style));
    }
    let goOn = this.#enter(root, { muted: false, inControl: false });
    // Once the walk has been stopped, the loop only leaves the elements that are still open.
    for (let open = this.#open.at(-1); open; open = this.#open.at(-1)) {
      const child = goOn ? open.children?.next() : undefined;
      if (child) goOn = this.#visitChild(open, child);
      else {
        if (goOn && open.after) goOn = this.#visitor.generated?.(open.element, open.after) ?? true;
        this.#leave(open);
        goOn &&= open.element === root || !this.#ancestorsOfEnd.has(open.element);
      }
    }
    return goOn;
  }

  #visitChild(parent: OpenElement, child: Node): boolean {
    if (child === this.#end) return false;
    if (!isElement(child))
      return parent.around.muted || parent.collapsed || !isText(child) || this.#visitText(parent, child);
    if (parent.collapsed && child.localName !== "summary") {
      this.#visitor.hidden?.(child);
      return true;
    }
    // The end may lie in something that is not entered, such as a hidden element.
    return this.#enter(child, parent.around) && (this.#open.at(-1) !== parent || !this.#ancestorsOfEnd.has(child));
  }

  #visitText(parent: OpenElement, node: Text): boolean {
    const { element, style, around } = parent;
    const { data } = node;
    if (SIGNIFICANT_SPACING.test(data)) parent.preformatted ??= isPreformatted(style);
    // An editor that draws its own lines indents them with spaces that do not collapse.
    const preformatted = parent.preformatted || data.startsWith("\u00a0\u00a0");
    if (!/\S/.test(data)) return this.#visitor.text(node, preformatted);
    parent.legible ??= !isIllegible(element, style, this.#colors);
    if (parent.legible)
      return this.#visitor.text(node, preformatted, around.struck || isStruckPrice(data, element, style));
    this.#visitor.hidden?.(element);
    return true;
  }

  /** Opens an element, unless it is skipped or hidden. Returns whether the walk goes on. */
  #enter(element: Element, around: Surroundings): boolean {
    const visitor = this.#visitor;
    const tag = element.localName;
    // The areas of a map are visited with its image.
    if (isNeverRendered(element, tag) || (tag === "area" && element !== this.#root)) return true;
    if (visitor.skips?.(element)) return !visitor.stopsAfterSkip?.();
    const style = getComputedStyle(element);
    const { display } = style;
    // An element that its parent's shadow root gives no slot has no style at all.
    if (display === "" && element.parentElement) this.#dom.closedRoots.noteLikelyHost(element.parentElement);
    const role = visitor.verbatim ? fieldRole(this.#dom, element, tag) : controlRole(element, tag);
    if (this.#drawings.has(element) || (display === "flex" && numbersLines(element))) return true;
    if (role === "textbox") this.#skipDrawingOf(element);
    if (display === "none" || display === "" || hidesContent(element, style, display))
      return this.#visitHidden({ element, tag, style, display }, role);
    const structure = isBar(element, style, display, tag)
      ? asBar(element, display, tag)
      : structureOf(element, display, tag);
    const merged = structure === "cell" ? this.#columns.around(element) : undefined;
    if (merged) this.#emptyCells(merged.before);
    if (structure) visitor.enter?.(structure);
    const number = tag === "li" && visitor.numbered ? this.#numbers.of(element, style) : undefined;
    if (number !== undefined) visitor.numbered?.(number);
    if (tag === "br" && !element.previousSibling && !element.nextSibling && isPreformatted(style))
      visitor.blankLine?.();
    visitor.open?.(element);
    const open: OpenElement = {
      element,
      tag,
      style,
      display,
      structure,
      cellsAfter: merged?.after ?? 0,
      children: undefined,
      around: STRUCK_TAGS.has(tag) ? { ...around, struck: true } : around,
      collapsed: tag === "details" && !element.hasAttribute("open"),
      cursor: undefined,
      after: undefined,
      legible: undefined,
      preformatted: undefined,
    };
    this.#open.push(open);
    return this.#visitElement(open, role);
  }

  #leave({ element, structure, cellsAfter }: OpenElement): void {
    this.#open.pop();
    this.#visitor.close?.(element);
    if (structure) this.#visitor.leave?.(structure);
    this.#emptyCells(cellsAfter);
  }

  #emptyCells(count: number): void {
    for (let left = count; left > 0; left--) {
      this.#visitor.enter?.("cell");
      this.#visitor.leave?.("cell");
    }
  }

  #skipDrawingOf(field: Element): void {
    for (const part of drawingOf(field)) this.#drawings.add(part);
  }

  /** Some hidden elements are listed all the same: the real input behind a styled control or an editor, and a skip link. */
  #visitHidden({ element, style, display }: Rendered, role: string | undefined): boolean {
    const visitor = this.#visitor;
    const editor = display === "none" ? undefined : role === "textbox" ? element : editorInputIn(element);
    if (editor && drawingOf(editor).length > 0 && isRendered(editor)) {
      this.#skipDrawingOf(editor);
      return visitor.control(describe(this.#dom, editor));
    }
    if (role && !visitor.verbatim && isHiddenRealInput(this.#dom, element))
      return visitor.control(describe(this.#dom, element, role));
    if (display !== "none" && !visitor.verbatim) {
      const input = editorInputIn(element);
      const listed = input ? describe(this.#dom, input) : skipLinkIn(element, style);
      if (listed) return visitor.control(listed);
    }
    visitor.hidden?.(element);
    return true;
  }

  /** Reports the element itself to the visitor, and decides whether its children are walked. */
  #visitElement(open: OpenElement, markupRole: string | undefined): boolean {
    const { element, tag, style, display, around } = open;
    const dom = this.#dom;
    const visitor = this.#visitor;
    const resumed = this.#route.has(element);
    const labels = tag === "label" && isBoundLabel(element);
    const implies = !markupRole && !visitor.verbatim && !labels && (!around.inControl || invitesClicks(element));
    const implied = implies ? impliedControl(dom, element, this.#placementOf(open)) : undefined;
    const role = markupRole ?? implied?.role;
    const frames = isFrame(element, tag);
    if ((role || frames || tag === "img") && style.visibility !== "visible") {
      visitor.hidden?.(element);
      return !(role && isHiddenRealInput(dom, element)) || visitor.control(describe(dom, element, role));
    }
    if (frames) return visitor.frame(element);
    if (implied) return this.#visitImplied(open, implied) && this.#visitAreas(element, tag);
    if (role) return this.#visitControl(open, role);
    const stated = element.getAttribute("role");
    const gauge = around.muted || resumed ? undefined : gaugeOf(element, tag, stated);
    if (gauge && style.visibility === "visible" && visitor.gauge?.(element, gauge) === false) return false;
    if (gauge && !stated) return true;
    if (tag === "img" || tag === "svg" || stated === "img") {
      const name = around.muted || resumed ? "" : nameOf(dom, element, "img");
      if ((name && !visitor.image(element, name)) || !this.#visitAreas(element, tag)) return false;
    }
    if (labels && !visitor.verbatim) {
      const muted = around.muted || namesListedControl(dom, element);
      return this.#walkChildren(open, { ...around, muted, inControl: true });
    }
    const scroller = !resumed && !visitor.verbatim && visitor.scroller && scrolls(element, style, display);
    if (scroller && !visitor.scroller?.(element)) return false;
    // A menu inside a control is no part of its name.
    return this.#walkChildren(open, stated === "menu" ? { ...around, muted: false, inControl: false } : around);
  }

  #placementOf(open: OpenElement): Placement {
    const { element, tag, style } = open;
    open.cursor = style.cursor;
    return { tag, cursor: open.cursor, parentCursor: this.#open.at(-2)?.cursor ?? cursorAround(element) };
  }

  #visitControl(open: OpenElement, role: string): boolean {
    const { element, style, around } = open;
    const leaf = isLeafControl(element, role);
    if (!leaf && onlyWrapsControl(this.#dom, element, role, style.cursor))
      return this.#walkChildren(open, { ...around, inControl: true });
    const name = nameOf(this.#dom, element, role);
    if (!this.#route.has(element) && !this.#visitor.control({ element, role, name })) return false;
    if (leaf && !showsMoreThanName(element, role, name)) return true;
    const textIsName = isLabelledByContent(role) && !hasAriaName(element) && name.length <= MAX_NAME_AS_CONTENT;
    // The text of a combobox is its value.
    const muted = !leaf && (textIsName || role === "combobox");
    // The options of a list box may have no role of their own.
    return this.#walkChildren(open, { ...around, muted, inControl: role !== "listbox" });
  }

  #visitImplied(open: OpenElement, { role, holdsControls }: ImpliedControl): boolean {
    const { element, structure, around } = open;
    this.#dom.impliedRoles.set(element, role);
    // The text of a row, of code, or of a card with controls is printed after the mark and keeps its layout.
    const namedByText = !holdsControls && structure !== "row" && hasShortText(element) && !element.querySelector("pre");
    const name = namedByText || hasAriaName(element) ? nameOf(this.#dom, element, role) : "";
    if (!this.#route.has(element) && !this.#visitor.control({ element, role, name })) return false;
    const muted = namedByText && !showsMoreThanName(element, role, name);
    // What is hidden inside it, such as a menu, is passed so that its appearing can be told.
    return this.#walkChildren(open, { ...around, muted });
  }

  #visitAreas(image: Element, tag: string): boolean {
    if (tag !== "img" || this.#visitor.verbatim) return true;
    return areasOf(image).every((area) => this.#visitor.control(describe(this.#dom, area)));
  }

  /** Has `run` go through the element's children next, if it shows any. Returns whether the walk goes on. */
  #walkChildren(open: OpenElement, around: Surroundings): boolean {
    const { element, tag, style } = open;
    const { shadowRoot } = element;
    if (shadowRoot) this.#dom.mutations.watch(shadowRoot);
    else this.#dom.closedRoots.noteCandidate(element, tag);
    if (element.hasAttributes() && style.contentVisibility === "hidden") return true;
    if (tag === "video" || tag === "audio" || tag === "canvas") return true;
    open.around = around;
    open.children = new Children(element, this.#route.get(element), tag);
    const generated = around.muted || !this.#visitor.generated ? undefined : this.#generated.around(element, tag);
    open.after = generated?.after;
    return (
      !generated?.before || this.#route.has(element) || this.#visitor.generated?.(element, generated.before) !== false
    );
  }
}
