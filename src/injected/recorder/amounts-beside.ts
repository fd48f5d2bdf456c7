import { possiblePrices } from "../checks/added-facts.ts";
import { Around } from "../checks/around.ts";
import { closest, contains, parentOf } from "../dom/flat-tree.ts";
import { CONTROL_SELECTOR, isField, takesText } from "../dom/roles.ts";
import { isSeeable, seenText } from "../dom/visibility.ts";
import { amountsIn, withoutAmounts } from "../shown/amounts.ts";
import { isAmount } from "../shown/facts.ts";
import type { ShownState } from "../shown/shown.ts";

const MAX_LINE = 120;

/** The lines that give the amounts which bear on a commit. One in the target's own name is held by its words. */
export function amountsBeside(shown: ShownState, target: Element): string[] {
  const around = new Around(shown, target, true);
  const lines = possiblePrices(around, target).flatMap((text) => {
    const holder = parentOf(text);
    const [fact] = holder && isSeeable(holder) && !contains(target, text) ? shown.reader.within([text]) : [];
    const isEntry = closest(text, (each) => isField(each) || takesText(each)) !== null;
    return holder && fact && isAmount(fact) && !isEntry && around.bearingOf(fact, true) ? lineOf(holder) : [];
  });
  return [...new Set(lines)];
}

/** The text of the smallest element that says what an amount is for, or failing that, of the amount alone. */
export function lineOf(holder: Element, within: Element = document.documentElement): string[] {
  const textOf = (element: Element): string => seenText(element, 1_000);
  const whole = closest(holder, (each) => amountsIn(textOf(each)).length > 0);
  const labelled = closest(whole, (each) => /\p{L}/u.test(withoutAmounts(textOf(each))));
  const isLine = labelled && textOf(labelled).length <= MAX_LINE && !labelled.querySelector(CONTROL_SELECTOR);
  return whole && contains(within, whole) ? [textOf(isLine ? labelled : whole)] : [];
}
