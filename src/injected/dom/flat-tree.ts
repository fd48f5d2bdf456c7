import { expectRepeat } from "./closed-roots.ts";

/** The tree as it is rendered: shadow roots in place of their hosts' children, slots filled. */

const closedRoots = new WeakMap<Element, ShadowRoot>();
const ownNodes = new WeakSet<Node>();

/** On the paths that every node takes, these are several times faster than `instanceof`. */
export function isElement(node: Node): node is Element {
  return node.nodeType === 1;
}

export function isText(node: Node): node is Text {
  return node.nodeType === 3;
}

/** A closed root can only be handed in from outside, through the debugger. */
export function revealRoot(root: ShadowRoot): void {
  closedRoots.set(root.host, root);
  expectRepeat();
}

export function shadowOf(element: Element): ShadowRoot | undefined {
  return element.shadowRoot ?? closedRoots.get(element);
}

/** Marks a node as Pillion's own, so that no read or check takes it for the page's. */
export function markOwn(node: Node): void {
  ownNodes.add(node);
}

export function isOwn(node: Node): boolean {
  return ownNodes.has(node);
}

export function parentOf(node: Node): Element | null {
  const parent = node.parentElement;
  if (!parent) return node.parentNode instanceof ShadowRoot ? node.parentNode.host : null;
  return (shadowOf(parent) && slotOf(node, parent)) ?? parent;
}

function slotOf(node: Node, host: Element): HTMLSlotElement | undefined {
  if (!(node instanceof Element || node instanceof Text)) return undefined;
  const slots = closedRoots.get(host)?.querySelectorAll("slot") ?? [];
  return node.assignedSlot ?? [...slots].find((slot) => slot.assignedNodes().includes(node));
}

/** Calls `visit` for each rendered child, from `first` on if given, until it returns false. */
export function eachChild(element: Element, visit: (child: Node) => boolean, first?: Node): boolean {
  const assigned =
    element.localName === "slot" && element instanceof HTMLSlotElement ? element.assignedNodes() : undefined;
  if (assigned?.length) return assigned.slice(first ? Math.max(0, assigned.indexOf(first)) : 0).every(visit);
  for (let child = first ?? (shadowOf(element) ?? element).firstChild; child; child = child.nextSibling) {
    if (!visit(child)) return false;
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
  for (let inner = focused; inner; inner = shadowOf(inner)?.activeElement ?? null) focused = inner;
  return focused;
}

/** The element that a click at this point goes to. */
export function elementAt(x: number, y: number): Element | null {
  let hit = document.elementFromPoint(x, y);
  for (let root = hit && shadowOf(hit); root; root = hit && shadowOf(hit)) {
    const host: Element = root.host;
    // Slotted text answers with its host, so look past the host for what holds the slot.
    const inner = root.elementsFromPoint(x, y).find((element) => element !== host);
    if (!inner || !contains(host, inner)) break;
    hit = inner;
  }
  return hit;
}

/** The document and every shadow root in it that the kernel can reach. `passed` hears of each element without one. */
export function allRoots(
  root: Document | ShadowRoot = document,
  passed?: (element: Element) => void,
): (Document | ShadowRoot)[] {
  const roots = [root];
  const walker = document.createTreeWalker(root, NodeFilter.SHOW_ELEMENT);
  for (let node = walker.nextNode(); node; node = walker.nextNode()) {
    if (!isElement(node)) continue;
    const shadow = shadowOf(node);
    if (shadow) roots.push(...allRoots(shadow, passed));
    else if (passed && !isOwn(node)) passed(node);
  }
  return roots;
}
