import { clip, squeeze } from "../../primitives/text.ts";
import type { PageText } from "../../protocol/flows.ts";
import type { Dom } from "../dom/dom.ts";
import { describe } from "../dom/names.ts";
import { isSeeable } from "../dom/visibility.ts";
import { MESSAGE, type Messages } from "../views/messages.ts";

/** What a page says before and after a step, from which a flow learns what success looks like. */

const NOTICES = `${MESSAGE},output,[class*=notice i],[class*=success i],[class*=flash i],[class*=message i],[class*=alert i]`;
const MAX_CHARS = 100_000;
const MAX_MARKED = 30;

function linesOf(element: Element | null): string[] {
  const text = element instanceof HTMLElement ? element.innerText.slice(0, MAX_CHARS) : "";
  return text
    .split(/[\n\t]/)
    .map(squeeze)
    .filter(Boolean);
}

function linesIn(selector: string): string[] {
  return [...document.querySelectorAll(selector)]
    .filter(isSeeable)
    .slice(0, MAX_MARKED)
    .flatMap((each) => linesOf(each).slice(0, 3));
}

/** The lines alone, which is all that is needed of the page before a step. */
export function plainText(): PageText {
  return { lines: linesOf(document.body), notices: [], headings: [] };
}

export function pageText(messages: Messages, since: number): PageText {
  return {
    ...plainText(),
    notices: [...linesIn(NOTICES), ...messages.between(since, messages.count)],
    headings: linesIn("h1,h2,h3,[role=heading]"),
  };
}

export function invalidField(dom: Dom, filledOnly: boolean): string | null {
  const counts = (field: Element): boolean => isSeeable(field) && (!filledOnly || Boolean(Reflect.get(field, "value")));
  const field = [...document.querySelectorAll(":user-invalid,[aria-invalid=true]")].find(counts);
  return field ? clip(describe(dom, field).name, 100) : null;
}
