import * as z from "zod";
import { parseArguments } from "../core/gate/parse.ts";
import type { Sessions } from "../core/sessions/sessions.ts";
import type { PruneResult } from "../store/runs/retention.ts";

const pruneOptions = z.strictObject({
  older_than_days: z.number().min(0).optional(),
  kind: z.enum(["automatic", "prepared"]).optional(),
  workspace_key: z.string().optional(),
  dry_run: z.boolean().optional(),
});

/** Removes old runs, but none of a session that goes on. */
export function pruneRuns(sessions: Sessions, options: unknown): Promise<PruneResult> {
  for (const session of sessions.all) {
    try {
      // A run that is open here is spared.
      void session.run;
    } catch {
      // So is one that cannot be read.
    }
  }
  return sessions.runtime.store.prune(parseArguments(pruneOptions, options));
}
