import * as z from "zod";
import { CONTEXT_FIELDS, listLimit } from "../../../core/gate/fields.ts";
import { defineOperation, defineTool } from "../../../core/gate/operation.ts";
import { need } from "../../../core/gate/parse.ts";
import { advice, field, tool } from "../../../protocol/advice.ts";
import { invalid, PillionError } from "../../../protocol/errors.ts";
import { HOOK_KINDS } from "../../../protocol/hooks.ts";
import { REVERSE } from "../../../protocol/limits.ts";
import { checkPageForScript } from "../../scripts/index.ts";
import type { Hook } from "../hooks.ts";
import { inspect } from "../inspection.ts";
import { describeRecords, recordsOf } from "../records.ts";
import { dropped, limit, MANAGES, READS, rest, TOOL, text } from "./fields.ts";

function describeHook({ request: { id, kind, name, limit }, early, calls }: Hook) {
  return { id, kind, name, early, calls, ...(calls >= limit && { full: true }) };
}

const add = defineOperation({
  action: "add",
  summary: "Start recording a kind of call",
  fields: {
    kind: z.enum(HOOK_KINDS).optional().describe("what to hook"),
    name: text
      .max(200)
      .regex(/^[\w$]+(?:\.[\w$]+)*$/, "it must be a path such as app.sign")
      .optional()
      .describe("a function's path from the global object, such as app.sign"),
    early: z.boolean().default(false).describe("also hook later documents, ahead of their scripts"),
    limit: listLimit.default(REVERSE.hookCalls).describe("record at most this many calls"),
    ...CONTEXT_FIELDS,
  },
  access: "act_on_page",
  effect: "acts",
  prepare({ kind: asked, name, early, limit }) {
    const kind = need(asked ?? (name === undefined ? undefined : "function"), "kind", "add");
    if ((kind === "function") !== (name !== undefined))
      throw invalid("name", "name goes with kind function, which needs it.");
    if (name !== undefined && /(?:^|\.)eval$/.test(name))
      throw invalid("name", "Use kind eval, which leaves eval as it is.");
    return { kind, name, early, limit };
  },
  async run({ kind, name, early, limit }, action) {
    const { hooks } = (await inspect(action)).inspector;
    const twin = hooks.all.find(({ request }) => request.kind === kind && request.name === name);
    if (twin) throw invalid("kind", `Hook ${twin.request.id} records this already: remove it first.`);
    if (hooks.all.length >= REVERSE.hooks)
      throw new PillionError("LIMIT_EXCEEDED", `A tab may have ${REVERSE.hooks} hooks.`, { reason: "hooks" });

    // A hook goes into every frame.
    const note = "A hook replaces a function of the page with one that also records its calls.";
    await action.consent.requireForCode(action.page.frames.all, () => ({
      question: { action: `Hook ${name ?? kind}${early ? ", in later pages too" : ""}`, note },
    }));
    const hook = await hooks.prepare({ kind, name, limit }, early);
    await checkPageForScript(action);
    action.dispatching();
    if ((await action.deadline.race(hooks.add(hook))) || early) {
      action.confirmed();
      return describeHook(hook);
    }
    await hooks.remove([hook]);
    action.hadNoEffect();
    throw new PillionError("NOT_FOUND", "No frame or worker has a replaceable function of this name.", {
      reason: "name",
      recovery: advice`Pass ${field("early", true)} to wait for it; for a function inside a bundle, set a logpoint with ${tool("js_debugger", "break")}.`,
    });
  },
});

const read = defineOperation({
  action: "read",
  summary: "Read what hooks and logpoints have recorded",
  fields: {
    id: text.optional().describe("only this hook or logpoint"),
    cursor: z.int().min(0).default(0).describe("go on from an earlier reply"),
    limit,
  },
  ...READS,
  async run({ id, cursor, limit }, context) {
    const inspection = await inspect(context);
    const { hooks } = inspection.inspector;
    const unread = recordsOf(inspection, id).filter(({ serial }) => serial > cursor);
    const shown = unread.slice(0, limit);
    return {
      hooks: hooks.all.map(describeHook),
      records: await describeRecords(inspection, shown),
      cursor: shown.at(-1)?.serial ?? cursor,
      ...rest(context, unread.length, limit, advice`Pass ${field("cursor")}.`),
      ...dropped(hooks.dropped),
    };
  },
});

const remove = defineOperation({
  action: "remove",
  summary: "Remove a hook, or all of them",
  fields: { id: text.optional().describe("only this hook") },
  ...MANAGES,
  async run({ id }, context) {
    const { hooks } = (await inspect(context)).inspector;
    const leaving = hooks.all.filter(({ request }) => (id ?? request.id) === request.id);
    if (id !== undefined && leaving.length === 0)
      throw new PillionError("NOT_FOUND", "This tab has no such hook.", { reason: "id" });
    await hooks.remove(leaving);
    return { removed: leaving.map(({ request }) => request.id) };
  },
});

export const hooksTool = defineTool({
  name: "js_hooks",
  description:
    "Record calls with arguments, result and callers. add needs context_id and observation_id; name is a global path such as app.sign; early also hooks later documents before their first script. read includes logpoints. remove without id removes all.",
  ...TOOL,
  shell: { name: "js-hooks", summary: "Record the page's calls", positional: ["<action>", "[kind]"] },
  operations: [add, read, remove],
});
