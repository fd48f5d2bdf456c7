import * as z from "zod";
import type { Call } from "../../core/gate/call-context.ts";
import { label } from "../../core/gate/fields.ts";
import { defineTool, need, only } from "../../core/gate/operation.ts";
import { invalid } from "../../protocol/errors.ts";
import type { RunRecord } from "../../store/runs/records.ts";
import type { RunStatus } from "../../store/runs/run.ts";
import { listed, listLimit } from "../../tools/listing.ts";
import { runOf } from "./find-run.ts";

const TAKES = {
  prepare: ["text", "workspace_key", "task_id"],
  record_event: ["run_id", "text", "data"],
  status: ["run_id", "limit"],
  finish: ["run_id", "text", "state"],
  list: ["workspace_key", "limit"],
};

type Shown = Partial<RunRecord>;

export type RunData = Shown & Partial<Omit<RunStatus, "run" | "problems">> & { runs?: Shown[]; more?: string };

function shown(call: Call, run: RunRecord): Shown {
  const { schema: _schema, group: _group, ...rest } = run;
  return call.full ? run : rest;
}

export const runOpsTool = defineTool({
  name: "browser_run_ops",
  description: "The lasting record of a task; without run_id, the session's own. text is a title, note or summary.",
  effect: "manages",
  servers: ["browser"],
  fields: {
    action: z.enum(["prepare", "record_event", "status", "finish", "list"]),
    run_id: z.string().max(100).optional(),
    text: z.string().min(1).optional(),
    data: z.record(z.string(), z.unknown()).optional(),
    state: z.enum(["completed", "failed", "cancelled"]).optional(),
    workspace_key: label.optional(),
    task_id: label.optional(),
    limit: listLimit.optional(),
  },
  verbs: [
    { name: "run", summary: "Prepare, inspect or finish a run", positional: ["<action>", "[run_id]"] },
    {
      name: "note",
      summary: "Put a note in the run",
      fixed: { action: "record_event" },
      positional: ["<text>"],
      flags: TAKES.record_event,
    },
    { name: "runs", summary: "List the latest runs", fixed: { action: "list" }, flags: TAKES.list },
  ],
  async run(args, call): Promise<RunData> {
    const { store, scrubber } = call.runtime;
    const { action, limit } = args;
    only(args, action, TAKES[action]);
    const { workspace_key, task_id } = args;
    const text = args.text && scrubber.body(args.text);
    switch (action) {
      case "prepare":
        return shown(call, store.prepare({ kind: "prepared", title: text, workspace_key, task_id }).info);
      case "record_event": {
        const run = runOf(call, args.run_id);
        run.record({ type: "note", text: need(text, "text", action), data: scrubber.data(args.data) });
        return { run_id: run.id };
      }
      case "status": {
        const { run, problems, ...rest } = runOf(call, args.run_id).status(limit);
        call.warnings.push(...problems.map(({ message }) => message));
        return { ...shown(call, run), ...rest };
      }
      case "finish": {
        const run = runOf(call, need(args.run_id, "run_id", action));
        if (run.info.kind === "automatic") throw invalid("run_id", "A session's own run ends when the session stops.");
        return shown(call, run.finish({ state: args.state, summary: text }));
      }
      case "list": {
        const { items, ...more } = listed(call, store.list({ workspace_key, limit }));
        return { runs: items.map((run) => shown(call, run)), ...more };
      }
    }
  },
});
