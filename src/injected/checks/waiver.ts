import { diffArrays } from "diff";
import type { Dom } from "../dom/dom.ts";
import { seenText } from "../dom/visibility.ts";
import { amountsAt, amountsIn } from "../shown/amounts.ts";
import { Places } from "../shown/places.ts";
import { hasTicked, isPassing, isUnreadCount } from "./by-itself.ts";
import type { Item } from "./page-snapshot.ts";

const MAX_EDITS = 400;

/** What `ignore_volatile` takes out of the whole-page check: whatever changes by itself, but never an amount. */
export class Waiver {
  readonly #dom: Dom;

  constructor(dom: Dom) {
    this.#dom = dom;
  }

  /** For a write of which only the element is known. */
  coversElement(element: Element): boolean {
    if (!this.#dom.volatility.isVolatile(element)) return false;
    const isPiece = element.textContent.length < 24 && (element.parentElement?.childElementCount ?? 0) < 6;
    return amountsIn(seenText((isPiece && element.parentElement) || element, 2_000)).length === 0;
  }

  /** Takes the items of the sync and those of now, and returns both without the differences that are waived. */
  apply([seen, now]: [Item[], Item[]], elapsedMs: number, inPage: (owner: Element) => Element): [Item[], Item[]] {
    const amounts = new Map<Item, string>();
    const steady = (items: Item[]): Item[] =>
      items.filter((item, index) => {
        const context = {
          before: items[index - 1]?.text.slice(-24) ?? "",
          after: items[index + 1]?.text.slice(0, 24) ?? "",
        };
        amounts.set(item, amountsAt({ text: item.text, ...context }).amounts.join());
        return amounts.get(item) !== "" || !this.#dom.volatility.isVolatile(inPage(item.owner), item.text);
      });
    const [before, after] = [steady(seen), steady(now)];
    const comparator = (one: Item, other: Item): boolean => one.text === other.text && one.value === other.value;
    const parts = diffArrays(before, after, { comparator, maxEditLength: MAX_EDITS }) ?? [];
    const places = new Places(this.#dom.mutations);
    const waived = new Set<Item>();
    const isWaived = (old: Item | undefined, fresh: Item | undefined, { owner }: Item): boolean => {
      const amountOf = (item: Item | undefined): string => (item && amounts.get(item)) ?? "";
      if (amountOf(old) !== amountOf(fresh) || old?.value || fresh?.value) return false;
      const rewrite = { seen: old?.text ?? "", now: fresh?.text ?? "", place: places.of(owner), elapsedMs };
      return hasTicked(rewrite) || isUnreadCount(rewrite) || isPassing(rewrite, () => false);
    };
    for (const [index, { added, removed, value }] of parts.entries()) {
      const next = parts[index + 1];
      const replacements = removed && next?.added ? [...next.value] : [];
      for (const item of added || removed ? value : []) {
        const [fresh] = replacements;
        if (fresh && isWaived(item, fresh, item) && isWaived(item, fresh, fresh)) {
          waived.add(item).add(fresh);
          replacements.shift();
        } else if (removed ? isWaived(item, undefined, item) : isWaived(undefined, item, item)) waived.add(item);
      }
    }
    const kept = (items: Item[]): Item[] => items.filter((item) => !waived.has(item));
    return [kept(before), kept(after)];
  }
}
