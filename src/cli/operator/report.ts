import { resolve } from "node:path";
import type { Command } from "commander";
import { invalid, messageOf, PillionError } from "../../protocol/errors.ts";
import { replaceFile } from "../../store/disk.ts";
import { Home } from "../../store/home.ts";
import { renderReport } from "../../store/report/report.ts";
import { RunReader } from "../../store/runs/reader.ts";
import { type Outcome, setAction } from "./command.ts";

async function writeReport({ output }: { output?: string }, runId?: string): Promise<Outcome> {
  const home = new Home();
  const reader = new RunReader(home);
  const run_id = runId ?? reader.list({ limit: 1 }).items[0]?.run_id;
  if (run_id === undefined)
    throw new PillionError("NOT_FOUND", "No run has been recorded yet.", {
      reason: "run_id",
      recovery: "Start a session with `pillion open`; each has a run.",
    });
  const history = reader.history(run_id);
  // A report shows the person's pages, so it goes into no repository unless they say so.
  const path = output === undefined ? resolve(home.dir("reports"), `${run_id}.html`) : resolve(output);
  await replaceFile(path, renderReport(history)).catch((error: unknown) => {
    throw invalid("output", `The report cannot be written to ${path}: ${messageOf(error)}`);
  });
  const { events, problems } = history;
  return {
    json: { run_id, path, events: events.length, problems },
    lines: [...problems.map(({ message }) => `Warning: ${message}`), path],
  };
}

export function addReport(program: Command): void {
  setAction(
    program
      .command("report")
      .description("Write a run's timeline as one HTML page")
      .argument("[run_id]", "by default, the latest run; `pillion runs` lists them")
      .option("-o, --output <file>", "where to write it; by default, under reports/ in Pillion's home"),
    writeReport,
  );
}
