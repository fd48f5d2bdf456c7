import type { finder } from "@medv/finder";
import { clip } from "../../primitives/text.ts";
import type { NodeFacts } from "../../protocol/reading.ts";
import { matchesOf } from "../dom/refs.ts";
import { statesOf } from "../dom/states.ts";
import { defuse, describe, MAX_NAME, MAX_VALUE, shownValue } from "./marks.ts";

type Finder = typeof finder;

/** A short selector costs searches of the whole document. Once this time is spent, the rest get a plain path. */
const SEARCH_MS = 500;
const SEARCH_MS_EACH = 25;

export function describeNodes(refs: number[], find: Finder): NodeFacts[] {
  const until = performance.now() + SEARCH_MS;
  return refs.flatMap((ref) =>
    matchesOf({ ref }).map((element): NodeFacts => {
      const { role, name } = describe(element);
      const path = selectorPath(element, performance.now() < until ? find : undefined);
      const { x, y, width, height } = element.getBoundingClientRect();
      const shown = shownValue(element, role);
      return {
        ref,
        role,
        name: defuse(clip(name, MAX_NAME)),
        states: [...statesOf(element), ...(shown && "state" in shown ? [shown.state] : [])],
        value: shown && "value" in shown ? defuse(clip(shown.value, MAX_VALUE)) : undefined,
        box: { x: Math.round(x), y: Math.round(y), width: Math.round(width), height: Math.round(height) },
        shadow_path: path.slice(0, -1),
        locators: { css: path.at(-1) ?? "", test_id: element.getAttribute("data-testid")?.slice(0, MAX_NAME) },
      };
    }),
  );
}

/** A selector for each shadow host above an element, and last its own. */
export function selectorPath(element: Element, find: Finder | undefined): string[] {
  const root = element.getRootNode();
  if (root instanceof ShadowRoot) return [...selectorPath(root.host, find), `:host > ${plainPath(element)}`];
  try {
    const attr = (name: string, value: string): boolean =>
      /^(?:name|type|role|href|aria-label|data-testid)$/.test(name) && /^[\w ./#-]{1,60}$/.test(value);
    return [find?.(element, { attr, timeoutMs: SEARCH_MS_EACH }) ?? plainPath(element)];
  } catch {
    return [plainPath(element)];
  }
}

function plainPath(element: Element): string {
  let place = 1;
  for (let other = element.previousElementSibling; other; other = other.previousElementSibling) place++;
  const step = `${CSS.escape(element.localName)}:nth-child(${place})`;
  return element.parentElement ? `${plainPath(element.parentElement)} > ${step}` : step;
}
