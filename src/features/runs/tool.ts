import * as z from "zod";
import type { CallContext } from "../../core/gate/call-context.ts";
import { label, likelyFields, listLimit } from "../../core/gate/fields.ts";
import { defineOperation, defineTool } from "../../core/gate/operation.ts";
import { remoteClientOf } from "../../protocol/clients.ts";
import { invalid } from "../../protocol/errors.ts";
import type { RunRecord } from "../../store/runs/records.ts";
import { findRun, listed, runId } from "./find-run.ts";

function shown({ response }: CallContext, run: RunRecord): Partial<RunRecord> {
  const { schema: _schema, group: _group, token_id: _token, ...rest } = run;
  return response.full ? run : rest;
}

const text = z.string().min(1);

const prepare = defineOperation({
  action: "prepare",
  summary: "Begin a run that outlasts sessions",
  fields: {
    text: text.optional().describe("its title"),
    workspace_key: label.optional().describe("the workspace that it belongs to"),
    task_id: label.optional().describe("the task that it belongs to"),
  },
  access: "manage_daemon",
  effect: "manages",
  async run({ text, workspace_key, task_id }, call) {
    const { store } = call.runtime;
    const scrubber = call.runtime.scrubber.forStore;
    return shown(
      call,
      store.prepare({
        kind: "prepared",
        token_id: remoteClientOf(call.client.id)?.id,
        title: text && scrubber.body(text),
        workspace_key,
        task_id,
      }).info,
    );
  },
});

const recordEvent = defineOperation({
  action: "record_event",
  summary: "Put a note in the run",
  fields: {
    run_id: runId.optional(),
    text: text.describe("the note"),
    data: z
      .record(z.string(), z.unknown())
      .meta(likelyFields("detail"))
      .optional()
      .describe("an object to keep with the note"),
  },
  access: "manage_daemon",
  effect: "manages",
  shell: { name: "note", positional: ["<text>"] },
  async run(args, call) {
    const scrubber = call.runtime.scrubber.forStore;
    const run = findRun(call, args);
    run.record({ type: "note", text: scrubber.body(args.text), data: scrubber.data(args.data) });
    return { run_id: run.id };
  },
});

const status = defineOperation({
  action: "status",
  summary: "Show a run and its latest events",
  fields: { run_id: runId.optional(), limit: listLimit.optional() },
  access: "manage_daemon",
  effect: "reads",
  async run(args, call) {
    const { run, problems, ...rest } = findRun(call, args).status(args.limit);
    for (const { message } of problems) call.response.warn(message);
    return { ...shown(call, run), ...rest };
  },
});

const finish = defineOperation({
  action: "finish",
  summary: "End a prepared run",
  fields: {
    run_id: runId.describe("the run"),
    text: text.optional().describe("its summary"),
    state: z.enum(["completed", "failed", "cancelled"]).optional().describe("how it ended"),
  },
  access: "manage_daemon",
  effect: "manages",
  async run(args, call) {
    const run = findRun(call, args);
    if (run.info.kind === "automatic") throw invalid("run_id", "A session's own run ends when the session stops.");
    return shown(
      call,
      run.finish({ state: args.state, summary: args.text && call.runtime.scrubber.forStore.body(args.text) }),
    );
  },
});

const list = defineOperation({
  action: "list",
  summary: "List the latest runs",
  fields: { workspace_key: label.optional().describe("only those of this workspace"), limit: listLimit.optional() },
  access: "manage_daemon",
  effect: "reads",
  shell: { name: "runs" },
  async run({ workspace_key, limit }, call) {
    const { items, ...more } = listed(
      call,
      call.runtime.store.list({ workspace_key, token_id: remoteClientOf(call.client.id)?.id, limit }),
    );
    return { runs: items.map((run) => shown(call, run)), ...more };
  },
});

export const runOpsTool = defineTool({
  name: "browser_run_ops",
  description: "The lasting record of a task; without run_id, the session's own. text is a title, note or summary.",
  servers: ["browser"],
  helpGroup: "Scripts, runs and tabs",
  shell: { name: "run", summary: "Prepare, inspect or finish a run", positional: ["<action>", "[run_id]"] },
  operations: [prepare, recordEvent, status, finish, list],
});
