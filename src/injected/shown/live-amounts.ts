import { isElement } from "../dom/flat-tree.ts";
import { amountsOf, type Fact, isAmount } from "./facts.ts";
import type { Ledger } from "./ledger.ts";

const LIVE_MS = 10_000;

/**
 * An amount that keeps changing is in every list of changes, so being listed there does not make it the agreed one. Nor
 * can the agent still be taken to mean the figure that it was shown before. This knows such amounts, and notes the doubt.
 */
export class LiveAmounts {
  readonly #shown: Ledger;
  /** How often each element has lately been rewritten while the agent was doing nothing. */
  readonly #writes = new WeakMap<Element, { count: number; at: number }>();

  constructor(shown: Ledger) {
    this.#shown = shown;
  }

  noteUnpromptedWrites(rewritten: Map<Element, number>): void {
    const at = performance.now();
    for (const [element, count] of rewritten) {
      const earlier = this.#writes.get(element);
      this.#writes.set(element, { count: count + (earlier && at - earlier.at < LIVE_MS ? earlier.count : 0), at });
    }
  }

  /** The page may rewrite the amount's own element, a part of its label, or a box around it. */
  among(facts: Fact[]): Fact[] {
    if (facts.length === 0) return [];
    const redrawn = new Set(
      this.#shown
        .changes()
        .filter(({ cause, holder, seen }) => !cause && this.#keepsChanging(holder) && seen.some(isAmount))
        .flatMap(({ seen, now }) => [...seen, ...now].map(({ node }) => node)),
    );
    const isRewritten = ({ kind, node, place }: Fact): boolean =>
      redrawn.has(node) ||
      this.#keepsChanging(place.element) ||
      (kind === "label" && isElement(node) && [...node.querySelectorAll("*")].some(this.#keepsChanging));
    return facts.filter((fact) => isRewritten(fact) && isAmount(fact));
  }

  /** A delivered reply has listed these amounts among its changes. Each disputes the one shown in its place, or agrees. */
  noteListed(listed: Fact[]): void {
    for (const [element, told] of Map.groupBy(listed, ({ place }) => place.element)) {
      const held = this.#shownAt(element).filter(isAmount);
      const isAmong = (fact: Fact, others: Fact[]): boolean =>
        others.some((other) => other.text === fact.text || amountsOf([other]).join() === amountsOf([fact]).join());
      const other = told.findLast((fact) => !isAmong(fact, held));
      const disputed = held.find((fact) => !isAmong(fact, told)) ?? held[0];
      for (const fact of held) this.#shown.dispute(fact, fact === disputed ? other : undefined);
    }
  }

  /** What was shown in an element, or in the one that it has replaced. */
  #shownAt(element: Element): Fact[] {
    const isHere = ({ place }: Fact): boolean => place.element === element;
    const replaced = this.#shown.changes().filter(({ now }) => now.some(isHere));
    return [...new Set([...this.#shown.within(element).filter(isHere), ...replaced.flatMap(({ seen }) => seen)])];
  }

  readonly #keepsChanging = (element: Element): boolean => {
    const writes = this.#writes.get(element);
    return writes !== undefined && writes.count > 1 && performance.now() - writes.at < LIVE_MS;
  };
}
