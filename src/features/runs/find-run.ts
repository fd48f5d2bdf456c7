import type { Call } from "../../core/gate/call-context.ts";
import { PillionError } from "../../protocol/errors.ts";
import type { Run } from "../../store/runs/run.ts";

/** What belongs to a live session is that session's alone. Once it has ended, its records are open to any caller. */
export function requireAccess(call: Call, owner: string | undefined, field: "run_id" | "job_id"): void {
  if (call.sessions.all.some(({ id }) => id === owner) && call.session.id !== owner)
    throw new PillionError("NOT_FOUND", `This ${field} is another session's.`, { reason: field });
}

/** The named run, or else the session's own. */
export function runOf(call: Call, runId: string | undefined): Run {
  if (runId === undefined) return call.session.run;
  const run = call.runtime.store.run(runId);
  requireAccess(call, run.info.session, "run_id");
  return run;
}
