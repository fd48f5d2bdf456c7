import { target } from "../../core/gate/fields.ts";
import { advice, tool } from "../../protocol/advice.ts";
import { invalid, PillionError } from "../../protocol/errors.ts";
import type { TypeIntent } from "../../protocol/kernel.ts";
import { LIMITS } from "../../protocol/limits.ts";
import { commitWaitMs, ENTRY_FIELDS, type Entry, entryOf, requireTrustedBrowser } from "./entry.ts";
import { type ActionTarget, type Performed, perform } from "./perform.ts";
import type { Step } from "./step.ts";
import { defineAction } from "./steps.ts";

/** Tab and Enter, which may move the focus. */
const MOVES = /^[\t\n]$/;

export const type = defineAction({
  action: "type",
  summary: "Type key by key, into a field or at the focus",
  doing: "Typing in",
  fields: { target: target.optional().describe("without one, the keys go to the focus"), ...ENTRY_FIELDS },
  shell: { positional: ["[target]", "[value]"], examples: ['--value "Ada" --context-id <id>'] },
  prepare(args, { runtime }) {
    const entry = entryOf("type", args, runtime);
    if (entry.text === "") throw invalid("value", "type needs some text; fill with an empty value clears a field.");
    if (entry.text.length <= LIMITS.typedLength) return { target: args.target, ...entry };
    throw new PillionError("LIMIT_EXCEEDED", `type takes at most ${LIMITS.typedLength} characters.`, {
      reason: "value",
      recovery: advice`Use ${tool("browser_interact", "fill")} for long text.`,
    });
  },
  run: async ({ target, ...entry }, step) =>
    typeCharacters(step, target === undefined ? await step.onFocus() : step.on(target), entry),
});

/** Each character is an input of its own, checked and confirmed, so that none is sent once the person steps in. */
async function typeCharacters(step: Step, start: ActionTarget, entry: Entry): Promise<Performed> {
  requireTrustedBrowser(step.action, entry);
  const { text, secretFor } = entry;
  const characters = [...new Intl.Segmenter().segment(text.replaceAll("\r\n", "\n"))].map(({ segment }) => segment);
  const { page, deadline } = step.action;
  const typeAt = (
    index: number,
    target: ActionTarget,
    more: Pick<TypeIntent, "first" | "needsKnownFocus">,
  ): Promise<Performed> => {
    const next = characters[index + 1];
    const typing = (): { text: string; isAfterTab: boolean } => {
      const tabs = characters.slice(0, index).filter((each) => each === "\t").length;
      return { text: text.split("\t")[tabs] ?? "", isAfterTab: tabs > 0 };
    };
    return perform(
      { ...target, typing: secretFor ? undefined : typing, withChanges: next === undefined && start.withChanges },
      {
        kind: "type",
        text: characters[index] ?? "",
        endsRun: next === undefined || MOVES.test(next),
        mayCommit: /\n|(?:^|\t) /.test(text),
        waitMs: commitWaitMs(step.action),
        secretFor,
        ...more,
      },
    );
  };

  const first = await typeAt(0, start, { first: true, needsKnownFocus: !start.node && !start.pageCheck });
  let focus: ActionTarget = { ...start, node: undefined, pageCheck: undefined };
  // A click has chosen a cell, and the typing now begins wherever that has left the focus.
  let latest = first.node.preliminary ? await typeAt(0, focus, { first: true }) : first;
  for (let typed = 1; typed < characters.length; typed++) {
    try {
      // Enter may have sent the form, and a page that is leaving would lose the next key.
      await page.notifier.waitFor(() => page.blocker || !page.navigation.isUnderWay(focus.document.frame.id), deadline);
      const document = characters[typed - 1] === "\t" ? await step.documentAfterTab() : focus.document;
      const changesFrame = document !== focus.document;
      if (changesFrame) {
        step.watcher.actedIn(focus.document, undefined);
        focus = { ...focus, document };
      }
      latest = await typeAt(typed, focus, { first: changesFrame });
    } catch (error) {
      throw error instanceof PillionError && !secretFor ? error.with({ typed }) : error;
    }
  }
  return latest.document === first.document ? { ...latest, node: first.node } : latest;
}
