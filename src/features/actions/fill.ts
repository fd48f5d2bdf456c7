import * as z from "zod";
import { label, target } from "../../core/gate/fields.ts";
import type { ArgsOf } from "../../core/gate/operation.ts";
import { need } from "../../core/gate/parse.ts";
import type { Runtime } from "../../core/runtime.ts";
import { advice, tool } from "../../protocol/advice.ts";
import { invalid, PillionError } from "../../protocol/errors.ts";
import { LIMITS } from "../../protocol/limits.ts";
import { readSecrets } from "../../store/secrets.ts";
import type { ActionTarget, Performed } from "./perform.ts";
import { followUp, perform } from "./perform.ts";
import { defineAction } from "./steps.ts";

/** Text to enter. A stored secret comes with the one origin at which it may be entered. */
interface Entry {
  target: string;
  text: string;
  secretFor?: string | undefined;
}

const ENTRY_FIELDS = {
  target,
  value: z.string().max(LIMITS.valueLength).optional().describe("the text"),
  secret: label.optional().describe("the name of an entry of `pillion secret set`, in place of the value"),
};

export const fill = defineAction({
  action: "fill",
  summary: "Replace a field's text",
  doing: "Filling in",
  fields: ENTRY_FIELDS,
  shell: {
    positional: ["<target>", "[value]"],
    examples: ['@e3 "Ada Lovelace" --context-id <id>', "@e4 --secret shop --context-id <id>"],
  },
  prepare: (args, { runtime }) => entryOf("fill", args, runtime),
  async run({ target, text, secretFor }, step) {
    const field = step.on(target);
    const first = await perform(field, { kind: "fill", text, secretFor });
    if (!first.node.preliminary) return first;
    const second = await perform(followUp(field, first.node.ref), { kind: "fill", text, secretFor, cleared: true });
    return { ...second, node: first.node };
  },
});

export const type = defineAction({
  action: "type",
  summary: "Type into a field, key by key",
  doing: "Typing in",
  fields: ENTRY_FIELDS,
  shell: { positional: ["<target>", "[value]"] },
  prepare(args, { runtime }) {
    const entry = entryOf("type", args, runtime);
    if (entry.text === "") throw invalid("value", "type needs some text; fill with an empty value clears a field.");
    if (entry.text.length <= LIMITS.typedLength) return entry;
    throw new PillionError("LIMIT_EXCEEDED", `type takes at most ${LIMITS.typedLength} characters.`, {
      reason: "value",
      recovery: advice`Use ${tool("browser_interact", "fill")} for long text.`,
    });
  },
  run: (entry, step) => typeCharacters(step.on(entry.target), entry),
});

function entryOf(
  action: string,
  { target, value, secret: name }: ArgsOf<typeof ENTRY_FIELDS>,
  { home, scrubber }: Runtime,
): Entry {
  if (name === undefined) return { target, text: need(value, "value", action).toWellFormed() };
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
  scrubber.keep(secret.value);
  return { target, text: secret.value, secretFor: secret.origin };
}

/** Each character is an input of its own, checked and confirmed, so that none is sent once the person steps in. */
async function typeCharacters(field: ActionTarget, { text, secretFor }: Entry): Promise<Performed> {
  const characters = [...new Intl.Segmenter().segment(text.replaceAll("\r\n", "\n"))].map(({ segment }) => segment);
  const { page, deadline } = field.action;
  const typeAt = (index: number, target: ActionTarget): Promise<Performed> => {
    const isLast = index === characters.length - 1;
    return perform(
      { ...target, withChanges: isLast && field.withChanges },
      {
        kind: "type",
        text: characters[index] ?? "",
        first: index === 0,
        whole: isLast ? text : undefined,
        spends: text.includes("\n"),
        secretFor,
      },
    );
  };

  const first = await typeAt(0, field);
  const sameField = { ...field, node: { ref: first.node.ref }, pageCheck: undefined };
  let latest = first;
  for (let typed = 1; typed < characters.length; typed++) {
    // Enter may have sent the form, and a page that is leaving would lose the next key.
    await page.notifier.waitFor(() => page.blocker || !page.navigation.isUnderWay(field.document.frame.id), deadline);
    latest = await typeAt(typed, sameField).catch((error: unknown) => {
      throw error instanceof PillionError && !secretFor ? error.with({ typed }) : error;
    });
  }
  return { ...latest, node: first.node };
}
