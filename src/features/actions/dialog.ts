import * as z from "zod";
import type { Dialog } from "../../browser/page/page.ts";
import type { ActionContext } from "../../core/gate/action-context.ts";
import { defineOperation } from "../../core/gate/operation.ts";
import { advice, SYNC } from "../../protocol/advice.ts";
import { PillionError } from "../../protocol/errors.ts";
import { LIMITS } from "../../protocol/limits.ts";
import type { Saved } from "../../store/output-file.ts";
import { observeNetwork } from "../logs/index.ts";
import { ActionWatcher } from "./action-watcher.ts";
import { approveAnswer } from "./approval.ts";
import { changesBehindDialog } from "./confirmation.ts";
import { CALL_FIELDS } from "./steps.ts";

/** Sends the answer by calling `answer`, and finishes the action that the dialog interrupted. */
type Continuation = (action: ActionContext, answer: () => Promise<void>) => Promise<{ file?: Saved }>;

const continuations = new WeakMap<Dialog, Continuation>();

export function whenAccepted(dialog: Dialog, continuation: Continuation): void {
  continuations.set(dialog, continuation);
}

/** The page cannot be read while a dialog is open, so the dialog itself is checked in its place. */
export const answerDialog = defineOperation({
  action: "dialog",
  summary: "Answer the open dialog",
  fields: {
    accept: z.boolean().describe("true presses OK, and false Cancel"),
    value: z.string().max(LIMITS.valueLength).optional().describe("the answer to a prompt"),
    ...CALL_FIELDS,
  },
  access: "answer_dialog",
  effect: "acts",
  shell: { name: "dialog", examples: ["--accept", "--no-accept"] },
  run: ({ accept, value, view, network_observation }, action) =>
    observeNetwork(action, network_observation, async () => {
      const { page, tab, deadline } = action;
      const { dialog } = page;
      if (!dialog) {
        throw new PillionError("NOT_FOUND", "No dialog is open.", {
          reason: "dialog",
          recovery: advice`Call ${SYNC} to see the page.`,
        });
      }
      action.response.record.noteDialog(dialog.message);
      tab.seen.requireDialog(dialog);
      await approveAnswer(action, dialog, accept, value);
      const watcher = new ActionWatcher(action);
      const answer = async (): Promise<void> => {
        action.dispatching(page.dialogFrameId || undefined);
        tab.person.answering = true;
        await deadline.race(page.answerDialog(accept, value));
        await page.notifier.waitFor(() => page.dialog !== dialog, deadline);
        action.confirmed();
      };
      const continuation = accept || dialog.type === "alert" ? continuations.get(dialog) : undefined;
      const finished = continuation ? await continuation(action, answer) : await answer().then(() => ({}));
      const late = await changesBehindDialog(action);
      if (late) watcher.actedIn(late.document, late.changes);
      await watcher.collectChanges();
      await watcher.settle();
      return { ...finished, ...(await watcher.report({ view })) };
    }),
});
