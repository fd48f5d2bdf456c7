import { PillionError } from "../../protocol/errors.ts";
import type { NodeTarget } from "../../protocol/kernel.ts";
import { isOwn } from "./flat-tree.ts";

export const MARKER = "data-pillion-node-id";

const numbers = new WeakMap<Element, number>();
const nodes = new Map<number, WeakRef<Element>>();
let issued = 0;
let sweepAt = 1_000;

export function refsIssued(): number {
  return issued;
}

export function knownRef(element: Element): number | undefined {
  return numbers.get(element);
}

export function refOf(element: Element): number {
  const known = numbers.get(element);
  if (known !== undefined) return known;
  if (nodes.size >= sweepAt) sweep();
  numbers.set(element, ++issued);
  nodes.set(issued, new WeakRef(element));
  return issued;
}

function sweep(): void {
  for (const [ref, node] of nodes) if (!node.deref()) nodes.delete(ref);
  sweepAt = Math.max(1_000, nodes.size * 2);
}

export function* nodesWithRefs(): Generator<[number, Element]> {
  for (const [ref, node] of nodes) {
    const element = node.deref();
    if (element) yield [ref, element];
  }
}

/** Every node that a target names now. */
export function matchesOf(target: NodeTarget): Element[] {
  if ("ref" in target) {
    const element = nodes.get(target.ref)?.deref();
    return element?.isConnected && element.ownerDocument === document ? [element] : [];
  }
  try {
    return [...document.querySelectorAll(target.selector)].filter((element) => !isOwn(element));
  } catch {
    throw new PillionError("INVALID_ARGUMENT", "The target is neither a ref such as @e3 nor a valid CSS selector.", {
      reason: "target",
      target: target.selector,
    });
  }
}

/** The one node that a target names. */
export function resolve(target: NodeTarget): Element {
  const [element, ...others] = matchesOf(target);
  if (!element) throw "ref" in target ? nodeGone() : noMatch(target.selector);
  if (others.length > 0) {
    throw new PillionError("TARGET_AMBIGUOUS", `The selector matches ${others.length + 1} nodes.`, {
      reason: "many_matches",
      ...target,
    });
  }
  return element;
}

export function nodeGone(): PillionError {
  return new PillionError("TARGET_MISSING", "The node of this ref has left the page.", { reason: "node_gone" });
}

function noMatch(selector: string): PillionError {
  return new PillionError(
    "TARGET_MISSING",
    "The selector matches nothing in the main document; frames and shadow roots are reached by ref.",
    { reason: "no_match", selector },
  );
}
