import type { Action } from "../../core/gate/action-context.ts";
import { PillionError } from "../../protocol/errors.ts";
import type { Intent, OptionList } from "../../protocol/kernel.ts";
import { type ActionRequest, CHECKED, type Performed, perform_, RECHECK_MS } from "./gesture.ts";

const CLICK = { kind: "click", clicks: 1, button: "left" } as const;
const ESCAPE: Intent = { kind: "press", stroke: { key: "Escape", modifiers: [] } };
/** Kept back from the deadline, so that the reply can list the options. */
const RESERVE_MS = 500;

/** A native select takes its choice at once. A custom one is opened, searched if need be, and its options clicked. */
export async function select(
  action: Action,
  order: Omit<ActionRequest, "intent">,
  options: string[],
): Promise<Performed> {
  const opened = await perform_(action, { ...order, intent: { kind: "select", options }, changesChars: undefined });
  if (!opened.node.custom) return opened;
  const { tab, deadline } = action;
  const { document, readyMs } = order;
  const owner = opened.node.ref;
  let { input } = opened;
  const send = async (ref: number | undefined, intent: Intent): Promise<void> => {
    const done = await perform_(action, {
      ...CHECKED,
      document,
      readyMs,
      node: ref === undefined ? undefined : { ref },
      intent,
    });
    if (done.input !== "none") input = done.input;
  };
  const survey = (option?: string): Promise<OptionList> =>
    tab.callKernel(document, "listOptions", { owner, option, options }, deadline);

  async function shown(option: string): Promise<NonNullable<OptionList["match"]>> {
    const readyBy = performance.now() + Math.min(readyMs, deadline.remainingMs - RESERVE_MS);
    for (let searched = false; ; ) {
      action.admit();
      const list = await survey(option);
      if (list.match) return list.match;
      if (list.searchable && !searched) {
        searched = true;
        await send(owner, { kind: "fill", text: option });
      } else if (performance.now() < readyBy) await document.call("nextChange", RECHECK_MS, deadline);
      else throw noSuchOption(list.labels);
    }
  }

  let several = false;
  for (const [index, option] of options.entries()) {
    if (index > 0) await send(owner, { kind: "select", options });
    const { ref, chosen, multiple } = await shown(option);
    if (!(chosen && multiple)) await send(ref, CLICK);
    several ||= multiple;
  }
  if (several || options.length === 0) {
    for (const ref of (await survey()).unwanted) await send(ref, CLICK);
    // A list that takes several options stays open, and would cover the page.
    if ((await survey()).expanded) await send(undefined, ESCAPE);
  }
  action.call.acted = opened.node;
  return { node: opened.node, input };
}

function noSuchOption(options: string[]): PillionError {
  return new PillionError("TARGET_MISSING", "The open list shows no such option.", {
    reason: "no_option",
    options,
    recovery: "Choose one of the options by its label, or scroll the open list with until_text.",
  });
}
