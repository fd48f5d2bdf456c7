import { squeeze } from "../../primitives/text.ts";
import type { Dom } from "../dom/dom.ts";
import { contains, isElement, parentOf } from "../dom/flat-tree.ts";
import { isField } from "../dom/roles.ts";
import { amountsAt } from "../shown/amounts.ts";
import { type Fact, stateOf } from "../shown/facts.ts";
import { type Cause, type Change, inPageOrder } from "../shown/ledger.ts";
import { liesIn, partOf } from "../shown/places.ts";
import type { ShownState } from "../shown/shown.ts";
import type { Bearing } from "./around.ts";
import {
  countsEntry,
  differsOnlyInNumbers,
  hasTicked,
  isCountInLabel,
  isInProgress,
  isPassing,
  isUnreadCount,
  keepsChanging,
  type Rewrite,
} from "./by-itself.ts";

/** The part of a change that an action rests on. */
export interface Relevant extends Change {
  bearing: Bearing;
}

export interface Subject {
  target: Element;
  record: Element | undefined;
  /** The action that is being checked. */
  action: Cause;
}

/** Decides which changes an action may go ahead in spite of. Amounts are judged before this, and never excused. */
export class Excuses {
  readonly #dom: Dom;
  readonly #shown: ShownState;
  readonly #subject: Subject;

  constructor(dom: Dom, shown: ShownState, subject: Subject) {
    this.#dom = dom;
    this.#shown = shown;
    this.#subject = subject;
  }

  /** For the target's own label. `isPressed` says that the page has seen the button go down. */
  coverLabel(seen: Fact, now: Fact, cause: Cause | undefined, isPressed: boolean): boolean {
    const { action } = this.#subject;
    const rewrite = rewriteOf([seen], [now]);
    if (cause && !action.commits) return !cause.commits || cause.answered === true || !this.#subject.record;
    if (cause === action && isPressed && saysItIsAtWork(rewrite)) return true;
    if (seen.role !== now.role) return false;
    if (rewrite.seen === rewrite.now || hasTicked(rewrite) || isUnreadCount(rewrite) || this.#countsEntry(rewrite))
      return true;
    if (!action.commits && !isField(now.place.element) && isCountInLabel(rewrite)) return true;
    return differsOnlyInNumbers(rewrite) && this.#numberKeepsChanging(now.place.element) && !this.#namesRecord(seen);
  }

  cover(change: Relevant): boolean {
    const { seen, now, cause, bearing } = change;
    const rewrite = rewriteOf(seen, now);
    if (rewrite.seen === rewrite.now) return true;
    if (seen.some(({ kind }) => kind === "value") && now.length > 0 && bearing !== "record")
      return cause ? !this.#undoesEntry(change, cause) : this.#isGauge(seen[0]);
    if (cause && this.#coverOwn(change, cause, rewrite)) return true;
    if (seen.every(({ kind }) => kind === "value") && now.length > 0) return this.#isGauge(seen[0]);
    return bearing === "record" ? this.#coverInRecord(change, rewrite) : this.#coverAround(change, rewrite);
  }

  #coverOwn(change: Relevant, cause: Cause, rewrite: Rewrite): boolean {
    const { action, record = this.#subject.target } = this.#subject;
    const { seen, now, bearing } = change;
    const echoes = cause.entry !== undefined && this.#repeatsField(cause.target, rewrite);
    if (bearing === "around") return true;
    // Entering text or pressing a button does not turn one chat into another. If that happened meanwhile, it is news.
    if (bearing === "heading")
      return (
        (cause.entry === undefined && cause !== action) ||
        echoes ||
        cause.answered === true ||
        isCountInLabel(rewrite) ||
        /^\p{Nd}/u.test(rewrite.now)
      );
    const isFirst = seen.some((fact) => this.#namesRecord(fact));
    const isInside = cause.target !== undefined && contains(record, cause.target);
    if (!now.some(({ kind }) => kind !== "label") && !seen.some(({ kind }) => kind === "label" && now.length > 0))
      return isInside || !isFirst;
    if (seen.every(({ kind }) => kind === "value") && /^(?:(?:un)?checked|(?:not )?selected)$/.test(rewrite.now))
      return true;
    if (!isInside) return false;
    if (!cause.commits) return !isFirst || echoes;
    // Deleting a row and showing the next one in its place is the action's own doing too, and makes it another record.
    const isSmall =
      seen.every(({ kind, role }) => kind === "label" && role !== "link") || /^\p{Nd}{1,3}$/u.test(rewrite.now);
    return !isFirst && (isSmall || cause === action || this.#isOneOfStillList(record, cause));
  }

  #repeatsField(field: Element | undefined, { now }: Rewrite): boolean {
    const value = squeeze((field && stateOf(field)) ?? "");
    return value !== "" && now.includes(value) && (value.length > 2 || value === now);
  }

  /** Whether a record has siblings, none of which the action has changed. */
  #isOneOfStillList(record: Element, cause: Cause): boolean {
    const list = parentOf(record);
    const inOtherRecord = ({ place }: Fact): boolean => list !== null && liesIn(place, list) && !liesIn(place, record);
    const { facts } = this.#shown;
    const own = this.#shown.reader.places.of(record);
    return (
      own.listed === own &&
      own.siblings > 1 &&
      !facts.changes().some((change) => change.cause === cause && change.seen.some(inOtherRecord))
    );
  }

  /** Filling in one field is no reason for the page to drop what the agent has entered in another. */
  #undoesEntry({ seen: [fact], now }: Change, cause: Cause): boolean {
    const bare = (text: string): string => text.toLowerCase().replace(/[^\p{L}\p{N}]/gu, "");
    const isKept = now.some(({ text }) => bare(text).includes(bare(fact.text)));
    return fact.entered === true && cause.entry !== undefined && cause.target !== fact.node && !isKept;
  }

  /** The position of a player is a slider's value, and moves by itself. */
  #isGauge({ place: { element } }: Fact): boolean {
    return element.hasAttribute("aria-valuenow") && this.#dom.volatility.isVolatile(element);
  }

  #coverInRecord({ seen, now }: Relevant, rewrite: Rewrite): boolean {
    const isFirst = seen.some((fact) => this.#namesRecord(fact));
    if (onlyOffersWent(seen, now) || hasTicked(rewrite) || this.#countsEntry(rewrite)) return true;
    if (isFirst) return /^\S+$/.test(rewrite.seen) && isInProgress(rewrite.seen);
    if (isUnreadCount(rewrite) || isInProgress(rewrite.seen) || partOf(rewrite.place, "popup")) return true;
    const isSteadyRecord = !seen.some((fact) => this.#keepsChanging(rewriteOf([fact], now)) === false);
    return isSteadyRecord && (differsOnlyInNumbers(rewrite) || this.#firstFact() !== undefined);
  }

  #coverAround(change: Relevant, rewrite: Rewrite): boolean {
    const { seen, now, bearing } = change;
    const holdsTarget = (element: Element): boolean => contains(element, this.#subject.target);
    if (bearing !== "heading" && onlyOffersWent(seen, now)) return true;
    const covers = (each: Rewrite): boolean => {
      const layer = partOf(each.place, "popup") ?? partOf(each.place, "dialog");
      if (layer && !holdsTarget(layer.element) && (layer.part === "popup" || now.length === 0)) return true;
      return isPassing(each, holdsTarget) || this.#keepsChanging(each);
    };
    if (seen.every((fact) => isOffer(fact) || covers({ ...rewriteOf([fact], now) })) && !seen.every(isOffer))
      return true;
    if (covers(rewrite) || isUnreadCount(rewrite) || hasTicked(rewrite)) return true;
    if (bearing === "heading") return this.#subject.record !== undefined && isCountInLabel(rewrite);
    if (seen.every(({ kind }) => kind === "label") && (isCountInLabel(rewrite) || this.#labelKeepsChanging(seen[0])))
      return true;
    return this.#countsEntry(rewrite) || this.#echoesEntry(rewrite);
  }

  #keepsChanging(rewrite: Rewrite): boolean {
    return keepsChanging(this.#dom.volatility, rewrite, (element) => contains(element, this.#subject.target));
  }

  #labelKeepsChanging({ place: { element } }: Fact): boolean {
    return [element, ...element.querySelectorAll("*")].some((each) => this.#dom.volatility.keepsRewriting(each, ""));
  }

  #numberKeepsChanging(element: Element): boolean {
    const labels = this.#dom.labels.of(element);
    return [element, ...labels].some((each) =>
      [each, ...each.querySelectorAll("*")].some((inner) => this.#dom.volatility.keepsRewriting(inner, "")),
    );
  }

  #countsEntry(rewrite: Rewrite): boolean {
    return this.#shown.entries.some((entry) => countsEntry(rewrite, entry));
  }

  /** A preview repeats what was typed, a moment later. */
  #echoesEntry({ seen, now }: Rewrite): boolean {
    return this.#shown.entries.some(({ text, replaced }) => {
      const [typed, before] = [squeeze(text), squeeze(replaced)];
      return typed.length > 2 && now.includes(typed) && (now === typed || seen.includes(before));
    });
  }

  /** Whether a fact is the first words of the target's record, which name it unless an attribute does. */
  #namesRecord(fact: Fact): boolean {
    const { record } = this.#subject;
    return record !== undefined && fact === this.#firstFact() && this.#shown.reader.places.of(record).ids === "";
  }

  #first: { fact: Fact | undefined } | undefined;

  #firstFact(): Fact | undefined {
    const { record } = this.#subject;
    const { facts } = this.#shown;
    const isWords = (fact: Fact): boolean =>
      record !== undefined &&
      liesIn(fact.place, record) &&
      !isOffer(fact) &&
      /\p{L}{2}|\p{Nd}{3}|[^\0-\u024f]/u.test(fact.text) &&
      (fact.kind === "value" ? !/checked$|selected$/.test(fact.text) : !(isElement(fact.node) && isField(fact.node)));
    this.#first ??= { fact: inPageOrder([...facts.texts(), ...facts.values()].filter(isWords))[0] };
    return this.#first.fact;
  }
}

/** Compares two runs of facts without their amounts. */
export function rewriteOf(seen: [Fact, ...Fact[]], now: Fact[]): Rewrite {
  const words = (facts: Fact[]): string => squeeze(facts.map((fact) => amountsAt(fact).rest).join(" "));
  return {
    seen: words(seen),
    now: words(now),
    place: seen[0].place,
    elapsedMs: performance.now() - seen[0].shownPlace.at,
  };
}

/** A button offers something, and states nothing. */
function isOffer({ kind, role }: Fact): boolean {
  return kind === "label" && /^(?:button|menuitem|clickable)$/.test(role);
}

/** Buttons come and go, and the links of a row may show only under the pointer. */
function onlyOffersWent(seen: Fact[], now: Fact[]): boolean {
  const isSpare = (fact: Fact): boolean =>
    isOffer(fact) || !/[\p{L}\p{N}]/u.test(fact.text) || (fact.role === "link" && fact.node.isConnected);
  return now.length === 0 && seen.every(isSpare);
}

/** "Save" may turn into "Saving" or "Please wait…" under the press, and not into "Delete". */
function saysItIsAtWork({ seen, now }: Rewrite): boolean {
  const [before = [], after = []] = [seen, now].map((text) => text.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? []);
  const stems = before.map((word) => word.slice(0, Math.max(2, Math.min(4, word.length - 1))));
  return isInProgress(now) || after.every((word) => stems.some((stem) => word.startsWith(stem)));
}
