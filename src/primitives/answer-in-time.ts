import { PillionError } from "../protocol/errors.ts";

const ANSWER_MS = 3_000;

/** Limits the first command to an unmanaged tab, which never answers if it is frozen or crashed or shows a dialog. */
export function answerInTime<Answer>(question: Promise<Answer>): Promise<Answer> {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(() => reject(unresponsive()), ANSWER_MS);
    question.then(resolve, reject).finally(() => clearTimeout(timer));
  });
}

export function unresponsive(): PillionError {
  return new PillionError("TIMEOUT", "The tab does not answer: it is frozen, busy or crashed, or has a dialog open.", {
    reason: "tab_unresponsive",
    recovery:
      "Try again, ask the person to answer a dialog, or open the address in a new tab. Adoption wakes a frozen tab.",
  });
}
