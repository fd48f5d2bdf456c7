import { PillionError } from "../../protocol/errors.ts";
import type { QuietRequest } from "../../protocol/kernel.ts";
import { allRoots, closest, contains } from "../dom/flat-tree.ts";
import { onMutations, watchRoot } from "../dom/mutations.ts";
import { matchesOf, resolve } from "../dom/refs.ts";

/** Starts telling `heard` how many things have just happened, and returns the function that stops. */
type Source = (heard: (count: number) => void) => () => void;

/** True once `quietMs` have passed with no more than `threshold` events in them; false after `ms`. */
function quiet(source: Source, { quietMs, threshold = 0, ms }: QuietRequest): Promise<boolean> {
  return new Promise((done) => {
    const end = (reached: boolean): void => {
      stop();
      clearTimeout(calm);
      clearTimeout(limit);
      done(reached);
    };
    let latest: number[] = [];
    const stop = source((count) => {
      const now = performance.now();
      latest = [...latest, ...Array<number>(Math.min(count, threshold + 1)).fill(now)].slice(-threshold - 1);
      const [oldest] = latest;
      if (count === 0 || oldest === undefined || latest.length <= threshold) return;
      clearTimeout(calm);
      calm = setTimeout(end, oldest + quietMs - now, true);
    });
    let calm = setTimeout(end, quietMs, true);
    const limit = setTimeout(end, ms, false);
  });
}

function mutations({ root, ignoreSelectors = [], ignoreAttributes = [] }: QuietRequest): Source {
  let scope = root && resolve(root);
  for (const selector of ignoreSelectors) requireSelector(selector);
  for (const each of allRoots()) watchRoot(each);
  const isIgnored = (node: Node): boolean =>
    ignoreSelectors.length > 0 && closest(node, (each) => ignoreSelectors.some((it) => each.matches(it))) !== null;
  const counts = ({ target, attributeName, addedNodes, removedNodes }: MutationRecord): boolean => {
    const node = target instanceof ShadowRoot ? target.host : target;
    if ((scope && !contains(scope, node)) || isIgnored(node)) return false;
    if (attributeName) return !ignoreAttributes.includes(attributeName) && !ignoreAttributes.includes("*");
    const moved = [...addedNodes, ...removedNodes];
    return moved.length === 0 || !moved.every(isIgnored);
  };
  return (heard) =>
    onMutations((records) => {
      // A root that is rendered anew is not a quiet one.
      const replacement = root && !scope?.isConnected ? matchesOf(root)[0] : undefined;
      scope = replacement ?? scope;
      heard(replacement ? Number.POSITIVE_INFINITY : records.filter(counts).length);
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

const resources: Source = (heard) => {
  const observer = new PerformanceObserver((list) => heard(list.getEntries().length));
  observer.observe({ type: "resource" });
  return () => observer.disconnect();
};

export function awaitQuiet(request: QuietRequest): Promise<boolean> {
  return quiet(request.of === "dom" ? mutations(request) : resources, request);
}
