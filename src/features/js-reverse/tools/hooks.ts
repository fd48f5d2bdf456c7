import * as z from "zod";
import { receipts } from "../../../core/gate/fields.ts";
import { defineTool, need, only } from "../../../core/gate/operation.ts";
import { invalid, PillionError } from "../../../protocol/errors.ts";
import { HOOK_KINDS } from "../../../protocol/hooks.ts";
import { REVERSE } from "../../../protocol/limits.ts";
import { listLimit } from "../../../tools/listing.ts";
import type { Hook } from "../hooks.ts";
import { inspect } from "../inspection.ts";
import { describeRecords, recordsOf } from "../records.ts";
import { dropped, rest, text } from "./fields.ts";

const { context_id, observation_id, ignore_volatile, depends_on } = receipts;

const FIELDS = {
  add: ["kind", "name", "early", "limit", "context_id", "observation_id", "ignore_volatile", "depends_on"],
  read: ["id", "cursor", "limit"],
  remove: ["id"],
};

function describeHook({ order: { id, kind, name, limit }, early, calls }: Hook): object {
  return { id, kind, name, early, calls, ...(calls >= limit && { full: true }) };
}

export const hooksTool = defineTool({
  name: "js_hooks",
  description:
    "Record calls with arguments, result and callers. add needs context_id and observation_id; name is a global path such as app.sign; early also hooks later documents before their first script. read includes logpoints. remove without id removes all.",
  effect: "acts",
  servers: ["js-reverse"],
  fields: {
    action: z.enum(["add", "read", "remove"]),
    kind: z.enum(HOOK_KINDS).optional(),
    name: text
      .max(200)
      .regex(/^[\w$]+(?:\.[\w$]+)*$/, "it must be a path such as app.sign")
      .optional(),
    early: z.boolean().optional(),
    id: text.optional(),
    cursor: z.int().min(0).optional(),
    limit: listLimit.optional(),
    context_id,
    observation_id,
    ignore_volatile,
    depends_on,
  },
  verbs: [{ name: "js-hooks", summary: "Record the page's calls", positional: ["<action>", "[kind]"] }],
  async run(args, call): Promise<object> {
    const { action, id, name, early = false, cursor = 0 } = args;
    only(args, action, FIELDS[action]);
    const inspection = await inspect(call);
    const { hooks } = inspection.inspector;
    if (action === "read") {
      const { limit = REVERSE.listed } = args;
      const unread = recordsOf(inspection, id).filter(({ serial }) => serial > cursor);
      const page = unread.slice(0, limit);
      return {
        hooks: hooks.all.map(describeHook),
        records: await describeRecords(inspection, page),
        cursor: page.at(-1)?.serial ?? cursor,
        ...rest(unread.length, limit, "pass cursor"),
        ...dropped(hooks.dropped),
      };
    }
    if (action === "remove") {
      const leaving = hooks.all.filter(({ order }) => (id ?? order.id) === order.id);
      if (id !== undefined && leaving.length === 0)
        throw new PillionError("NOT_FOUND", "This tab has no such hook.", { reason: "id" });
      await hooks.remove(leaving);
      return { removed: leaving.map(({ order }) => order.id) };
    }
    const kind = need(args.kind ?? (name === undefined ? undefined : "function"), "kind", action);
    if ((kind === "function") !== (name !== undefined))
      throw invalid("name", "name goes with kind function, which needs it.");
    if (name !== undefined && /(?:^|\.)eval$/.test(name))
      throw invalid("name", "Use kind eval, which leaves eval as it is.");
    const twin = hooks.all.find(({ order }) => order.kind === kind && order.name === name);
    if (twin) throw invalid("kind", `Hook ${twin.order.id} records this already: remove it first.`);
    if (hooks.all.length >= REVERSE.hooks)
      throw new PillionError("LIMIT_EXCEEDED", `A tab may have ${REVERSE.hooks} hooks.`, { reason: "hooks" });
    const hook = await hooks.prepare({ kind, name, limit: args.limit ?? REVERSE.hookCalls }, early);
    const { actOnPage } = await import("../../scripts/running.ts");
    return actOnPage(call, args, async (step) => {
      step.dispatching();
      const found = await call.deadline.race(hooks.add(hook));
      if (found || early) {
        step.confirmed();
        return describeHook(hook);
      }
      await hooks.remove([hook]);
      step.swallowed();
      throw new PillionError("NOT_FOUND", "No frame or worker has a replaceable function of this name.", {
        reason: "name",
        recovery: "Pass early to wait for it; for a function inside a bundle, set a logpoint with js_debugger.",
      });
    });
  },
});
