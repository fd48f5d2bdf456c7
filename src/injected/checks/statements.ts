import { squeeze } from "../../primitives/text.ts";
import type { ArmRequest, Condition } from "../../protocol/kernel.ts";
import type { Words } from "../../protocol/words.ts";
import type { Dom } from "../dom/dom.ts";
import { contains, isElement } from "../dom/flat-tree.ts";
import { isField } from "../dom/roles.ts";
import { amountsIn, statesAmount } from "../shown/amounts.ts";
import { amountsOf, type Fact, isAmount, wordsOf } from "../shown/facts.ts";
import { liesIn } from "../shown/places.ts";
import type { ShownState } from "../shown/shown.ts";
import type { Relevant } from "./excuses.ts";

/**
 * What a call states outright, in `expect` or in the words or the selector of its target, needs no showing. Whether it is true is for
 * the checks of conditions and words to say.
 */
export class Statements {
  readonly words: Words | undefined;
  /** The ids and the words of attribute values that a selector asks for. */
  readonly #selectorWords: string[];
  readonly #shown: ShownState;
  readonly #target: Element;
  readonly #conditions: (Condition & { subject: Element })[];
  /** The words of the nodes that conditions say are there, such as "Total $49.00". */
  readonly #existing: string[];

  constructor(
    dom: Dom,
    shown: ShownState,
    element: Element,
    { target, conditions }: Pick<ArmRequest, "target" | "conditions">,
  ) {
    this.words = target && "words" in target ? target.words : undefined;
    const selector = target && "selector" in target ? target.selector : "";
    this.#selectorWords = [...selector.matchAll(/#([\w-]+)|=\s*(?:"([^"]*)"|'([^']*)'|([\w-]+))/g)].flatMap(
      ([, ...values]) => values.join("").split(/\s+/),
    );
    this.#shown = shown;
    this.#target = element;
    this.#existing = conditions.flatMap(({ node, field, equals }) =>
      field === "exists" && equals === true && node && "words" in node ? (node.words.name ?? []) : [],
    );
    this.#conditions = conditions.flatMap((condition) => {
      const subject = condition.node && condition.field !== "exists" && dom.refs.matchesOf(condition.node)[0];
      return subject ? { ...condition, subject } : [];
    });
  }

  /** The call lists the amounts that are there, as a flow does. One of them then vouches for no other. */
  get listsAmounts(): boolean {
    return this.#existing.some((text) => amountsIn(text).length > 0);
  }

  /** Whether a condition gives the text or the state of a node. */
  node(node: Node): boolean {
    return this.#conditions.some(({ subject, field }) =>
      field === "text"
        ? contains(subject, node) && !(isElement(node) && isField(node))
        : field !== "attribute" && subject === node,
    );
  }

  label(seen: Fact, now: Fact): boolean {
    const isAboutLabel = (subject: Element): boolean => contains(this.#target, subject) || subject.matches("label");
    const isQuoted = this.#conditions.some(
      ({ subject, equals }) => isAboutLabel(subject) && squeeze(String(equals)) === now.text,
    );
    return (
      this.words?.name !== undefined || (seen.role === now.role && (isQuoted || this.#selectsNew(seen.text, now.text)))
    );
  }

  address(address: string): boolean {
    return this.#conditions.some(({ subject, equals }) => subject === this.#target && equals === address);
  }

  /** A new id in a condition, or new words after `in`, name the record outright, whatever else it has come to say. */
  record(): boolean {
    const { facts, reader } = this.#shown;
    const place = reader.places.of(this.#target);
    const seenIds = facts.factOf(this.#target)?.shownPlace.allIds ?? place.allIds;
    const namesById = this.#conditions.some(({ subject, attribute, equals }) => {
      const id = ` ${attribute}=${equals} `;
      return liesIn(place, subject) && ` ${place.allIds} `.includes(id) && !` ${seenIds} `.includes(id);
    });
    const record = place.listed?.element;
    if (namesById || this.#selectsNew(seenIds.replaceAll("=", " "), place.allIds.replaceAll("=", " "))) return true;
    const within = squeeze(this.words?.within ?? "").toLowerCase();
    const isNamed = (seen: string, now: string): boolean =>
      (within !== "" && now.toLowerCase().includes(within) && !seen.toLowerCase().includes(within)) ||
      this.#selectsNew(seen, now);
    const inRecord = (each: Fact[]): Fact[] => each.filter((fact) => record && liesIn(fact.place, record));
    const mayName = record !== undefined && (within !== "" || this.#selectorWords.length > 0);
    return mayName && facts.changes().some(({ seen, now }) => isNamed(wordsOf(seen), wordsOf(inRecord(now))));
  }

  /** Whether the selector asks for a word that is new. */
  #selectsNew(seen: string, now: string): boolean {
    const [before, after] = [seen.split(" "), now.split(" ")];
    return this.#selectorWords.some((word) => word !== "" && after.includes(word) && !before.includes(word));
  }

  change({ now, holder, bearing, cause }: Relevant): boolean {
    if (this.#conditions.length === 0 && !this.words && this.#selectorWords.length === 0 && cause?.entry === undefined)
      return false;
    if (bearing === "record" && this.record() && (!now.some(isAmount) || now.every((fact) => this.amount(fact))))
      return true;
    if (now.length === 0) return this.node(holder);
    return now.every(
      (fact) => this.node(fact.node) || (isAmount(fact) && this.amount(fact, cause?.entry !== undefined)),
    );
  }

  /** An id or a quantity that equals the price does not state it. `mayBeEntered` admits a sum that the agent has typed. */
  amount(fact: Fact, mayBeEntered = false): boolean {
    if (this.node(fact.node)) return true;
    const money = this.#conditions.flatMap(({ field, attribute = "", equals }) => {
      if (field === "text" || typeof equals !== "string") return [];
      return /price|amount|total|cost/i.test(attribute) ? [equals] : amountsIn(equals);
    });
    money.push(...amountsIn(`${this.words?.name ?? ""}; ${this.words?.within ?? ""}`));
    money.push(...this.#existing.flatMap(amountsIn));
    if (mayBeEntered)
      money.push(...this.#shown.entries.flatMap(({ text }) => (/^\W*[\d., ]+\W*$/.test(text) ? text : [])));
    return amountsOf([fact]).every((amount) => money.some((text) => statesAmount(text, amount)));
  }
}
