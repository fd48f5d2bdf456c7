import * as z from "zod";
import type { Call } from "../../core/gate/call-context.ts";
import { receipts } from "../../core/gate/fields.ts";
import { defineTool, need, only } from "../../core/gate/operation.ts";
import type { JobRecord } from "../../store/runs/records.ts";
import { listed, listLimit } from "../../tools/listing.ts";
import { requireAccess, runOf } from "../runs/find-run.ts";
import { resultChars, script } from "./execute-tool.ts";
import type { ScriptResult } from "./execution.ts";
import type { Fate } from "./jobs.ts";

const TAKES = {
  start: ["script", "run_id", "max_chars", ...Object.keys(receipts)],
  status: ["job_id"],
  result: ["job_id"],
  cancel: ["job_id"],
  list: ["run_id", "limit"],
};

type Job = Partial<JobRecord>;

export type JobData = Job & ScriptResult & { script?: Fate; jobs?: Job[]; more?: string };

function shown(call: Call, job: JobRecord): Job {
  const { schema: _schema, group: _group, session: _session, ...rest } = job;
  return call.full ? job : rest;
}

export const jobOpsTool = defineTool({
  name: "browser_job_ops",
  description: "Run a long script in the background. result waits if given timeout_ms.",
  effect: "acts",
  servers: ["browser"],
  fields: {
    action: z.enum(["start", "status", "result", "cancel", "list"]),
    script: script.optional(),
    job_id: z.string().max(100).optional(),
    run_id: z.string().max(100).optional(),
    max_chars: resultChars.optional(),
    limit: listLimit.optional(),
    ...receipts,
  },
  verbs: [
    {
      name: "job-start",
      summary: "Run a script in the background",
      fixed: { action: "start" },
      positional: ["<script>"],
      flags: TAKES.start,
    },
    { name: "job", summary: "Inspect or cancel a job", positional: ["<action>", "<job_id>"], flags: [] },
    { name: "jobs", summary: "List a session's jobs", fixed: { action: "list" }, flags: TAKES.list },
  ],
  async run(args, call): Promise<JobData> {
    const { action } = args;
    const { jobs } = call.runtime.store;
    only(args, action, TAKES[action]);
    if (action === "list") {
      const { items, ...more } = listed(call, jobs.list({ run: runOf(call, args.run_id), limit: args.limit }));
      return { jobs: items.map((job) => shown(call, job)), ...more };
    }
    const { awaitJob, cancelJob, startJob } = await import("./jobs.ts");
    if (action === "start") {
      const text = need(args.script, "script", action);
      const { job_id, run_id, state } = await startJob(call, runOf(call, args.run_id), text, args);
      return { job_id, run_id, state };
    }
    const job = jobs.get(need(args.job_id, "job_id", action));
    requireAccess(call, job.session, "job_id");
    if (action === "status") return shown(call, job);
    if (action === "cancel") {
      const fate = await cancelJob(job);
      return { ...shown(call, jobs.get(job.job_id)), script: fate };
    }
    if (args.timeout_ms !== undefined) await awaitJob(job, call.deadline);
    const { job: latest, result } = jobs.result(job.job_id);
    return { ...shown(call, latest), ...(result as ScriptResult | undefined) };
  },
});
