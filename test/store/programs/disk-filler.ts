// Runs with its home on a tiny file system, fills that, and prints what the store made of it.
import { rmSync, writeFileSync } from "node:fs";
import { PillionError } from "../../../src/protocol/errors.ts";
import { Home } from "../../../src/store/home.ts";
import { checkStore } from "../../../src/store/runs/migrate.ts";
import { RunStore } from "../../../src/store/runs/store.ts";

function attempt(work: () => unknown): string {
  try {
    work();
    return "done";
  } catch (thrown) {
    return PillionError.from(thrown).toBody().details.reason;
  }
}

const home = new Home();
const first = new RunStore(home);
const run = first.prepare({ kind: "automatic" });
run.record({ type: "note", text: "before" });
const { job_id } = first.jobs.create(run, { script: "1" });
first.jobs.transition(job_id, { state: "running" });

const ballast = home.path("ballast");
attempt(() => writeFileSync(ballast, Buffer.alloc(4 * 1024 * 1024)));

const whileFull = {
  // Long enough that its start fits in the file's last block and the rest does not.
  record: attempt(() => run.record({ type: "note", text: "x".repeat(60_000) })),
  begin: attempt(() => run.idempotency.begin("key", "click")),
  artifact: attempt(() => run.saveArtifact("shot.png", "screenshot")),
  finish: attempt(() => run.finish()),
  prepare: attempt(() => first.prepare({ kind: "prepared" })),
  complete: attempt(() => first.jobs.transition(job_id, { state: "completed", result: 1 })),
};
first.close();

const warnings = new Set<unknown>();
const second = new RunStore(home, { warn: (failure) => warnings.add(failure.facts.reason) });
const jobWhileFull = second.jobs.get(job_id).state;

rmSync(ballast);
const again = second.run(run.id);
again.record({ type: "note", text: "after" });
const { recent_events, artifacts } = again.status();

console.log(
  JSON.stringify({
    whileFull,
    warnings: [...warnings],
    jobWhileFull,
    notes: recent_events.flatMap((event) => (event.type === "note" ? event.text : [])),
    artifacts,
    key: again.idempotency.begin("key", "click").state,
    runs: second.list().items.map(({ state }) => state),
    problems: checkStore(home).problems,
  }),
);
