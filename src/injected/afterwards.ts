/** What a read notes for later checks is no part of its answer, which is sent first. */

let chores: (() => void)[] | undefined;

/** Runs `chore` before any script of the page does: at once, or within `answerFirst` when the answer has left. */
export function afterAnswer(chore: () => void): void {
  if (chores) chores.push(chore);
  else chore();
}

/**
 * The debugger sends its reply from the microtask that follows `resolve`, and the chores run in the one after that.
 * All is one task, provided that a `work` with chores awaits nothing but microtasks.
 */
export function answerFirst<Answer>(work: () => Promise<Answer>): { then(resolve: (answer: Answer) => void): void } {
  return {
    // biome-ignore lint/suspicious/noThenProperty: a promise would be settled before the debugger has begun to wait
    async then(resolve): Promise<void> {
      const own: (() => void)[] = [];
      chores = own;
      const answer = work();
      chores = undefined;
      resolve(await answer);
      await undefined;
      for (const chore of own) chore();
    },
  };
}
