import { isEditingHost } from "./roles.ts";

/**
 * The tree as it is rendered: shadow roots in place of their hosts' children, and slots filled. A page can nest elements
 * deeper than the call stack goes, so nothing in the kernel recurses over the tree. Use `traverse` or `Children`.
 */

/** Set on the elements that Pillion adds. Only this world sees it, so a page cannot pass its own off as Pillion's. */
const OWN = Symbol("pillion");

/** On the paths that every node takes, these are several times faster than `instanceof`. */
export function isElement(node: Node): node is Element {
  return node.nodeType === 1;
}

export function isText(node: Node): node is Text {
  return node.nodeType === 3;
}

/** Marks a node as Pillion's own, so that no read or check takes it for the page's. */
export function markOwn(node: Node): void {
  Reflect.set(node, OWN, true);
}

export function isOwn(node: Node): boolean {
  return OWN in node;
}

export function parentOf(node: Node): Element | null {
  const parent = node.parentElement;
  if (!parent) return node.parentNode instanceof ShadowRoot ? node.parentNode.host : null;
  const root = parent.shadowRoot;
  return (root && slotOf(node, root)) ?? parent;
}

function slotOf(node: Node, root: ShadowRoot): HTMLSlotElement | undefined {
  if (!(node instanceof Element || node instanceof Text)) return undefined;
  // `assignedSlot` does not look into a closed root.
  const slots = root.mode === "closed" ? root.querySelectorAll("slot") : [];
  return node.assignedSlot ?? [...slots].find((slot) => slot.assignedNodes().includes(node));
}

/** Steps through the rendered children of an element, from `first` on if that is given. */
export class Children {
  readonly parent: Element;
  /** For a filled slot, the nodes that are still to come, last first. */
  readonly #assigned: Node[] | undefined;
  #next: Node | null = null;

  constructor(parent: Element, first?: Node, tag: string = parent.localName) {
    this.parent = parent;
    const assigned = tag === "slot" && parent instanceof HTMLSlotElement ? parent.assignedNodes() : undefined;
    if (assigned?.length) this.#assigned = assigned.slice(first ? Math.max(0, assigned.indexOf(first)) : 0).reverse();
    else this.#next = first ?? (parent.shadowRoot ?? parent).firstChild;
  }

  next(): Node | null {
    if (this.#assigned) return this.#assigned.pop() ?? null;
    const child = this.#next;
    if (child) this.#next = child.nextSibling;
    return child;
  }
}

/**
 * Visits what lies below `root`, in order. `visit` says whether to go into an element, and `leave` is called on the way
 * out of each one entered. Returns false if `visit` stopped it.
 */
export function traverse(
  root: Element,
  visit: (node: Node) => "enter" | "skip" | "stop",
  leave?: (element: Element) => void,
): boolean {
  const path: Children[] = [];
  for (let children: Children | undefined = new Children(root); children; ) {
    const child: Node | null = children.next();
    if (!child) {
      if (path.length > 0) leave?.(children.parent);
      children = path.pop();
      continue;
    }
    const step = visit(child);
    if (step === "stop") return false;
    if (step === "enter" && isElement(child)) {
      path.push(children);
      children = new Children(child);
    }
  }
  return true;
}

export function closest(node: Node | null, matches: (element: Element) => boolean): Element | null {
  let element = node && (isElement(node) ? node : parentOf(node));
  while (element && !matches(element)) element = parentOf(element);
  return element;
}

export function contains(ancestor: Node, node: Node | null): boolean {
  // Within one tree, slots change nothing about what holds what.
  if (node?.getRootNode() === ancestor.getRootNode()) return ancestor.contains(node);
  return closest(node, (element) => element === ancestor) !== null;
}

export function focusedElement(): Element | null {
  let focused = document.activeElement;
  for (let inner = focused; inner; inner = inner.shadowRoot?.activeElement ?? null) focused = inner;
  return focused;
}

/** The element that a click at this point goes to. */
export function elementAt(x: number, y: number): Element | null {
  let hit = document.elementFromPoint(x, y);
  for (let root = hit?.shadowRoot; root; root = hit?.shadowRoot) {
    const host: Element = root.host;
    // Slotted text answers with its host, so look past the host for what holds the slot.
    const inner = root.elementsFromPoint(x, y).find((element) => element !== host);
    if (!inner || !contains(host, inner)) break;
    hit = inner;
  }
  return hit;
}

/** Whether an element has the focus, holds what has it, or lies in the editor that has it. */
export function hasFocus(element: Element): boolean {
  const focused = focusedElement();
  return contains(element, focused) || (focused !== null && isEditingHost(focused) && contains(focused, element));
}

export interface RootSearch {
  /** Called for each element that has no shadow root. */
  onPlainElement?: ((element: Element) => void) | undefined;
  /** The search gives up after this many elements. */
  maxElements?: number;
}

/** The document and every shadow root in it that the kernel can reach. */
export function allRoots({ onPlainElement, maxElements = Infinity }: RootSearch = {}): (Document | ShadowRoot)[] {
  const roots: (Document | ShadowRoot)[] = [document];
  let left = maxElements;
  // The loop also reaches the roots that it adds.
  for (const root of roots) {
    const walker = document.createTreeWalker(root, NodeFilter.SHOW_ELEMENT);
    for (let node = walker.nextNode(); node && left-- > 0; node = walker.nextNode()) {
      if (!isElement(node)) continue;
      const { shadowRoot } = node;
      if (shadowRoot) roots.push(shadowRoot);
      else if (onPlainElement && !isOwn(node)) onPlainElement(node);
    }
  }
  return roots;
}

/** Takes no longer than counting to `count`, however large the page is. It does not look into shadow roots. */
export function hasMoreElementsThan(count: number): boolean {
  return document.getElementsByTagName("*").item(count) !== null;
}
