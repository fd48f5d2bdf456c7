import { closest } from "./flat-tree.ts";
import { onMutations } from "./mutations.ts";

/** What changes this soon after input or scrolling did not change by itself. */
const CAUSED_WITHIN_MS = 300;
const MAX_LISTED = 200;

const selfChanges = new WeakMap<Node, number>();
const volatile = new Set<Element>();
let lastCause = Number.NEGATIVE_INFINITY;

export function noteCause(): void {
  lastCause = performance.now();
}

onMutations((records) => {
  if (performance.now() - lastCause < CAUSED_WITHIN_MS || document.readyState === "loading") return;
  for (const owner of new Set(records.map(rewrittenElement))) {
    if (!owner) continue;
    const count = (selfChanges.get(owner) ?? 0) + 1;
    selfChanges.set(owner, count);
    if (count >= 2 && volatile.size < MAX_LISTED) volatile.add(owner);
  }
});

function rewrittenElement({ type, target, attributeName }: MutationRecord): Element | null {
  if (type === "characterData") return target.parentElement;
  if (type === "attributes" && attributeName !== "value" && !attributeName?.startsWith("aria-value")) return null;
  // Were the body volatile, waiving it would waive the whole page.
  const whole = target === document.body || target === document.documentElement;
  return target instanceof Element && !whole ? target : null;
}

/** Whether a node lies in one that was seen to change by itself twice or more. */
export function isVolatile(node: Node): boolean {
  return volatile.size > 0 && closest(node, (element) => volatile.has(element)) !== null;
}

export function volatileElements(): Element[] {
  for (const element of volatile) if (!element.isConnected) volatile.delete(element);
  return [...volatile];
}

const CLOCK = /\b\d{1,2}:\d\d:\d\d(?:[.,]\d+)?|\b\d+ ?(?:s|secs?|seconds?|m|mins?|minutes?) ago\b/g;

/** A time of day with seconds, or an age, is known to tick before it has been seen to. */
export function withoutClocks(text: string): string {
  return text.replace(CLOCK, "⏱");
}
