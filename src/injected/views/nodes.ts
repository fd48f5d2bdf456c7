import type { finder } from "@medv/finder";
import { clip } from "../../primitives/text.ts";
import type { NodeFacts } from "../../protocol/reading.ts";
import type { Dom } from "../dom/dom.ts";
import { describe } from "../dom/names.ts";
import { statesOf } from "../dom/states.ts";
import { escapePageText, MAX_NAME, MAX_VALUE, shownValue } from "./marks.ts";

export type Finder = typeof finder;

/** A short selector costs searches of the whole document. Once this time is spent, the rest get a plain path. */
const SEARCH_MS = 500;
const SEARCH_MS_EACH = 25;

export function describeNodes(dom: Dom, refs: number[], find: Finder | undefined): NodeFacts[] {
  const until = performance.now() + SEARCH_MS;
  return refs.flatMap((ref) =>
    dom.refs.matchesOf({ ref }).map((element): NodeFacts => {
      const { role, name } = describe(dom, element);
      const path = selectorPath(element, performance.now() < until ? find : undefined);
      const { x, y, width, height } = element.getBoundingClientRect();
      const shown = shownValue(dom, element, role);
      return {
        ref,
        role,
        name: escapePageText(clip(name, MAX_NAME)),
        states: [...statesOf(element), ...(shown && "state" in shown ? [shown.state] : [])],
        value: shown && "value" in shown ? escapePageText(clip(shown.value, MAX_VALUE)) : undefined,
        box: { x: Math.round(x), y: Math.round(y), width: Math.round(width), height: Math.round(height) },
        shadow_path: path.slice(0, -1),
        locators: { css: path.at(-1) ?? "", test_id: element.getAttribute("data-testid")?.slice(0, MAX_NAME) },
      };
    }),
  );
}

/** A selector for each shadow host above an element, and last its own. */
export function selectorPath(element: Element, find: Finder | undefined): string[] {
  const inShadow: string[] = [];
  let outermost = element;
  for (let root = element.getRootNode(); root instanceof ShadowRoot; root = outermost.getRootNode()) {
    inShadow.unshift(`:host > ${plainPath(outermost)}`);
    outermost = root.host;
  }
  return [shortSelector(outermost, find), ...inShadow];
}

function shortSelector(element: Element, find: Finder | undefined): string {
  try {
    const attr = (name: string, value: string): boolean =>
      /^(?:name|type|role|href|aria-label|data-testid)$/.test(name) && /^[\w ./#-]{1,60}$/.test(value);
    return find?.(element, { attr, timeoutMs: SEARCH_MS_EACH }) ?? plainPath(element);
  } catch {
    // The library throws when it finds no unique selector in time.
    return plainPath(element);
  }
}

function plainPath(element: Element): string {
  const steps: string[] = [];
  for (let each: Element | null = element; each; each = each.parentElement) {
    let place = 1;
    for (let other = each.previousElementSibling; other; other = other.previousElementSibling) place++;
    steps.push(`${CSS.escape(each.localName)}:nth-child(${place})`);
  }
  return steps.reverse().join(" > ");
}
