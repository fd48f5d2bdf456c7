import { clip, squeeze } from "../../primitives/text.ts";
import { invalid, PillionError } from "../../protocol/errors.ts";
import type { Actionability } from "./actionability.ts";
import { announceChange } from "./fields.ts";
import { targetDisabled } from "./not-ready.ts";
import type { Outcome, Plan } from "./plan.ts";
import { notKept } from "./read-back.ts";

/** Plans a choice in a native `select`. */
export class SelectPlanner {
  readonly #actionability: Actionability;
  readonly #lastTypeAhead = new WeakMap<Element, number>();

  constructor(actionability: Actionability) {
    this.#actionability = actionability;
  }

  planSelect(select: HTMLSelectElement, choices: (string | HTMLOptionElement)[]): Plan {
    const wanted = choices.map((choice) => (typeof choice === "string" ? nativeOption(select, choice) : choice));
    const [option] = wanted;
    if (!select.multiple && (!option || wanted.length > 1))
      throw invalid("value", "This list takes exactly one option.");
    const disabled = wanted.find((each) => each.matches(":disabled"));
    if (disabled) throw targetDisabled(disabled);
    this.#actionability.focus(select);
    const isAsAsked = (): boolean => [...select.options].every((each) => each.selected === wanted.includes(each));
    if (isAsAsked()) return { gesture: { input: "none" } };
    const outcome = (): Outcome =>
      isAsAsked()
        ? {}
        : {
            error: notKept(
              "The list did not keep the choice.",
              [...select.selectedOptions].map(({ label }) => label),
            ),
          };
    const initial = option?.label.trim()[0];
    if (option && initial && /[!-~]/.test(initial) && !select.multiple && select.size <= 1) {
      return this.#planTypeAhead(select, option, initial, outcome);
    }
    return {
      gesture: { input: "assign" },
      prepare: (): void => {
        for (const each of select.options) each.selected = wanted.includes(each);
        announceChange(select);
      },
      outcome,
    };
  }

  /**
   * Typing an option's initial picks the next option that has it. Starting silently from the one before
   * gives the page a single, trusted change to the right option, where arrow keys would pass through others.
   */
  #planTypeAhead(select: HTMLSelectElement, option: HTMLOptionElement, initial: string, outcome: () => Outcome): Plan {
    // The browser adds a key to those of the last second, unless the list has lost the focus in between.
    if (performance.now() - (this.#lastTypeAhead.get(select) ?? Number.NEGATIVE_INFINITY) < 1_100) {
      select.blur();
      select.focus({ preventScroll: true });
    }
    let previous: number | undefined;
    let changed = false;
    return {
      gesture: { input: "key", stroke: { key: initial, modifiers: [] } },
      prepare: (): void => {
        this.#lastTypeAhead.set(select, performance.now());
        previous = select.selectedIndex;
        select.selectedIndex = (option.index + select.length - 1) % select.length;
        select.addEventListener("input", () => (changed = true), { once: true });
      },
      outcome(): Outcome {
        if (!changed && previous !== undefined) select.selectedIndex = previous;
        return outcome();
      },
    };
  }
}

/** The one candidate that a choice names, by its label or its value; exact spelling first. */
export function choose<Option>(
  candidates: Option[],
  choice: string,
  namesOf: (option: Option) => string[],
): Option | undefined {
  const wanted = squeeze(choice);
  for (const fold of [(text: string): string => text, (text: string): string => text.toLowerCase()]) {
    const fitting = candidates.filter((option) => namesOf(option).some((name) => fold(squeeze(name)) === fold(wanted)));
    if (fitting.length === 1) return fitting[0];
    if (fitting.length === 0) continue;
    throw new PillionError("TARGET_AMBIGUOUS", `The choice fits ${fitting.length} options.`, {
      reason: "many_options",
      options: fitting.slice(0, 10).map(namesOf),
      recovery: "Name the option by a label or value that only it has, or click its ref.",
    });
  }
  return undefined;
}

export function nativeOption(select: HTMLSelectElement | HTMLDataListElement, choice: string): HTMLOptionElement {
  const options = [...select.options].filter(({ hidden }) => !hidden);
  const option = choose(options, choice, ({ label, value }) => [label, value]);
  if (option) return option;
  throw new PillionError("TARGET_MISSING", "The list has no such option.", {
    reason: "no_option",
    options: options.slice(0, 30).map(({ label, value }) => clip(label || value, 60)),
    recovery: "Choose one of the options by its label or value.",
  });
}
