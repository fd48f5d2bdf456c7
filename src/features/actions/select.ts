import * as z from "zod";
import { target } from "../../core/gate/fields.ts";
import { need } from "../../core/gate/parse.ts";
import { advice, field } from "../../protocol/advice.ts";
import { invalid, PillionError } from "../../protocol/errors.ts";
import type { Intent, OptionList } from "../../protocol/kernel.ts";
import { LIMITS } from "../../protocol/limits.ts";
import { LEFT_CLICK } from "./click.ts";
import type { ActionTarget, Performed } from "./perform.ts";
import { followUp, perform, RECHECK_MS } from "./perform.ts";
import { defineAction } from "./steps.ts";

const ESCAPE: Intent = { kind: "press", stroke: { key: "Escape", modifiers: [] } };

export const select = defineAction({
  action: "select",
  summary: "Choose an option",
  doing: "Choosing in",
  fields: {
    target,
    value: z.string().max(LIMITS.valueLength).optional().describe("an option's label or value"),
    values: z.array(z.string()).max(LIMITS.listItems).optional().describe("several options"),
  },
  shell: { positional: ["<target>", "[value]"] },
  prepare({ target, value, values }) {
    if (value !== undefined && values) throw invalid("values", "Give value or values, not both.");
    return { target, options: values ?? [need(value, "value", "select")] };
  },
  async run({ target, options }, step) {
    const list = { ...step.on(target), withChanges: false };
    const opened = await perform(list, { kind: "select", options });
    // A native select has taken its choice by now.
    return opened.node.custom ? chooseInCustomList(list, opened, options) : opened;
  },
});

/** Clicks the options of a list that the page draws itself, and searches for them if need be. */
async function chooseInCustomList(list: ActionTarget, opened: Performed, options: string[]): Promise<Performed> {
  const { action, document, readyMs } = list;
  const { deadline } = action;
  const owner = opened.node.ref;
  let { input } = opened;
  const send = async (ref: number | undefined, intent: Intent): Promise<void> => {
    const done = await perform(followUp(list, ref), intent);
    if (done.input !== "none") input = done.input;
  };
  const listOptions = (option?: string): Promise<OptionList> =>
    action.callKernel(document, "listOptions", { owner, option, options });

  async function find(option: string): Promise<NonNullable<OptionList["match"]>> {
    const readyBy = performance.now() + Math.min(readyMs, deadline.waitBudgetMs);
    for (let searched = false; ; ) {
      action.checkAccess();
      const { match, searchable, labels } = await listOptions(option);
      if (match) return match;
      if (searchable && !searched) {
        searched = true;
        await send(owner, { kind: "fill", text: option });
      } else if (performance.now() < readyBy) {
        await action.waitingFor("the option to appear", document.call("nextChange", RECHECK_MS, deadline));
      } else throw noSuchOption(labels);
    }
  }

  let several = false;
  for (const [index, option] of options.entries()) {
    if (index > 0) await send(owner, { kind: "select", options });
    const { ref, chosen, multiple } = await find(option);
    if (!(chosen && multiple)) await send(ref, LEFT_CLICK);
    several ||= multiple;
  }
  if (several || options.length === 0) {
    for (const ref of (await listOptions()).unwanted) await send(ref, LEFT_CLICK);
    // A list that takes several options stays open, and would cover the page.
    if ((await listOptions()).expanded) await send(undefined, ESCAPE);
  }
  return { document, node: opened.node, input };
}

function noSuchOption(options: string[]): PillionError {
  return new PillionError("TARGET_MISSING", "The open list shows no such option.", {
    reason: "no_option",
    options,
    recovery: advice`Choose one of the options by its label, or scroll the open list with ${field("until_text")}.`,
  });
}
