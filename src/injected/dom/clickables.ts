import type { Dom } from "./dom.ts";
import { isElement, isText, parentOf, traverse } from "./flat-tree.ts";
import { isBoundLabel } from "./labels.ts";
import { controlRole, invitesClicks, isCellRole } from "./roles.ts";
import { isNeverRendered } from "./visibility.ts";

/** Finds the elements that take input although their markup gives them no control's role. */

const INPUT_CURSOR = /(?:^|, )(?:pointer|grab|move|all-scroll|crosshair|cell|zoom-in|zoom-out|[a-z]+-resize)$/;
const INLINE_HANDLERS = "[onmousedown],[onmouseup],[onpointerdown],[ondblclick],[oncontextmenu]";
const STATEFUL = "[aria-haspopup]:not([aria-haspopup=false]),[aria-expanded],[aria-pressed],[aria-selected]";
const MARKUP_SIGNS = `[tabindex],${INLINE_HANDLERS},${STATEFUL}`;
/** These take the focus, or listen, for the sake of what they hold. */
const PANES =
  "pre,code,table,main,dialog,ul,ol,[role=tabpanel],[role=region],[role=dialog],[role=alertdialog],[role=document],[role=grid],[role=tree],[role=tablist],[role=toolbar]";
const ITEMS = "li,tr,[role=row],[role=listitem]";

/** How far above the items of a list their shared listener is looked for. */
const MAX_DELEGATION_DEPTH = 3;
/** An element with more than this inside it is a part of the page, and is not searched for what it wraps. */
const MAX_SEARCHED = 60;
const MIN_ITEM_HEIGHT = 12;
const MAX_FOCUSABLE_TEXT = 150;

/** Why an element seems to take input. `declared` signs are meant for a person; the others may serve what it holds. */
type Sign = "declared" | "listener" | "focusable" | "item";

/** What the walk knows of an element's place. */
export interface Placement {
  tag: string;
  cursor: string;
  /** A cursor is inherited, and says something only where it begins. */
  parentCursor: string;
}

export interface ImpliedControl {
  role: string;
  /** Other controls lie inside it. */
  holdsControls: boolean;
}

export function impliedControl(dom: Dom, element: Element, placement: Placement): ImpliedControl | undefined {
  const { tag } = placement;
  if (tag === "canvas") return { role: tag, holdsControls: false };
  if ((tag === "video" || tag === "audio") && element.hasAttribute("controls"))
    return { role: tag, holdsControls: false };
  if (tag === "body" || tag === "html") return undefined;
  const sign = signOf(dom, element, placement);
  if (!sign) return undefined;
  const contents = contentsOf(dom, element, placement.cursor);
  const holdsControls = contents.controls.length > 0 || contents.isLarge;
  if (holdsControls && !needsOwnRef(dom, element, sign, contents)) return undefined;
  const stated = element.getAttribute("role") ?? "";
  return { role: isCellRole(stated) ? stated : "clickable", holdsControls };
}

function signOf(dom: Dom, element: Element, placement: Placement): Sign | undefined {
  const sign = possibleSignOf(dom, element, placement);
  if (!sign || invitesClicks(element)) return sign;
  // A form that is being sent turns the pointer off for a moment, and its controls keep their refs.
  const isDecoration = !dom.impliedRoles.has(element) && getComputedStyle(element).pointerEvents === "none";
  return showsSomething(element, sign) && !isDecoration ? sign : undefined;
}

function possibleSignOf(dom: Dom, element: Element, { tag, cursor, parentCursor }: Placement): Sign | undefined {
  if ((cursor !== parentCursor && INPUT_CURSOR.test(cursor)) || invitesClicks(element)) return "declared";
  const marked = element.hasAttributes() && element.matches(MARKUP_SIGNS);
  if (marked && element.matches(STATEFUL)) return "declared";
  if (dom.listeners.kindOf(element) || (marked && element.matches(INLINE_HANDLERS)))
    return tag === "label" || element.matches(PANES) ? undefined : "listener";
  if (marked && isFocusableControl(element)) return "focusable";
  return dom.listeners.any && cursor !== "text" && delegateOf(dom, element) ? "item" : undefined;
}

/** Pages are full of empty layers, spacers and boxes that keep the focus in a dialog. */
function showsSomething(element: Element, sign: Sign): boolean {
  if (element.shadowRoot || /\S/.test(element.textContent)) return true;
  const { width, height } = element.getBoundingClientRect();
  if (element instanceof SVGElement) return width > 0 || height > 0;
  if (sign === "declared" && element.firstElementChild) return true;
  if (width <= 1 || height <= 1) return false;
  // The separators of a menu are items too.
  if (height < MIN_ITEM_HEIGHT && (sign === "item" || (sign === "focusable" && element.matches(ITEMS)))) return false;
  if (sign !== "item" || element.querySelector("img,svg")) return true;
  const { backgroundColor, backgroundImage, borderBottomWidth } = getComputedStyle(element);
  return backgroundColor !== "rgba(0, 0, 0, 0)" || backgroundImage !== "none" || borderBottomWidth !== "0px";
}

function isFocusableControl(element: Element): boolean {
  // A grid keeps all but one of its cells out of the tab order.
  if (isCellRole(element.getAttribute("role"))) return true;
  if (!(Number(element.getAttribute("tabindex")) >= 0) || element.matches(PANES)) return false;
  return element.textContent.length <= MAX_FOCUSABLE_TEXT;
}

/** For one of several like items, the element around them that listens for them all. */
function delegateOf(dom: Dom, element: Element): Element | undefined {
  let around = element.parentElement;
  for (let depth = 1; around && depth <= MAX_DELEGATION_DEPTH; depth++, around = around.parentElement) {
    if (!dom.listeners.kindOf(around)) continue;
    if (element.matches(ITEMS)) return element.closest("thead") ? undefined : around;
    // The parts of a row or an item are not items themselves.
    return depth < MAX_DELEGATION_DEPTH && isOneOfMany(element) && !element.parentElement?.matches(ITEMS)
      ? around
      : undefined;
  }
  return undefined;
}

/** Whether an element is one of three or more boxes or shapes of one kind. */
function isOneOfMany(element: Element): boolean {
  const isLike = (other: Element | null | undefined): boolean =>
    other?.localName === element.localName && other.classList[0] === element.classList[0];
  const { previousElementSibling: before, nextElementSibling: after } = element;
  const neighbours = [before, after, before?.previousElementSibling, after?.nextElementSibling].filter(isLike);
  if (neighbours.length < 2 || element.matches("p,br,hr,col,tbody,line,text,tspan")) return false;
  return element instanceof SVGElement || getComputedStyle(element).display !== "inline";
}

interface Contents {
  /** The outermost controls on show inside an element. */
  controls: Element[];
  /** It shows text outside those. */
  hasOwnText: boolean;
  isLarge: boolean;
}

export function contentsOf(dom: Dom, root: Element, rootCursor: string): Contents {
  const contents: Contents = { controls: [], hasOwnText: false, isLarge: false };
  const cursors = [rootCursor];
  let searched = 0;
  const visit = (node: Node): "enter" | "skip" | "stop" => {
    if (isText(node)) contents.hasOwnText ||= /\S/.test(node.data);
    if (!isElement(node) || isNeverRendered(node)) return "skip";
    if (++searched > MAX_SEARCHED) return "stop";
    const { display, cursor } = getComputedStyle(node);
    if (display === "none" || node.matches("input[aria-hidden=true]")) return "skip";
    const placement = { tag: node.localName, cursor, parentCursor: cursors.at(-1) ?? cursor };
    if (controlRole(node) || isBoundLabel(node) || node.localName === "canvas" || signOf(dom, node, placement)) {
      contents.controls.push(node);
      return "skip";
    }
    cursors.push(cursor);
    return "enter";
  };
  contents.isLarge = !traverse(root, visit, () => cursors.pop());
  return contents;
}

/** Whether an element that holds controls is a target in its own right, rather than a wrapper or a listener for them. */
function needsOwnRef(dom: Dom, element: Element, sign: Sign, { controls, hasOwnText, isLarge }: Contents): boolean {
  const [only] = controls.length === 1 && !hasOwnText && !isLarge ? controls : [];
  if (only) return isTrackOf(element, only) || element.getAttribute("draggable") === "true";
  if (controls.some((control) => isCellRole(control.getAttribute("role")))) return element.ariaSelected === "true";
  if (sign === "declared") return hasOwnText || isLarge || !isPlainWrapper(element);
  if (sign === "focusable") return false;
  if (sign === "item") {
    // A list that listens for clicks does so for its buttons. One that listens for presses is sorted or selected from.
    const delegate = delegateOf(dom, element);
    return delegate !== undefined && !(element instanceof SVGElement) && dom.listeners.kindOf(delegate) === "press";
  }
  if (isLarge || controls.some((control) => delegateOf(dom, control) === element)) return false;
  const isDrawing = element instanceof SVGSVGElement && dom.listeners.kindOf(element) === "press";
  return isDrawing || element.matches(ITEMS) || (hasOwnText && isOneOfMany(element));
}

/** A group of buttons often has their cursor, and does nothing by itself. */
function isPlainWrapper(element: Element): boolean {
  const saysMore = invitesClicks(element) || element.matches(`${STATEFUL},${ITEMS},[aria-label]`);
  return !saysMore && getComputedStyle(element).cursor === "pointer";
}

/** Whether the one control in an element is a handle that moves along it, as in a slider. */
function isTrackOf(element: Element, handle: Element): boolean {
  if (/\S/.test(handle.textContent) || !handle.matches("[role=slider],[tabindex]:not([role],a,button,input)"))
    return false;
  const [outer, inner] = [element.getBoundingClientRect(), handle.getBoundingClientRect()];
  return outer.width > inner.width * 3 || outer.height > inner.height * 3;
}

/** The cursor that an element inherits. */
export function cursorAround(element: Node): string {
  const parent = parentOf(element);
  return parent ? getComputedStyle(parent).cursor : "auto";
}
