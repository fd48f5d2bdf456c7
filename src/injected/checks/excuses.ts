import { squeeze } from "../../primitives/text.ts";
import type { Dom } from "../dom/dom.ts";
import { contains, isElement, parentOf } from "../dom/flat-tree.ts";
import { isField } from "../dom/roles.ts";
import { isInProgress } from "../dom/ticking.ts";
import { isSeeable } from "../dom/visibility.ts";
import { inPageOrder } from "../shown/align.ts";
import { amountsAt } from "../shown/amounts.ts";
import { type Fact, isHint, isSelection, stateOf } from "../shown/facts.ts";
import type { Cause, Change } from "../shown/ledger.ts";
import { liesIn, nearest, type Place, partOf } from "../shown/places.ts";
import { likeSiblings } from "../shown/records.ts";
import type { ShownState } from "../shown/shown.ts";
import type { Bearing } from "./around.ts";
import {
  countsEntry,
  differsOnlyInNumbers,
  hasTicked,
  isCountInLabel,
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
  #naming: Fact[] | undefined;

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
    if (cause?.mayRenameTarget && cause.target === this.#subject.target && !cause.answered) return true;
    if (cause === action && isPressed && saysItIsAtWork(rewrite)) return true;
    if (seen.role !== now.role) return false;
    // The classes that a hint is made from change under the pointer.
    if (cause === action && isHint(seen) && isHint(now)) return true;
    if (
      rewrite.seen === rewrite.now ||
      hasTicked(rewrite) ||
      isUnreadCount(rewrite, !action.commits) ||
      this.#countsEntry(rewrite)
    )
      return true;
    if (!action.commits && !isField(now.place.element) && isCountInLabel(rewrite)) return true;
    return differsOnlyInNumbers(rewrite) && this.#labelKeepsChanging(rewrite) && !this.#namesRecord(seen);
  }

  cover(change: Relevant): boolean {
    const { seen, now, cause, bearing } = change;
    const rewrite = rewriteOf(seen, now);
    if (rewrite.seen === rewrite.now) return true;
    // Replies may have printed a clock several times, each time from a new text node.
    const latest = seen.reduce((one, other) => (other.shownAt > one.shownAt ? other : one));
    const isEarlierTick = (fact: Fact): boolean =>
      fact.shownAt < latest.shownAt &&
      fact.place.element === latest.place.element &&
      differsOnlyInNumbers(rewriteOf([fact], [latest]));
    if (seen.length > 1 && seen.every((fact) => fact === latest || isEarlierTick(fact)))
      return this.cover({ ...change, seen: [latest] });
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
    const hasIds = this.#shown.reader.places.of(record).ids !== "";
    const isFirst = !hasIds && seen.some((fact) => this.#namesRecord(fact));
    const isInside = cause.target !== undefined && contains(record, cause.target);
    if (!now.some(({ kind }) => kind !== "label") && !seen.some(({ kind }) => kind === "label" && now.length > 0))
      return isInside || !isFirst;
    if (seen.every(({ kind }) => kind === "value") && now.every(isSelection)) return true;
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
    if (onlyOffersWent(seen, now) || hasTicked(rewrite)) return true;
    if (seen.some((fact) => this.#namesRecord(fact)))
      return isInProgress(rewrite.seen)
        ? !rewrite.seen.includes(" ")
        : /^\p{Nd}/u.test(rewrite.now) && this.#countsEntry(rewrite);
    if (isUnreadCount(rewrite, !this.#subject.action.commits) || this.#countsEntry(rewrite)) return true;
    if (isInProgress(rewrite.seen) || partOf(rewrite.place, "popup")) return true;
    const isNamed = this.#namingFacts().length > 0;
    const isLively = (fact: Fact): boolean => this.#keepsChanging(fact, now) || this.#isTurnedSlide(fact);
    return (isNamed || differsOnlyInNumbers(rewrite)) && seen.every(isLively);
  }

  #coverAround(change: Relevant, rewrite: Rewrite): boolean {
    const { seen, now, bearing } = change;
    const { target, record } = this.#subject;
    const holdsTarget = (element: Element): boolean => contains(element, target);
    if (bearing !== "heading" && onlyOffersWent(seen, now)) return true;
    const isTransient = (fact: Fact): boolean => {
      if (now.length === 0 && this.#hasLeftOverlay(fact, bearing)) return true;
      const layer = partOf(fact.place, "popup") ?? partOf(fact.place, "dialog");
      const isOwnDialog = layer !== undefined && holdsTarget(layer.element);
      if (layer && !isOwnDialog && (layer.part === "popup" || now.length === 0)) return true;
      if (isPassing(rewriteOf([fact], now), holdsTarget) || this.#isTurnedSlide(fact, bearing === "heading" ? 3 : 2))
        return true;
      // A pane or a dialog that shows one thing after another is no ticker.
      return bearing !== "heading" && (!isOwnDialog || differsOnlyInNumbers(rewrite)) && this.#keepsChanging(fact, now);
    };
    const stating = seen.filter((fact) => !isOffer(fact));
    if ((stating.length > 0 ? stating : seen).every(isTransient) || isUnreadCount(rewrite, true) || hasTicked(rewrite))
      return true;
    // A tooltip that is set up late gives a link another name, and leaves its text alone.
    if (seen.length === 1 && seen[0].content?.trim() && seen[0].content === now[0]?.content) return true;
    if (bearing === "heading") return record !== undefined && isCountInLabel(rewrite);
    if (seen.every(({ kind }) => kind === "label") && (isCountInLabel(rewrite) || seen.every(isHint))) return true;
    return this.#countsEntry(rewrite) || this.#echoesEntry(rewrite);
  }

  /** A notice that was fixed over the page has gone, or a part of a fixed bar, such as a console, has folded away. */
  #hasLeftOverlay({ node, place }: Fact, bearing: Bearing): boolean {
    const isOverlay = ({ element, floats, parent }: Place): boolean =>
      floats ? !parent?.floats : getComputedStyle(element).position === "fixed";
    const overlay = nearest(place, isOverlay)?.element;
    if (!overlay || contains(overlay, this.#subject.target)) return false;
    // Text that is taken out of a pane that stays on show may have been its subject.
    return !isSeeable(overlay) || (node.isConnected && bearing !== "heading");
  }

  #keepsChanging(fact: Fact, now: Fact[]): boolean {
    const rewrite = rewriteOf([fact], now);
    return keepsChanging(this.#dom.volatility, rewrite) || (fact.kind === "label" && this.#labelKeepsChanging(rewrite));
  }

  /** Whether a fact is only out of sight, as the slides around it take turns. */
  #isTurnedSlide({ node, place }: Fact, times?: number): boolean {
    const slide = nearest(place, ({ element }) => this.#dom.volatility.isSlide(element, times))?.element;
    return (
      slide !== undefined && node.isConnected && !contains(slide, this.#subject.target) && !isSeeable(place.element)
    );
  }

  #labelKeepsChanging(rewrite: Rewrite): boolean {
    const { element } = rewrite.place;
    const [shownAt, isNumber] = [performance.now() - rewrite.elapsedMs, differsOnlyInNumbers(rewrite)];
    return [element, ...this.#dom.labels.of(element)]
      .flatMap((each) => [each, ...each.querySelectorAll("*")])
      .some((each) => this.#dom.volatility.keepsRewriting(each, "", shownAt, isNumber));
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

  #namesRecord(fact: Fact): boolean {
    return this.#namingFacts().includes(fact);
  }

  /** A record's first words name it, up to the first that its siblings do not have too: "Order", and then "1001". */
  #namingFacts(): Fact[] {
    const { record } = this.#subject;
    const { facts } = this.#shown;
    if (this.#naming || !record) return this.#naming ?? [];
    const isWords = (fact: Fact): boolean =>
      liesIn(fact.place, record) &&
      !isOffer(fact) &&
      !isSelection(fact) &&
      !(fact.kind === "label" && isElement(fact.node) && isField(fact.node)) &&
      /[\p{L}\p{Nd}]/u.test(fact.text);
    const all = inPageOrder([...facts.texts(), ...facts.values()].filter(isWords));
    const siblings = likeSiblings(record).map(({ textContent }) => textContent);
    const isDistinct = ({ text }: Fact, index: number): boolean => {
      const isLead =
        /[:#]$/.test(text) || (!/\p{Nd}/u.test(text) && /^#?\p{Nd}{3,}$/u.test(all[index + 1]?.text ?? ""));
      const isShared = siblings.length > 0 && siblings.every((sibling) => sibling.includes(text));
      return !isLead && !isShared && /\p{L}{2}|\p{Nd}{3}|[^\0-\u024f]/u.test(text);
    };
    const last = all.findIndex(isDistinct);
    this.#naming = last < 0 ? all : all.slice(0, last + 1);
    return this.#naming;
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
