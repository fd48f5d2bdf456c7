import { type Command, Option } from "commander";
import { DaemonSocket } from "../../client/daemon-socket.ts";
import { invalid } from "../../protocol/errors.ts";
import { Home } from "../../store/home.ts";
import { checkStore, migrateStore, type StoreCheck, type StoreMigration } from "../../store/runs/migrate.ts";
import { type PruneOptions, type PruneResult, RETENTION_DAYS } from "../../store/runs/retention.ts";
import { type Outcome, setAction } from "./command.ts";
import { runningDaemon, sendCommand } from "./daemon.ts";

interface PruneFlags {
  olderThanDays: string;
  workspaceKey?: string;
  dryRun?: boolean;
}

function described(check: StoreCheck & Partial<StoreMigration>): Outcome {
  const { root, ok, versions, drift, problems, repaired } = check;
  const records = Object.entries(versions).map(([version, count]) => `${count} ${version}`);
  const fix = drift.length > 0 ? ["Run `pillion runtime migrate --write` to rebuild the indexes."] : [];
  const lines = [
    `Store: ${root}`,
    `Records: ${records.join(", ") || "none"}`,
    ...(repaired ?? []).map(({ path }) => `Rebuilt: ${path}`),
    ...drift.map(
      ({ path, missing, stale, damaged_lines, out_of_order }) =>
        `Drift: ${path}: ${missing} missing, ${stale} stale, ${damaged_lines} damaged${out_of_order ? ", out of order" : ""}`,
    ),
    ...problems.map(({ message }) => `Problem: ${message}`),
    ...(ok ? ["Every index agrees with the records."] : fix),
  ];
  return { json: check, lines, failed: !ok };
}

async function migrate({ write }: { write?: boolean }): Promise<Outcome> {
  const home = new Home();
  if (!write) return described(checkStore(home));
  // The store takes one writer.
  const socket = await runningDaemon(home);
  return described(socket ? await sendCommand<StoreMigration>(socket, "migrate") : migrateStore(home));
}

async function prune({ olderThanDays, workspaceKey, dryRun }: PruneFlags): Promise<Outcome> {
  if (!/^\d+(?:\.\d+)?$/.test(olderThanDays))
    throw invalid("older_than_days", "--older-than-days must be a number, 0 or more.");
  const options: PruneOptions = {
    older_than_days: Number(olderThanDays),
    workspace_key: workspaceKey,
    dry_run: dryRun,
  };
  // Only a daemon knows which runs belong to sessions that go on.
  const result = await sendCommand<PruneResult>(
    await DaemonSocket.reachOrStart(new Home(), "operator"),
    "prune",
    options,
  );
  const { removed, problems } = result;
  const lines = [
    ...removed.map(({ run_id, title, task_id }) => `${run_id} ${title ?? task_id ?? ""}`.trim()),
    ...problems.map(({ message }) => `Left alone: ${message}`),
    `${dryRun ? "Would remove" : "Removed"} ${removed.length} ${removed.length === 1 ? "run" : "runs"}.`,
  ];
  return { json: result, lines };
}

export function addRuntime(program: Command): void {
  const runtime = program.command("runtime").description("Check, repair or prune the stored runs and jobs");
  setAction(
    runtime
      .command("migrate")
      .description("Check the records and indexes, or rebuild the indexes")
      .addOption(new Option("--check", "report, and write nothing (the default)").conflicts("write"))
      .option("--write", "upgrade the records and rebuild every index"),
    migrate,
  );
  setAction(
    runtime
      .command("prune")
      .description("Remove old runs, with their jobs and screenshots")
      .option("--older-than-days <days>", "since the last thing that happened in a run", String(RETENTION_DAYS))
      .option("--workspace-key <key>", "only this workspace's")
      .option("--dry-run", "list them, and remove nothing"),
    prune,
  );
}
