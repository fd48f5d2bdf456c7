import { clip, cut, squeeze } from "../../primitives/text.ts";
import { PillionError } from "../../protocol/errors.ts";
import type { Condition } from "../../protocol/kernel.ts";
import type { Dom } from "../dom/dom.ts";
import { closest, contains } from "../dom/flat-tree.ts";
import { type Described, describe } from "../dom/names.ts";
import { isControl } from "../dom/roles.ts";
import { currentValue } from "../dom/states.ts";
import { withoutClocks } from "../dom/volatility.ts";
import { amountsIn, statesAmount } from "../shown/amounts.ts";
import { type Facts, labelOf, RECORD_TEXT_LENGTH, recordOf, type TextPiece } from "../shown/facts.ts";
import type { ShownFacts, ShownState } from "../shown/shown.ts";
import type { Check } from "./check.ts";

export interface AsSeenOptions {
  /** The action may spend money, as a button, a link or Enter can. */
  spends: boolean;
  /** Text is going into the node key by key. */
  typing?: boolean;
  conditions: Condition[];
}

/** The `as_seen` check: the target's label, record and amounts must be those that the agent was shown. */
export class AsSeenCheck implements Check {
  readonly #dom: Dom;
  readonly #shown: ShownState;
  readonly #options: AsSeenOptions;
  readonly #target: Element;
  /** The node whose facts are compared. A selector may name the text or the icon inside the control that was shown. */
  readonly #element: Element;
  readonly #valueBeforeTyping: string | undefined;
  #seen: ShownFacts;

  constructor(dom: Dom, shown: ShownState, target: Element, options: AsSeenOptions) {
    this.#dom = dom;
    this.#shown = shown;
    this.#options = options;
    this.#target = target;
    const control = closest(target, (each) => shown.factsOf(each) !== undefined || isControl(each));
    this.#element = control && shown.factsOf(control) ? control : target;
    this.#valueBeforeTyping = options.typing ? currentValue(target) : undefined;
    // A node that was never shown is held to how it is now.
    this.#seen = shown.factsOf(this.#element) ?? this.#factsNow();
  }

  verify(): void {
    const described = this.#describe();
    const now = this.#shown.facts.factsOf(described);
    const typed = this.#options.typing ? currentValue(this.#target) : undefined;
    if (typed && typed !== this.#valueBeforeTyping)
      this.#seen = { ...this.#seen, ...changesFromTyping(this.#seen, now, typed) };
    const seen = this.#seen;
    if (now.label !== seen.label && !this.#statesLabel(described)) throw this.#changed("label", seen.label, now.label);
    if (!this.#isSameRecord(described, now)) throw this.#changed("record", recordLine(seen), recordLine(now));
    if (this.#options.spends && !this.#areSameAmounts(now))
      throw this.#changed("amount", seen.amounts.join(", "), now.amounts.join(", "));
  }

  accept(): void {
    this.#seen = this.#factsNow();
  }

  acceptStyles(): void {
    this.#seen = { ...this.#seen, label: labelOf(this.#describe()) };
  }

  /** The role that a view gave to a node without one comes from its surroundings, so it is not worked out again. */
  #describe(): Described {
    const clickable = this.#shown.factsOf(this.#element)?.label.startsWith("clickable");
    return describe(this.#dom, this.#element, clickable ? "clickable" : undefined);
  }

  #factsNow(): ShownFacts {
    return { ...this.#shown.facts.factsOf(this.#describe()), read: this.#shown.currentRead };
  }

  /** What the agent has learned of a record since the node was shown: later reads of its text, and what `expect` states. */
  #learnedSince(record: Element, pieces: TextPiece[]): string {
    const reread = pieces.filter(({ node }) => this.#shown.wasReadAfter(node, this.#seen.read));
    const stated = this.#conditionsOn(record).map(({ equals }) => String(equals));
    return [...reread.map(({ node }) => node.data), ...stated].join("\n");
  }

  #conditionsOn(scope: Element): Condition[] {
    return this.#options.conditions.filter((condition) => {
      const subject = this.#subjectOf(condition);
      return subject && (contains(scope, subject) || contains(subject, scope));
    });
  }

  #subjectOf({ node, equals }: Condition): Element | undefined {
    return node && typeof equals === "string" ? this.#dom.refs.matchesOf(node)[0] : undefined;
  }

  #statesLabel({ element, role, name }: Described): boolean {
    return (
      this.#seen.label.split(" ")[0] === role &&
      this.#options.conditions.some((condition) => {
        const subject = this.#subjectOf(condition);
        const related = subject && (contains(element, subject) || subject.matches("label"));
        return related && squeeze(String(condition.equals)) === name;
      })
    );
  }

  #isSameRecord({ element, role, name }: Described, now: Facts): boolean {
    const seen = this.#seen;
    const opening = ({ recordText }: Facts): string => cut(recordText.join(""), RECORD_TEXT_LENGTH);
    if (now.recordIds === seen.recordIds && opening(now) === opening(seen)) return true;
    const record = recordOf(element) ?? element;
    const pieces = this.#shown.facts.recordPieces(record, name && role !== "clickable" ? element : null);
    const known = withoutClocks(this.#learnedSince(record, pieces));
    if (now.recordIds !== seen.recordIds) {
      // A stated id names the record outright, whatever its text has become.
      const before = seen.recordIds.split(" ");
      const newIds = now.recordIds.split(" ").filter((id) => id && !before.includes(id));
      return newIds.some((id) => known.split("\n").includes(id.slice(id.indexOf("=") + 1)));
    }
    const shape = (text: string | undefined): string | undefined => text?.replace(/\d[\d.,]*/g, "0");
    const differing = pieces.filter(({ text }, index) => text !== seen.recordText[index]);
    if (pieces.length < seen.recordText.length && differing.length === 0) return false;
    return differing.every((piece) => {
      const index = pieces.indexOf(piece);
      // A recycled row is volatile too, so only a counter behind the record's opening words is set aside.
      const isCounter =
        (index > 0 || now.recordIds !== "") &&
        this.#dom.volatility.isVolatile(piece.node) &&
        shape(piece.text) === shape(seen.recordText[index]);
      // The label and amount checks answer for a changed price, and say so more exactly.
      return isCounter || squeeze(known).includes(piece.text) || isOnlyRepriced(piece.text, seen, now, index);
    });
  }

  #areSameAmounts(now: Facts): boolean {
    const seen = this.#seen;
    if (now.amounts.join() === seen.amounts.join()) return true;
    const { scope } = this.#shown.facts.amountScope(this.#element);
    if (!scope || now.amounts.length === 0) return false;
    const stated = this.#conditionsOn(scope);
    const quoted = stated.flatMap((condition) => (condition.field === "text" && this.#subjectOf(condition)) || []);
    const known = this.#shown.facts.whichAmountsKnown(
      scope,
      (node) => this.#shown.wasReadAfter(node, seen.read) || quoted.some((subject) => contains(subject, node)),
    );
    const sameCount = now.amounts.length === seen.amounts.length;
    const isFresh = (amount: string, index: number): boolean =>
      sameCount ? amount !== seen.amounts[index] : !seen.amounts.includes(amount);
    const anyFresh = now.amounts.some(isFresh);
    return now.amounts.every(
      (amount, index) =>
        (anyFresh && !isFresh(amount, index)) ||
        known[index] ||
        stated.some((condition) => statesAmount(moneyIn(condition), amount)),
    );
  }

  #changed(reason: keyof typeof WHAT_CHANGED, seen: string, actual: string): PillionError {
    return new PillionError("TARGET_CHANGED", WHAT_CHANGED[reason], {
      reason,
      ref: this.#dom.refs.refOf(this.#element),
      seen: clip(seen, 300),
      actual: clip(actual, 300),
    });
  }
}

const WHAT_CHANGED = {
  label: "The target's label is not the one you were shown.",
  record: "The target now belongs to another record than the one you were shown.",
  amount: "An amount beside the target is not the one you were shown.",
};

function isOnlyRepriced(text: string, seen: Facts, now: Facts, index: number): boolean {
  const without = (piece: string | undefined, amounts: string[]): string | undefined =>
    amounts.reduce((rest, amount) => rest?.replace(amount, "").replace(amount.replace(/[^\d.,]/g, ""), ""), piece);
  return (
    seen.amounts.join() !== now.amounts.join() &&
    without(text, now.amounts) === without(seen.recordText[index], seen.amounts)
  );
}

/** The money that a value or an attribute states. A record's id or a quantity is none, though it may equal the price. */
function moneyIn({ field, attribute = "", equals }: Condition): string {
  if (field === "text") return "";
  return /price|amount|total|cost/i.test(attribute) ? String(equals) : amountsIn(String(equals)).join("\n");
}

function recordLine({ recordIds, recordText }: Facts): string {
  return squeeze(`${recordIds} ${clip(recordText.join(" "), RECORD_TEXT_LENGTH * 2)}`);
}

/**
 * A page may repeat or count what is being typed, a frame or a timer after the key. Returns the label and the record
 * text if that is all that has happened to them.
 */
function changesFromTyping(seen: Facts, now: Facts, typed: string): Partial<Facts> {
  if (now.recordIds !== seen.recordIds) return {};
  // A number in the opening words may be all that tells one record from the next.
  const followsTyping = (piece: string, index: number): boolean =>
    seen.recordText.includes(piece) ||
    squeeze(typed).includes(piece) ||
    (index > 0 && differOnlyByCount(seen.recordText[index] ?? "", piece, typed));
  return {
    ...(differOnlyByCount(seen.label, now.label, typed) && { label: now.label }),
    ...(now.recordText.every(followsTyping) && { recordText: now.recordText }),
  };
}

/** Whether two texts are the same but for numbers that have moved by no more than the length of what was typed. */
function differOnlyByCount(before: string, after: string, typed: string): boolean {
  const [was = [], is = []] = [before, after].map((text) => text.split(/(\d+)/));
  return (
    was.length === is.length &&
    was.every(
      (part, index) =>
        part === is[index] || (index % 2 === 1 && Math.abs(Number(part) - Number(is[index])) <= typed.length),
    )
  );
}
