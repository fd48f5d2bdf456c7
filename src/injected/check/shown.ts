import { clip, cut, squeeze } from "../../primitives/text.ts";
import { PillionError } from "../../protocol/errors.ts";
import type { Condition } from "../../protocol/kernel.ts";
import { afterAnswer } from "../afterwards.ts";
import { closest, contains } from "../dom/flat-tree.ts";
import { matchesOf, refOf } from "../dom/refs.ts";
import { isControl } from "../dom/roles.ts";
import { currentValue } from "../dom/states.ts";
import { isVolatile, withoutClocks } from "../dom/volatility.ts";
import { type Described, describe } from "../read/marks.ts";
import { amountsIn, statesAmount } from "./amounts.ts";
import type { Check } from "./check.ts";
import { echoes } from "./echoes.ts";
import {
  amountScope,
  type Facts,
  factsOf,
  labelOf,
  RECORD_TEXT_LENGTH,
  recordOf,
  recordPieces,
  whichAmountsKnown,
} from "./facts.ts";

/** What the agent has been shown of each node, and the `as_seen` check against it. */

interface Shown extends Facts {
  reading: number;
}

const shown = new WeakMap<Element, Shown>();
const shownText = new WeakMap<Text, { reading: number; data: string }>();
let reading = 0;

export function startReading(): void {
  reading++;
}

/** Records a node as a read has just printed it. Returns whether that differs from what was shown before. */
export function show(described: Described): boolean {
  const { element } = described;
  const before = shown.get(element);
  if (!before || before.reading === reading) {
    // Should its facts fail to be noted, the node passes no check.
    shown.set(element, { label: "", recordIds: "", recordText: [], amounts: [], reading });
    afterAnswer(() => shown.set(element, { ...factsOf(described), reading }));
    return false;
  }
  const now = factsOf(described);
  shown.set(element, { ...now, reading });
  return JSON.stringify({ ...now, reading: before.reading }) !== JSON.stringify(before);
}

export function showText(node: Text): void {
  shownText.set(node, { reading, data: node.data });
}

export function showIfNew(described: Described): void {
  if (!shown.has(described.element)) show(described);
}

/** The reply to an action names the node as it is afterwards. */
export function showLabel(described: Described): void {
  const before = shown.get(described.element);
  if (before) before.label = labelOf(described);
}

export interface SeenOptions {
  /** Buttons, links and Enter may spend money. */
  spends: boolean;
  /** Text is going into the node key by key. */
  typing?: boolean;
  conditions: Condition[];
}

/** A node that was never shown is held to how it is now. */
export function asSeen(target: Element, { spends, typing, conditions }: SeenOptions): Check {
  // A selector may name the text or the icon inside the control that was shown.
  const control = closest(target, (each) => shown.has(each) || isControl(each));
  const element = control && shown.has(control) ? control : target;
  const untyped = typing ? currentValue(target) : undefined;
  // The role a view gave to a node without one comes from its surroundings, so it is not worked out again.
  const current = (): Described =>
    describe(element, shown.get(element)?.label.startsWith("clickable") ? "clickable" : undefined);
  let seen = shown.get(element) ?? { ...factsOf(current()), reading };
  return {
    verify(): void {
      const described = current();
      const now = factsOf(described);
      const typed = typing ? currentValue(target) : undefined;
      if (typed && typed !== untyped) seen = { ...seen, ...echoes(seen, now, typed) };
      const told = (scope: Element | null, nodes: Text[]): string => toldSince(seen.reading, scope, nodes, conditions);
      if (now.label !== seen.label && !statesLabel(described, conditions, seen.label)) {
        throw changed(element, "label", seen.label, now.label);
      }
      if (!isSameRecord(described, seen, now, told))
        throw changed(element, "record", recordLine(seen), recordLine(now));
      if (spends && !areSameAmounts(element, seen, now, conditions)) {
        throw changed(element, "amount", seen.amounts.join(", "), now.amounts.join(", "));
      }
    },
    accept(): void {
      seen = { ...factsOf(current()), reading };
    },
    acceptStyles(): void {
      seen = { ...seen, label: labelOf(current()) };
    },
  };
}

type Told = (scope: Element | null, nodes: Text[]) => string;

/** What the agent knows of a scope beyond the node's own showing: later reads of its text, and what `expect` states. */
function toldSince(since: number, scope: Element | null, nodes: Text[], conditions: Condition[]): string {
  const reread = nodes.filter((node) => wasReread(node, since)).map(({ data }) => data);
  return [...reread, ...statedOf(scope, conditions).map(({ equals }) => String(equals))].join("\n");
}

function wasReread(node: Text, since: number): boolean {
  const last = shownText.get(node);
  return last !== undefined && last.reading > since && last.data === node.data;
}

function statedOf(scope: Element | null, conditions: Condition[]): Condition[] {
  return conditions.filter((condition) => {
    const subject = subjectOf(condition);
    return scope && subject && (contains(scope, subject) || contains(subject, scope));
  });
}

function subjectOf({ node, equals }: Condition): Element | undefined {
  return node && typeof equals === "string" ? matchesOf(node)[0] : undefined;
}

function statesLabel({ element, role, name }: Described, conditions: Condition[], seenLabel: string): boolean {
  return (
    seenLabel.split(" ")[0] === role &&
    conditions.some((condition) => {
      const subject = subjectOf(condition);
      const related = subject && (contains(element, subject) || subject.matches("label"));
      return related && squeeze(String(condition.equals)) === name;
    })
  );
}

function isSameRecord({ element, role, name }: Described, seen: Facts, now: Facts, told: Told): boolean {
  const opening = ({ recordText }: Facts): string => cut(recordText.join(""), RECORD_TEXT_LENGTH);
  if (now.recordIds === seen.recordIds && opening(now) === opening(seen)) return true;
  const record = recordOf(element) ?? element;
  const pieces = recordPieces(record, name && role !== "clickable" ? element : null);
  const known = withoutClocks(
    told(
      record,
      pieces.map(({ node }) => node),
    ),
  );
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
    const counts =
      (index > 0 || now.recordIds !== "") &&
      isVolatile(piece.node) &&
      shape(piece.text) === shape(seen.recordText[index]);
    // The label and amount checks answer for a changed price, and say so more exactly.
    return counts || squeeze(known).includes(piece.text) || isOnlyRepriced(piece.text, seen, now, index);
  });
}

function isOnlyRepriced(text: string, seen: Facts, now: Facts, index: number): boolean {
  const without = (piece: string | undefined, amounts: string[]): string | undefined =>
    amounts.reduce((rest, amount) => rest?.replace(amount, "").replace(amount.replace(/[^\d.,]/g, ""), ""), piece);
  return (
    seen.amounts.join() !== now.amounts.join() &&
    without(text, now.amounts) === without(seen.recordText[index], seen.amounts)
  );
}

function areSameAmounts(element: Element, seen: Shown, now: Facts, conditions: Condition[]): boolean {
  if (now.amounts.join() === seen.amounts.join()) return true;
  const { scope } = amountScope(element);
  if (!scope || now.amounts.length === 0) return false;
  const stated = statedOf(scope, conditions);
  const quoted = stated.flatMap((condition) => (condition.field === "text" && subjectOf(condition)) || []);
  const known = whichAmountsKnown(
    scope,
    (node) => wasReread(node, seen.reading) || quoted.some((subject) => contains(subject, node)),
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

/** The money that a value or an attribute states. A record's id or a quantity is none, though it may equal the price. */
function moneyIn({ field, attribute = "", equals }: Condition): string {
  if (field === "text") return "";
  return /price|amount|total|cost/i.test(attribute) ? String(equals) : amountsIn(String(equals)).join("\n");
}

function recordLine({ recordIds, recordText }: Facts): string {
  return squeeze(`${recordIds} ${clip(recordText.join(" "), RECORD_TEXT_LENGTH * 2)}`);
}

const WHAT_CHANGED = {
  label: "The target's label is not the one you were shown.",
  record: "The target now belongs to another record than the one you were shown.",
  amount: "An amount beside the target is not the one you were shown.",
};

function changed(element: Element, reason: keyof typeof WHAT_CHANGED, seen: string, actual: string): PillionError {
  return new PillionError("TARGET_CHANGED", WHAT_CHANGED[reason], {
    reason,
    ref: refOf(element),
    seen: clip(seen, 300),
    actual: clip(actual, 300),
  });
}
