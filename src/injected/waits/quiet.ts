import { PillionError } from "../../protocol/errors.ts";
import type { QuietRequest } from "../../protocol/kernel.ts";
import type { Dom } from "../dom/dom.ts";
import { allRoots, closest, contains } from "../dom/flat-tree.ts";

/** Calls `listener` with the number of events each time some happen. Returns the function that unsubscribes. */
type Source = (listener: (count: number) => void) => () => void;

/** True once `quietMs` have passed with no more than `threshold` events in them; false after `ms`. */
function quiet(source: Source, { quietMs, threshold = 0, ms }: QuietRequest): Promise<boolean> {
  return new Promise((done) => {
    const end = (reached: boolean): void => {
      stop();
      clearTimeout(quietTimer);
      clearTimeout(deadlineTimer);
      done(reached);
    };
    let latest: number[] = [];
    const stop = source((count) => {
      const now = performance.now();
      latest = [...latest, ...Array<number>(Math.min(count, threshold + 1)).fill(now)].slice(-threshold - 1);
      const [oldest] = latest;
      if (count === 0 || oldest === undefined || latest.length <= threshold) return;
      clearTimeout(quietTimer);
      quietTimer = setTimeout(end, oldest + quietMs - now, true);
    });
    let quietTimer = setTimeout(end, quietMs, true);
    const deadlineTimer = setTimeout(end, ms, false);
  });
}

function mutations(dom: Dom, { root, ignoreSelectors = [], ignoreAttributes = [] }: QuietRequest): Source {
  let scope = root && dom.refs.resolve(root);
  for (const selector of ignoreSelectors) requireSelector(selector);
  for (const each of allRoots()) dom.mutations.watch(each);
  const isIgnored = (node: Node): boolean =>
    ignoreSelectors.length > 0 && closest(node, (each) => ignoreSelectors.some((it) => each.matches(it))) !== null;
  const counts = ({ target, attributeName, addedNodes, removedNodes }: MutationRecord): boolean => {
    const node = target instanceof ShadowRoot ? target.host : target;
    if ((scope && !contains(scope, node)) || isIgnored(node)) return false;
    if (attributeName) return !ignoreAttributes.includes(attributeName) && !ignoreAttributes.includes("*");
    const moved = [...addedNodes, ...removedNodes];
    return moved.length === 0 || !moved.every(isIgnored);
  };
  return (listener) =>
    dom.mutations.subscribe((records) => {
      // A root that is rendered anew is not a quiet one.
      const replacement = root && !scope?.isConnected ? dom.refs.matchesOf(root)[0] : undefined;
      scope = replacement ?? scope;
      listener(replacement ? Number.POSITIVE_INFINITY : records.filter(counts).length);
    });
}

function requireSelector(selector: string): void {
  try {
    document.createDocumentFragment().querySelector(selector);
  } catch {
    throw new PillionError("INVALID_ARGUMENT", "One of ignore_selectors is not a valid CSS selector.", {
      reason: "ignore_selectors",
      selector,
    });
  }
}

const resources: Source = (listener) => {
  const observer = new PerformanceObserver((list) => listener(list.getEntries().length));
  observer.observe({ type: "resource" });
  return () => observer.disconnect();
};

export function awaitQuiet(dom: Dom, request: QuietRequest): Promise<boolean> {
  return quiet(request.of === "dom" ? mutations(dom, request) : resources, request);
}
