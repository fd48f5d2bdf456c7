import type { NodeTarget } from "../../protocol/kernel.ts";
import type { ListSurroundings, PagerControl } from "../../protocol/tables.ts";
import type { Dom } from "../dom/dom.ts";
import { allRoots, contains } from "../dom/flat-tree.ts";
import { describe } from "../dom/names.ts";
import { CONTROL_SELECTOR } from "../dom/roles.ts";
import { refusesInput } from "../dom/states.ts";
import { eachText, isSeeable } from "../dom/visibility.ts";

/** What lies around a list: the control that turns its page, and the text that may state its total. */

const WHOLE_NUMBER = /\d{1,3}(?:[.,\s'’]\d{3})+(?!\d)|\d+/g;
const MAX_NUMBERS = 500;
const CURRENT = "[aria-current]:not([aria-current=false]),[class*=active i],[class*=current i],[class*=selected i]";

/** Many sites only grey the control out, with a class on it or on the item around it. */
function isDisabled(element: Element): boolean {
  const greyed = [element, element.parentElement].some((each) =>
    each?.matches("[class*=disabled i]:not([class*='disabled:'])"),
  );
  return refusesInput(element) || greyed || getComputedStyle(element).pointerEvents === "none";
}

export function findPager(dom: Dom, sought: NodeTarget | PagerControl): PagerControl | null {
  if ("role" in sought) {
    const alike = controlsLike(dom, sought);
    const element = alike[sought.position] ?? alike.at(-1);
    return element ? { ...sought, ref: dom.refs.refOf(element), disabled: isDisabled(element) } : null;
  }
  const element = dom.refs.resolve(sought);
  const { role, name } = describe(dom, element);
  const label = { role, name, text: element.textContent };
  const position = Math.max(0, controlsLike(dom, label).indexOf(element));
  return {
    ...label,
    position,
    ref: dom.refs.refOf(element),
    disabled: isDisabled(element),
    pageNumber: pageNumberBeside(element),
  };
}

function pageNumberBeside(control: Element): number {
  const group = control.closest("nav,ul,ol") ?? control.parentElement;
  const marked = [...(group?.querySelectorAll(CURRENT) ?? [])].map((each) =>
    each instanceof HTMLInputElement ? each.value : each.textContent,
  );
  return Number(marked.find((text) => /^\s*\d+\s*$/.test(text)) ?? 1);
}

function controlsLike(dom: Dom, { role, name, text }: Pick<PagerControl, "role" | "name" | "text">): Element[] {
  const all = allRoots().flatMap((root) => [
    ...root.querySelectorAll(`${CONTROL_SELECTOR},a,span,li,div:not(:has(div))`),
  ]);
  // Comparing the raw text first saves working out the name of every control in a long list.
  return all.filter((element) => {
    if (element.textContent !== text || !isSeeable(element)) return false;
    const described = describe(dom, element);
    return described.role === role && described.name === name;
  });
}

export function surroundingsOf(dom: Dom, list: Element): Omit<ListSurroundings, "isOutgrown"> {
  const numbers = new Set<number>();
  const collect = ({ data, parentElement }: Text): boolean => {
    if (/\d/.test(data) && parentElement?.checkVisibility())
      for (const [digits] of data.matchAll(WHOLE_NUMBER)) numbers.add(Number(digits.replace(/\D/g, "")));
    return numbers.size < MAX_NUMBERS;
  };
  eachText(document.body ?? document.documentElement, collect, (element) => element === list);

  const controls = [...document.querySelectorAll("a[href],button,[role=button],[role=link]")].filter(
    (control) => !contains(list, control) && isSeeable(control) && !isDisabled(control),
  );
  const leadsOn = (control: Element): boolean => {
    const { name } = describe(dom, control);
    const follows = list.compareDocumentPosition(control) === Node.DOCUMENT_POSITION_FOLLOWING;
    return (
      control.matches("[rel~=next]") || (follows && /^(?:2|[›»>→▶]+)$|\b(?:next|(?:load|show) more)\b/i.test(name))
    );
  };
  return { numbers: [...numbers], hasPager: controls.some(leadsOn) };
}
