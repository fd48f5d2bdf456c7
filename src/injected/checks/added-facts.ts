import { closest, contains, isElement, parentOf } from "../dom/flat-tree.ts";
import { controlRole, isField, takesText } from "../dom/roles.ts";
import { eachText, isSeeable, seenText } from "../dom/visibility.ts";
import { mayBeInAmount } from "../shown/additions.ts";
import { amountsIn, sizeOf } from "../shown/amounts.ts";
import { amountsOf, type Fact, isAmount, isSelected, wordsOf } from "../shown/facts.ts";
import { partOf } from "../shown/places.ts";
import type { ShownState } from "../shown/shown.ts";
import type { Around } from "./around.ts";
import type { Difference } from "./differences.ts";
import type { Excuses } from "./excuses.ts";
import type { Statements } from "./statements.ts";

interface Context {
  shown: ShownState;
  stated: Statements;
  around(): Around;
  excuses(): Excuses;
}

/** How far from an amount that has been added there must be something that the agent was shown. */
const NEARBY_NODES = 60;
/** An element with more children than this is a list, and holds no total. */
const LONG_LIST = 100;
const SITE_FRAME = "body > header,body > footer,[role=banner],[role=contentinfo]";

/** Finds what the agent has never been shown, and what stops an action that may commit all the same. */
export class AddedFacts {
  readonly #context: Context;
  readonly #target: Element;
  #replacements: Set<Node> | undefined;

  constructor(context: Context, target: Element) {
    this.#context = context;
    this.#target = target;
  }

  /** The amounts that were there all along are looked for only at an action's first check. */
  differences(isFirst: boolean): Difference[] {
    const mayBeBlind = isFirst && this.#context.stated.words !== undefined;
    const amounts = [...this.#addedAmounts(), ...(mayBeBlind ? this.#unreadAmounts() : [])];
    const distinct = [...new Map(amounts.map((fact) => [fact.node, fact])).values()];
    return [...this.#withoutStatedSum(distinct).map(amountDifference), ...this.#insertions(), ...this.#selections()];
  }

  *#addedAmounts(): Generator<Fact> {
    const { shown, around, stated } = this.#context;
    for (const node of shown.additions.amounts) {
      const fact = this.#newAmountAt(node);
      if (!fact) continue;
      // A new line is a fee where the lines beside it have amounts too, and otherwise a message that mentions money.
      const line = fact.place.listed?.element;
      const neighbours = [line?.previousElementSibling, line?.nextElementSibling];
      const isMessage =
        line &&
        !contains(line, this.#target) &&
        !neighbours.some((each) => each && amountsIn(each.textContent).length > 0);
      if (around().isClose(fact) || (!isMessage && (stated.words || this.#liesNearShown(node)))) yield fact;
    }
  }

  /** Words never pay blind. */
  #unreadAmounts(): Fact[] {
    return possiblePrices(this.#context.around(), this.#target).flatMap((text) => this.#newAmountAt(text) ?? []);
  }

  /** An agent that states the total need not state each line that adds up to it. */
  #withoutStatedSum(amounts: Fact[]): Fact[] {
    const { stated } = this.#context;
    const isStated = (fact: Fact): boolean => stated.amount(fact, true);
    if (stated.listsAmounts) return amounts.filter((fact) => !isStated(fact));
    const size = (fact: Fact): number => Math.max(...amountsOf([fact]).map(sizeOf));
    const [largest] = amounts.toSorted((one, other) => size(other) - size(one));
    const knowsSum = [largest, amounts.at(-1)].some(
      (fact) => fact && isStated(fact) && !contains(this.#target, fact.node),
    );
    return knowsSum || (largest && isStated(largest)) ? [] : amounts.filter((fact) => !isStated(fact));
  }

  #newAmountAt(node: Text): Fact | undefined {
    const { shown, around } = this.#context;
    const [fact] = node.isConnected && !shown.facts.factOf(node) ? shown.reader.text(node) : [];
    if (!fact || partOf(fact.place, "popup") || !around().bearingOf(fact, true) || !isAmount(fact)) return undefined;
    // Styles come last: they are slow to read, and a list that is drawn anew brings thousands of amounts.
    if (!this.#isNews(node) || shown.reader.within([node]).length === 0) return undefined;
    return takesText(fact.place.element) || closest(node, isField) ? undefined : fact;
  }

  *#insertions(): Generator<Difference> {
    const { shown, stated, around, excuses } = this.#context;
    for (const [node, cause] of shown.additions.insertions) {
      const found = !cause && this.#isNews(node) && !stated.node(node) ? shown.reader.within([node]) : [];
      const now = found.filter((fact) => fact.kind === "text" && !shown.facts.has(fact));
      const [first] = now;
      const bearing = first && !isAmount(first) ? around().bearingOf(first, false) : undefined;
      if (!first || !bearing) continue;
      if (
        !excuses().cover({
          seen: [{ ...first, text: "" }],
          now,
          holder: first.place.element,
          after: null,
          cause,
          bearing,
        })
      )
        yield added(bearing === "around" ? "content" : "record", now);
    }
  }

  *#selections(): Generator<Difference> {
    const { shown, around } = this.#context;
    for (const element of shown.additions.selections) {
      const [fact] = this.#isNews(element) ? shown.reader.value(element, "") : [];
      const record = fact?.place.listed?.element;
      if (fact && record && isSelected(fact) && around().bearingOf(fact, false))
        yield { ...added("value", [fact]), of: seenText(record, 60) };
    }
  }

  #isNews(node: Node): boolean {
    const { facts } = this.#context.shown;
    if (!node.isConnected || facts.factOf(node) || facts.valueFactOf(node)) return false;
    // What has replaced one fact is judged with that fact.
    this.#replacements ??= new Set(
      facts
        .changes()
        .flatMap(({ seen, now }) => (seen.length === 1 && now.length === 1 ? now.map((fact) => fact.node) : [])),
    );
    const isShownLabel = (element: Element): boolean =>
      Boolean(facts.factOf(element instanceof HTMLLabelElement ? (element.control ?? element) : element)?.text);
    const holder = isElement(node) ? node : parentOf(node);
    return !this.#replacements.has(node) && !closest(node, isShownLabel) && holder !== null && isSeeable(holder);
  }

  /** Far from all that the agent has read, a new amount is as unknown to it as whatever stood there before. */
  #liesNearShown(node: Node): boolean {
    const { facts } = this.#context.shown;
    if (node.getRootNode() !== document) return true;
    return (["previousNode", "nextNode"] as const).some((step) => {
      const walker = document.createTreeWalker(document, NodeFilter.SHOW_ELEMENT | NodeFilter.SHOW_TEXT);
      walker.currentNode = node;
      for (let count = 0; count < NEARBY_NODES && walker[step](); count++)
        if (facts.factOf(walker.currentNode)) return true;
      return false;
    });
  }
}

function added(reason: Difference["reason"], now: Fact[]): Difference {
  return { reason, seen: "", actual: wordsOf(now), seenFacts: [], nowFacts: now };
}

function amountDifference(fact: Fact): Difference {
  const isWhole = amountsIn(fact.text).length > 0;
  const actual = isWhole ? fact.text : amountsOf([fact]).join(", ");
  return { ...added("amount", [fact]), actual, of: fact.before.replace(/[^\p{L}]+$/u, "") };
}

/** The texts that may give a target's price. What other offers cost, and what the site's header advertises, do not. */
export function possiblePrices(around: Around, target: Element): Text[] {
  const texts: Text[] = [];
  const isElsewhere = (element: Element): boolean =>
    (element.childElementCount > LONG_LIST || element.matches(SITE_FRAME)) && !contains(element, target);
  eachText(around.root, (text) => !mayBeInAmount(text) || texts.push(text) > 0, isElsewhere);
  return texts.filter((text) => {
    const offer = closest(text, (each) => /^(?:button|link)$/.test(controlRole(each) ?? ""));
    return !offer || offer === target;
  });
}
