import type { Action } from "../../core/gate/action-context.ts";
import { PillionError } from "../../protocol/errors.ts";
import type { Intent } from "../../protocol/kernel.ts";
import { type ActionRequest, CHECKED, type Performed, perform_ } from "./gesture.ts";

/** Text to enter, and the one origin at which it may be if it is a secret. */
export interface Entry {
  text: string;
  secretFor?: string | undefined;
}

/** Each character is an input of its own, checked and confirmed, so that none is sent once the person steps in. */
export async function type(
  action: Action,
  order: Omit<ActionRequest, "intent">,
  { text, secretFor }: Entry,
): Promise<Performed> {
  const characters = [...new Intl.Segmenter().segment(text.replaceAll("\r\n", "\n"))].map(({ segment }) => segment);
  const { page, deadline } = action;
  const spends = text.includes("\n");
  let first: Performed | undefined;
  for (const [typed, character] of characters.entries()) {
    // Enter may have sent the form, and a page that is leaving would lose the next key.
    if (typed > 0)
      await page.notifier.waitFor(() => page.blocker || !page.navigation.isUnderWay(order.document.frame.id), deadline);
    const last = typed === characters.length - 1;
    const intent = {
      kind: "type",
      text: character,
      first: typed === 0,
      whole: last ? text : undefined,
      spends,
      secretFor,
    } as const;
    const next = first ? { node: { ref: first.node.ref }, pageCheck: undefined } : {};
    const done = await perform_(action, {
      ...order,
      ...next,
      intent,
      changesChars: last ? order.changesChars : undefined,
    }).catch((error: unknown) => {
      throw error instanceof PillionError && typed > 0 && !secretFor ? error.with({ typed }) : error;
    });
    first ??= done;
    if (last) return { ...done, node: first.node };
  }
  throw new PillionError("INVALID_ARGUMENT", "type needs some text.", { reason: "value" });
}

export async function fill(
  action: Action,
  order: Omit<ActionRequest, "intent">,
  intent: Extract<Intent, { kind: "fill" }>,
): Promise<Performed> {
  const first = await perform_(action, { ...order, intent });
  if (!first.node.preliminary) return first;
  const done = await perform_(action, {
    ...order,
    ...CHECKED,
    node: { ref: first.node.ref },
    intent: { ...intent, cleared: true },
  });
  return { ...done, node: first.node };
}
