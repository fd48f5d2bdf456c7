import type { Action } from "../../core/gate/action-context.ts";
import { PillionError } from "../../protocol/errors.ts";
import type { ActionWatcher } from "./action-watcher.ts";
import { type ActionRequest, type Performed, perform_ } from "./gesture.ts";

/** Ticks or clears a box. A switch may move only once its server has agreed, so one that has not gets a second look. */
export async function check(
  action: Action,
  order: Omit<ActionRequest, "intent">,
  checked: boolean,
  watcher: ActionWatcher,
): Promise<Performed> {
  const { tab, call, deadline } = action;
  try {
    return await perform_(action, { ...order, intent: { kind: "check", checked } });
  } catch (error) {
    const node = call.acted;
    if (!(node && error instanceof PillionError && error.facts.reason === "value_not_kept")) throw error;
    await watcher.settle();
    const asAsked = { target: "", node: { ref: node.ref }, field: "checked", equals: checked } as const;
    await tab.callKernel(order.document, "checkConditions", [asAsked], deadline).catch(() => Promise.reject(error));
    return { node, input: "click" };
  }
}
