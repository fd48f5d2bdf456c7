import * as z from "zod";
import type { ActionContext } from "../../core/gate/action-context.ts";
import { label } from "../../core/gate/fields.ts";
import type { ArgsOf } from "../../core/gate/operation.ts";
import { need } from "../../core/gate/parse.ts";
import type { Runtime } from "../../core/runtime.ts";
import { mayGetSecrets } from "../../core/tabs/stored-secrets.ts";
import { invalid, PillionError } from "../../protocol/errors.ts";
import { DURATIONS, LIMITS } from "../../protocol/limits.ts";
import { readSecrets } from "../../store/secrets.ts";

/** Text for `fill` or `type` to enter. A stored secret comes with the one origin at which it may be entered. */
export interface Entry {
  text: string;
  secretFor?: string | undefined;
}

export const ENTRY_FIELDS = {
  value: z.string().max(LIMITS.valueLength).optional().describe("the text"),
  secret: label.optional().describe("the name of an entry of `pillion secret set`, in place of the value"),
};

export function entryOf(
  action: string,
  { value, secret: name }: ArgsOf<typeof ENTRY_FIELDS>,
  { home, scrubber }: Runtime,
): Entry {
  if (name === undefined) return { text: need(value, "value", action).toWellFormed() };
  if (value !== undefined) throw invalid("secret", "Give value or secret, not both.");
  const secrets = readSecrets(home);
  const secret = secrets.find((each) => each.name === name);
  if (!secret) {
    throw new PillionError("NOT_FOUND", "No secret of this name is stored.", {
      reason: "secret",
      secrets: secrets.map((each) => each.name),
      recovery: "Ask the operator to store it with `pillion secret set`, or request help.",
    });
  }
  scrubber.keep(secret.value, secret.origin);
  return { text: secret.value, secretFor: secret.origin };
}

export function requireTrustedBrowser({ session }: ActionContext, { secretFor }: Entry): void {
  if (secretFor === undefined || mayGetSecrets(session)) return;
  throw new PillionError("FORBIDDEN", "Stored secrets are not sent to this endpoint, which is on another machine.", {
    reason: "secret_endpoint",
    recovery: "The operator can allow its host with `pillion config add secret_endpoints HOST`.",
  });
}

/** How long the kernel may wait for the page to show the text. Its verdict has to arrive within the call. */
export function commitWaitMs({ deadline }: ActionContext): number {
  return Math.min(DURATIONS.lateCommitMs, deadline.waitBudgetMs / 2);
}
