import { isElement, isNode } from "./kinds.ts";

/** Reads that the engine's side-effect check refuses, made of reads that it allows. */

function rootOf(node: Node): Node {
  let root = node;
  while (root.parentNode) root = root.parentNode;
  return root;
}

function closest(element: Element, selector: string): Element | null {
  const root = rootOf(element) as ParentNode;
  const matching = new Set(Array.from(root.querySelectorAll(selector)));
  let each: Element | null = element;
  while (each && !matching.has(each)) each = each.parentElement;
  return each;
}

function byId(root: ParentNode, id: string): Element | null {
  const escaped = id.replace(/["\\]/g, "\\$&").replace(/\n/g, "\\a ");
  return id ? root.querySelector(`[id="${escaped}"]`) : null;
}

function item(storage: Storage, key: string): string | null {
  const value: unknown = storage[key];
  return typeof value === "string" ? value : null;
}

/** A custom property has no getter, and is left to the engine to refuse. */
function property(style: CSSStyleDeclaration, name: string): unknown {
  return name in style ? style[name as keyof CSSStyleDeclaration] : style.getPropertyValue(name);
}

/** Anything else with a method of such a name is left as it is. */
export function withPolyfills(receiver: unknown): unknown {
  if (receiver instanceof Storage) return { getItem: (key: unknown) => item(receiver, `${key}`) };
  if (receiver instanceof CSSStyleDeclaration) return { getPropertyValue: (name: string) => property(receiver, name) };
  if (!isElement(receiver))
    return isNode(receiver) ? { getElementById: (id: unknown) => byId(receiver as ParentNode, `${id}`) } : receiver;
  return {
    closest: (selector: string) => closest(receiver, selector),
    matches: (selector: string) => closest(receiver, selector) === receiver,
  };
}
