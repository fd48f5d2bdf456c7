import * as z from "zod";
import type { ScriptResult } from "../../browser/page/script-execution.ts";
import type { Address, CallContext } from "../../core/gate/call-context.ts";
import { CONTEXT_FIELDS, confirm, idempotencyKey, listLimit, maxChars, UNLISTED } from "../../core/gate/fields.ts";
import { defineOperation, defineTool } from "../../core/gate/operation.ts";
import type { JobRecord } from "../../store/runs/records.ts";
import { findRun, listed, requireOwner, runId } from "../runs/index.ts";
import { awaitJob, cancelJob, startJob } from "./jobs.ts";
import { prepareScript, script } from "./running.ts";

const jobId = z.string().max(100).describe("from starting or listing jobs");

function shown({ response }: CallContext, job: JobRecord): Partial<JobRecord> {
  const { schema: _schema, group: _group, session: _session, ...rest } = job;
  return response.full ? job : rest;
}

function findJob(call: CallContext, args: Address & { job_id: string }): JobRecord {
  const job = call.runtime.store.jobs.get(args.job_id);
  requireOwner(call, args, job, "job_id");
  return job;
}

const start = defineOperation({
  action: "start",
  summary: "Run a script in the background",
  fields: {
    script,
    run_id: runId.optional(),
    max_chars: maxChars.optional(),
    ...CONTEXT_FIELDS,
    confirm: confirm.meta(UNLISTED),
    idempotency_key: idempotencyKey,
  },
  access: "queue_job",
  effect: "acts",
  shell: { name: "job-start", positional: ["<script>"] },
  prepare: async (args) => ({ args, prepared: await prepareScript(args.script, false) }),
  async run({ args, prepared }, context) {
    const { job_id, run_id, state } = await startJob(context, findRun(context, args), prepared, args);
    return { job_id, run_id, state };
  },
});

const status = defineOperation({
  action: "status",
  summary: "Show a job's state",
  fields: { job_id: jobId },
  access: "manage_daemon",
  effect: "reads",
  run: async (args, call) => shown(call, findJob(call, args)),
});

const result = defineOperation({
  action: "result",
  summary: "Show a job's result, waiting for it if timeout_ms is given",
  fields: { job_id: jobId },
  access: "manage_daemon",
  effect: "reads",
  async run(args, call) {
    const job = findJob(call, args);
    if (args.timeout_ms !== undefined) await awaitJob(job, call.deadline);
    const { job: latest, result } = call.runtime.store.jobs.result(job.job_id);
    return { ...shown(call, latest), ...(result as ScriptResult | undefined) };
  },
});

const cancel = defineOperation({
  action: "cancel",
  summary: "Cancel a job, and say whether its script has stopped",
  fields: { job_id: jobId },
  access: "manage_daemon",
  effect: "manages",
  async run(args, call) {
    const outcome = await cancelJob(findJob(call, args));
    return { ...shown(call, call.runtime.store.jobs.get(args.job_id)), script: outcome };
  },
});

const list = defineOperation({
  action: "list",
  summary: "List a session's jobs",
  fields: { run_id: runId.optional(), limit: listLimit.optional() },
  access: "manage_daemon",
  effect: "reads",
  shell: { name: "jobs" },
  async run(args, call) {
    const { items, ...more } = listed(
      call,
      call.runtime.store.jobs.list({ run: findRun(call, args), limit: args.limit }),
    );
    return { jobs: items.map((job) => shown(call, job)), ...more };
  },
});

export const jobOpsTool = defineTool({
  name: "browser_job_ops",
  description: "Run a long script in the background. result waits if given timeout_ms.",
  servers: ["browser"],
  helpGroup: "Scripts, runs and tabs",
  shell: {
    name: "job",
    summary: "Inspect or cancel a job",
    positional: ["<action>", "<job_id>"],
    actions: ["status", "result", "cancel"],
  },
  operations: [start, status, result, cancel, list],
});
