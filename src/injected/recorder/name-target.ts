import { clip, squeeze } from "../../primitives/text.ts";
import type { NamedTarget } from "../../protocol/flows.ts";
import { formatWords, type Words } from "../../protocol/words.ts";
import type { Dom } from "../dom/dom.ts";
import { closest, contains, parentOf } from "../dom/flat-tree.ts";
import { describe } from "../dom/names.ts";
import { controlRole, isControl, isField, isToggleInput, takesText } from "../dom/roles.ts";
import { withoutClocks } from "../dom/ticking.ts";
import { eachText, isSeeable, seenText } from "../dom/visibility.ts";
import { recordOf } from "../shown/records.ts";
import { MAX_NAME } from "../views/marks.ts";
import { selectorPath } from "../views/nodes.ts";
import { WordSearch } from "../words/word-search.ts";
import { secretKind } from "./sign-in.ts";

/** Finds the target by which a flow will name a node. */

const MAX_RECORD_TEXTS = 12;
const MAX_PHRASE = 80;
/** Each try is a search of the page. */
const MAX_PLACES = 4;
/** It only matters whether a search has a second match. */
const ENOUGH_MATCHES = 3;
const TITLES = "h1,h2,h3,h4,h5,h6,[role=heading],legend,caption,label";
const NAVIGATION = "nav,[role=navigation],[role=banner],body > header";
const CHOICES = /^(?:option|menuitemradio|menuitemcheckbox)$/;
const STABLE_ATTRIBUTES = ["data-testid", "name", "id", "type", "href"];
/** Ids and classes with digits or colons are mostly made anew by each build or each visit. */
const WRITTEN_BY_HAND = /^[a-z/][a-z_\-[\]/.]*$/i;

/** Without `search`, the words are those of the node and its record, and it is not checked that no other node has them. */
export function nameTarget(dom: Dom, element: Element, search: boolean): NamedTarget {
  const { role, name: fullName } = describe(dom, element);
  const hasRole = controlRole(element) !== undefined || role === "heading";
  const name = clip(
    fullName || (isField(element) || takesText(element) ? "" : seenText(element, MAX_NAME + 1)),
    MAX_NAME,
  );
  const recordTexts = textsOfRecord(element);
  const forms: Words[] = name ? (hasRole ? [{ role, name }, { name }] : [{ name }, { role, name }]) : [{ role }];
  const placedIn = (texts: string[]): Words[] => texts.map((within) => ({ ...forms[0], within }));
  const inRecord = placedIn(recordTexts.slice(0, MAX_PLACES));
  const alone = name ? forms : [];
  // The one Delete of a list of one row must not come to mean whichever row is there.
  const candidates = belongsToRecord(element) ? [...inRecord, ...alone] : [...alone, ...inRecord];
  const finder = search ? new WordSearch(dom, false, ENOUGH_MATCHES) : undefined;
  const namesOnlyIt = (each: Words): boolean => {
    const [match, other] = finder?.find(each) ?? [{ element }];
    return (
      !other && match !== undefined && (match.element === element || (!each.role && contains(element, match.element)))
    );
  };
  // Finding the titles takes a search of the whole page, so they come last.
  const words = candidates.find(namesOnlyIt) ?? placedIn(titlesOver(element)).find(namesOnlyIt);
  const takesSelector = !words && window === top && element.getRootNode() === document;
  const selector = takesSelector ? stableSelector(element) : undefined;
  const fallback = takesSelector
    ? selectorPath(element, undefined).join(" ")
    : formatWords(candidates[0] ?? { role, name });
  return {
    ref: dom.refs.refOf(element),
    target: words ? formatWords(words) : (selector ?? fallback),
    role,
    name,
    recordTexts,
    text:
      takesSelector && !takesText(element) && element.textContent.length <= MAX_NAME && /\S/.test(element.textContent)
        ? element.textContent
        : undefined,
    isVisible: isSeeable(element),
    isLink: element.matches("a[href]") && !/^(?:#!?|javascript:.*|)$/is.test(element.getAttribute("href") ?? ""),
    inNavigation: closest(element, (each) => each.matches(NAVIGATION)) !== null,
    isChoice:
      CHOICES.test(role) ||
      (!isField(element) && role !== "combobox" && parentOf(element)?.closest("[role=listbox]") != null) ||
      element.matches("a[data-value],li[data-value]"),
    isUncertain: !words && !selector,
    secret: takesText(element) && dom.sensitive.has(element) ? secretKind(element) : undefined,
  };
}

/** A field in a row of a form's layout is named by its label. A button or a tick in a row is about that row. */
function belongsToRecord(element: Element): boolean {
  const record = recordOf(element);
  if (!record || closest(element, (each) => each.matches(`${NAVIGATION},[role=menu],[role=listbox]`))) return false;
  const hasOwnLabel = isField(element) && (element.labels?.length ?? 0) > 0;
  const isFormRow = record.querySelector(":scope > th label") !== null && record.closest("table")?.tHead == null;
  const isRow = record.matches("tr,[role=row],article");
  return (
    !(hasOwnLabel || isFormRow) &&
    (isRow || textsOfRecord(element, isControl).length > 0) &&
    !(isField(element) && !isRow && !isToggleInput(element))
  );
}

function textsOfRecord(element: Element, skips: (element: Element) => boolean = () => false): string[] {
  const record = recordOf(element);
  const texts = new Set<string>();
  if (!record || record === element) return [];
  const add = (node: Text): boolean => {
    const [text, parent] = [squeeze(node.data), parentOf(node)];
    const lasts = /[\p{L}\p{N}]/u.test(text) && text.length <= MAX_PHRASE && withoutClocks(text) === text;
    if (lasts && parent && isSeeable(parent)) texts.add(text);
    return texts.size < MAX_RECORD_TEXTS;
  };
  eachText(record, add, (each) => each === element || isField(each) || takesText(each) || skips(each));
  return [...texts];
}

/** The headings and legends before an element, nearest first. */
function titlesOver(element: Element): string[] {
  const titles = new Set<string>();
  for (let box = parentOf(element); box && titles.size < MAX_PLACES; box = parentOf(box)) {
    const before = [...box.querySelectorAll(TITLES)].findLast(
      (title) =>
        title.compareDocumentPosition(element) & Node.DOCUMENT_POSITION_FOLLOWING &&
        (title.localName !== "label" || title.parentElement === box),
    );
    const title = box.getAttribute("aria-label") ?? (before ? seenText(before, MAX_PHRASE + 1) : "");
    if (title.trim() && title.length <= MAX_PHRASE) titles.add(title);
  }
  return [...titles];
}

function stableSelector(element: Element): string | undefined {
  const own = (each: Element): string[] => {
    const tag = CSS.escape(each.localName);
    const attributes = STABLE_ATTRIBUTES.flatMap((name) => {
      const value = each.getAttribute(name) ?? "";
      return WRITTEN_BY_HAND.test(value) ? `${tag}[${name}="${value}"]` : [];
    });
    const classes = [...each.classList].filter((name) => WRITTEN_BY_HAND.test(name));
    return [...attributes, ...classes.map((name) => `${tag}.${CSS.escape(name)}`)];
  };
  const isOnlyMatch = (selector: string): boolean => document.querySelectorAll(selector).length === 1;
  const selectors = own(element);
  const inBox = (box: Element): string | undefined => {
    const outer = own(box).find(isOnlyMatch);
    return outer && [...selectors, CSS.escape(element.localName)].map((inner) => `${outer} ${inner}`).find(isOnlyMatch);
  };
  const found = selectors.find(isOnlyMatch);
  const box = found ? null : closest(parentOf(element), (each) => inBox(each) !== undefined);
  return found ?? (box ? inBox(box) : undefined);
}
