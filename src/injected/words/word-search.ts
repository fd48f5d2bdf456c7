import {
  AVAILABILITIES,
  type Availability,
  MANY_MATCHES,
  type Words,
  wordsAmbiguous,
  wordsMissing,
} from "../../protocol/words.ts";
import type { Dom } from "../dom/dom.ts";
import { closest, contains, elementAt, parentOf } from "../dom/flat-tree.ts";
import { hasAriaName } from "../dom/names.ts";
import { CONTROL_SELECTOR, controlRole, isControl, isLabelledByContent } from "../dom/roles.ts";

import { isRendered, isSeeable, seenText } from "../dom/visibility.ts";
import { openModal } from "../views/dialogs.ts";
import { describeCandidates } from "./candidates.ts";
import { MarkupSearch } from "./markup-search.ts";
import { asPrinted, matchName, type NameMatch } from "./naming.ts";
import { onlyWraps, recordOfTarget, recordOfText } from "./records.ts";
import { findAnchors, innermost, scopesOf } from "./scopes.ts";

export interface Match {
  element: Element;
  availability: Availability;
  how: NameMatch;
  /** For words with `in`, the element that shows those words, what they name, and the search that found them. */
  place?: { anchor: Element; root: Element; page: MarkupSearch };
}

const MAX_EXTRA_TEXT = 5_000;
/** Judging an element takes a look at all that is in and around it, so of a deeper pile of bare boxes the rest are passed over. */
const MAX_WRAPPERS = 8;
const MAX_BLANK_CONTROLS = 1_000;
const MAX_NEAR_HOLDERS = 100;
const MAY_BE_BLANK = "button,a,summary,[role],[onclick],input:not([type=hidden]),select,textarea";
const MAY_BE_ICON = "i,svg,img,a,span,div,li";

/** Finds the nodes of one document that a target's words match. One search serves one moment of the page. */
export class WordSearch {
  readonly #dom: Dom;
  readonly #includeHidden: boolean;
  readonly #page: MarkupSearch;
  readonly #modal: Element | undefined;
  readonly #many: number;
  /** A label matches along with its field, so this is twice what is needed to know that there are many. */
  readonly #plenty: number;

  /**
   * With `includeHidden`, a control that is hidden in a visible record matches if nothing else does. A search may stop
   * once it has `many` matches.
   */
  constructor(dom: Dom, includeHidden: boolean, many: number = MANY_MATCHES) {
    this.#many = many;
    this.#plenty = 2 * many;
    this.#dom = dom;
    this.#includeHidden = includeHidden;
    this.#page = MarkupSearch.ofPage(dom);
    this.#modal = openModal(dom);
  }

  /** The one match, or the refusal. */
  resolve(words: Words): Match {
    const matches = this.find(words);
    if (matches.length > 1) throw wordsAmbiguous(words, matches.length, describeCandidates(this.#dom, matches));
    if (!matches[0]) throw wordsMissing(words);
    return matches[0];
  }

  find(words: Words): Match[] {
    const { within } = words;
    const matches = best(within === undefined ? this.#named(words, this.#page) : this.#namedWithin(words, within));
    // Several hidden ones are no reason to stop waiting for a visible one.
    return matches.length > 1 && matches[0]?.availability === "hidden" ? [] : matches;
  }

  /** What the agent may have meant: the words with a part left out, or else controls and texts that share a word. */
  near({ role, name, within }: Words): Element[] {
    const inPlace =
      within === undefined
        ? []
        : [
            { name, within },
            { role, within },
            { role: "", within },
          ];
    for (const looser of [...inPlace, { role, name }, { name }]) {
      const found = looser.name === undefined && !("within" in looser) ? [] : this.find(looser);
      if (found.length > 0) return found.map(({ element }) => element);
    }
    const holders = [...this.#page.holdersOf(name || (within ?? ""), true)].slice(0, MAX_NEAR_HOLDERS);
    const subjects = holders.map((holder) => labelledControl(holder) ?? closest(holder, isControl) ?? holder);
    const visible = [...new Set(subjects)].filter((each) => isSeeable(each) && !this.#dom.sensitive.has(each));
    return visible.sort((one, other) => Number(controlRole(other) === role) - Number(controlRole(one) === role));
  }

  #namedWithin(words: Words, within: string): Match[] {
    const found = { inRecords: new Map<Element, Match>(), inGroups: new Map<Element, Match>() };
    const namedIn = new Map<Element, Match[]>();
    const anchors: Element[] = [];
    const visibleInRecords = (): number =>
      [...found.inRecords.values()].filter(({ availability }) => availability === "visible").length;
    for (const anchor of findAnchors(this.#dom, this.#page, within)) {
      if (anchors.push(anchor) % this.#plenty === 0 && visibleInRecords() >= this.#many) break;
      for (const { root, isRecord, admits } of scopesOf(this.#page, anchor)) {
        const named = namedIn.get(root) ?? this.#named(words, this.#page.narrowedTo(root), root);
        namedIn.set(root, named);
        const admitted = named.filter(({ element }) => admits(element));
        for (const match of admitted)
          (isRecord ? found.inRecords : found.inGroups).set(match.element, {
            ...match,
            place: { anchor, root, page: this.#page },
          });
        if (admitted.length > 0) break;
      }
    }
    // Once one record of a list has the words, a heading that repeats them does not name the other records.
    const lists = new Set(anchors.map((anchor) => recordOfText(anchor)?.parentNode).filter(Boolean));
    const inGroups = [...found.inGroups.values()].filter(
      ({ element }) => !found.inRecords.has(element) && !lists.has(recordOfTarget(element)?.parentNode),
    );
    return [...found.inRecords.values(), ...inGroups];
  }

  #named(words: Words, search: MarkupSearch, scope?: Element): Match[] {
    const { role, name } = words;
    if (!name?.trim()) {
      const isMarkupRole = role === "textbox" || isLabelledByContent(role ?? "");
      return this.#matchAll(
        search.selectAll(isMarkupRole ? `${CONTROL_SELECTOR},[role],[tabindex]` : "*"),
        words,
        scope,
      );
    }
    let matches = this.#matchAll(possiblyNamed(this.#dom, search, name, scope), words, scope);
    if (!matches.some(({ how }) => how === "name")) {
      const all = new Set([...matches.map(({ element }) => element), ...blankControls(this.#dom, search, role)]);
      matches = this.#matchAll(all, words, scope);
    }
    return role ? matches : withoutRepeats(matches);
  }

  /** Once there are plenty of matches of one kind, only a better kind can change the outcome. */
  #matchAll(elements: Iterable<Element>, words: Words, scope: Element | undefined): Match[] {
    const matches: Match[] = [];
    const counts = { visible: 0, behind_dialog: 0, hidden: 0 };
    const modal = this.#modal;
    for (const element of elements) {
      if (scope && !contains(scope, element)) continue;
      if (counts.behind_dialog >= this.#plenty && modal && !contains(modal, element)) continue;
      const skipsHidden = !this.#includeHidden || counts.hidden >= this.#plenty;
      if (skipsHidden && !element.matches("input,option,select,area") && !isRendered(element)) continue;
      const match = this.#match(element, words, scope);
      if (!match) continue;
      // The elements around a text match along with it, and are not further matches.
      const previous = matches.at(-1)?.element;
      if (match.how === "name" && !(previous && contains(element, previous))) counts[match.availability]++;
      matches.push(match);
      if (counts.visible >= this.#plenty) break;
    }
    return matches;
  }

  #match(element: Element, words: Words, scope: Element | undefined): Match | undefined {
    // An empty role stands for any control, which only the search for near matches asks for.
    if (words.role === "" && !isControl(element)) return undefined;
    const how = matchName(this.#dom, element, words);
    // An `aria-label` often adds the record's name to a caption: "Trash" is named "Move Hello to the Trash".
    if (!how || (how === "caption" && !scope)) return undefined;
    const availability = availabilityOf(this.#dom, element, this.#modal);
    if (availability !== "hidden") return { element, availability, how };
    const container = this.#includeHidden && (scope ?? recordOfTarget(element));
    return container && isSeeable(container) && closest(element, isControl)
      ? { element, availability, how }
      : undefined;
  }
}

/** The elements that could take the name from their content, their attributes or a label. */
function* possiblyNamed(dom: Dom, search: MarkupSearch, name: string, scope: Element | undefined): Generator<Element> {
  const tried = new Set<Element>();
  const tooLong = new Set<Element>();
  const labelled = new Set<Element>();
  const ids = new Set<string>();
  for (const holder of search.holdersOf(name)) {
    let wrappers = 0;
    for (let each: Element | null = holder; each && !tried.has(each); each = parentOf(each)) {
      if (each !== holder && each !== scope && isBareBox(dom, each) && ++wrappers > MAX_WRAPPERS) continue;
      if (each !== holder && (tooLong.has(each) || hasMuchText(each, name.length))) {
        tooLong.add(each);
        break;
      }
      tried.add(each);
      yield each;
      if (each.id) ids.add(each.id);
      const subject = labelledBy(each);
      if (subject) labelled.add(subject);
      if (each === scope) break;
    }
  }
  // The label of a control in a record may lie outside it, as a column's heading does.
  if (scope) for (const field of search.selectAll("input[id],select[id],textarea[id]")) labelled.add(field);
  for (const element of scope || ids.size > 0 ? search.selectAll("[aria-labelledby]") : [])
    if (scope || labelIds(element).some((id) => ids.has(id))) labelled.add(element);
  for (const element of labelled) if (!tried.has(element)) yield element;
}

function isBareBox(dom: Dom, element: Element): boolean {
  if (!onlyWraps(element) || !element.matches(":is(div,span):not([role],[id],[tabindex])")) return false;
  return !isControl(element) && !dom.impliedRoles.has(element) && !dom.listeners.kindOf(element);
}

/** Such an element is not named by its content, nor is any around it. */
function hasMuchText(element: Element, nameLength: number): boolean {
  return element.children.item(MAX_EXTRA_TEXT) !== null || element.textContent.length > nameLength + MAX_EXTRA_TEXT;
}

/**
 * Controls whose name or hint is not in the markup as text, but comes from a style sheet, the browser or an icon's class.
 * If there are too many to look at each, none is looked at: a match among some of them might not be the only one.
 */
function blankControls(dom: Dom, search: MarkupSearch, role: string | undefined): Element[] {
  const hasNoWords = (text: string): boolean => !/[\p{L}\p{N}]/u.test(text);
  const isBlank = (element: Element): boolean => {
    // An icon may hold the hidden text of its menu, which is too slow to rule out for any but those that a view has marked.
    if (role === "clickable")
      return hasNoWords(element.textContent) || (dom.impliedRoles.has(element) && hasNoWords(seenText(element, 20)));
    const isField = role !== undefined && !isLabelledByContent(role) && controlRole(element) === role;
    return isField || hasNoWords(element.textContent);
  };
  const blank: Element[] = [];
  for (const element of search.selectAll(role === "clickable" ? MAY_BE_ICON : MAY_BE_BLANK))
    if (!hasAriaName(element) && isBlank(element) && blank.push(element) > MAX_BLANK_CONTROLS) return [];
  return blank;
}

export function availabilityOf(dom: Dom, element: Element, modal: Element | undefined): Availability {
  // A view also lists the hidden real input of a styled control, and the options of a closed list.
  const isListed = (): boolean => {
    const around = element instanceof HTMLOptionElement ? element.closest("select") : parentOf(element);
    if (!around || !isSeeable(around)) return false;
    return element instanceof HTMLOptionElement ? !element.hidden : asPrinted(dom, element) !== undefined;
  };
  if (!isSeeable(element) && !isListed()) return "hidden";
  if (closest(element, (each) => each.hasAttribute("inert"))) return "behind_dialog";
  return modal && !contains(modal, element) && !isOnTop(element) ? "behind_dialog" : "visible";
}

/** The matches of the best kind. */
function best(matches: Match[]): Match[] {
  const rank = ({ availability, how }: Match): number =>
    AVAILABILITIES.indexOf(availability) * 2 + Number(how !== "name");
  const least = matches.reduce((lowest, match) => Math.min(lowest, rank(match)), Number.POSITIVE_INFINITY);
  return matches.filter((match) => rank(match) === least);
}

/** Without a role, one text matches each element around it, and a label matches along with its field. */
function withoutRepeats(all: Match[]): Match[] {
  const shown = new Set(all.filter(({ availability }) => availability !== "hidden").map(({ element }) => element));
  // Of a button and its hidden description, the button is meant.
  const matches = all.filter(({ element }) => shown.has(element) || !closest(element, (each) => shown.has(each)));
  const inner = innermost(matches.map(({ element }) => element));
  const controls = new Set(inner.filter((element) => controlRole(element)));
  const labels = new Set([...controls].flatMap(labelIds));
  const isLabel = (element: Element): boolean => {
    const control = labelledControl(element);
    return (control !== null && controls.has(control)) || closest(element, ({ id }) => labels.has(id)) !== null;
  };
  const kept = new Set(inner.filter((element) => controls.has(element) || !isLabel(element)));
  return matches.filter(({ element }) => kept.has(element));
}

function labelIds(element: Element): string[] {
  return element.getAttribute("aria-labelledby")?.match(/\S+/g) ?? [];
}

function labelledBy(element: Element): Element | null {
  if (element instanceof HTMLLabelElement) return element.control;
  return /^(?:legend|caption|figcaption)$/.test(element.localName) ? element.parentElement : null;
}

function labelledControl(element: Element): Element | null {
  return element.closest("label")?.control ?? null;
}

/** A menu or a list that a dialog opens is often put at the end of the page, outside the dialog. */
function isOnTop(element: Element): boolean {
  const { x, y, width, height } = element.getBoundingClientRect();
  return contains(element, elementAt(x + width / 2, y + height / 2));
}
