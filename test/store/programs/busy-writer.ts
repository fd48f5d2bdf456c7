// Works the store without pause until it is killed. Its output stands for the world outside the store:
// "ack" lines for what the store acknowledged, "effect" lines for what would have reached a page.
import { writeSync } from "node:fs";
import { PillionError } from "../../../src/protocol/errors.ts";
import { Home } from "../../../src/store/home.ts";
import { RunStore } from "../../../src/store/runs/store.ts";

const [runId = "", firstStep = "0"] = process.argv.slice(2);

function say(...words: (string | number)[]): void {
  writeSync(1, `${words.join(" ")}\n`);
}

/** An effect takes a moment, so that many kills fall between it and the record of its outcome. */
function dispatch(kind: "job" | "key", id: string | number): void {
  say("effect", kind, id);
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 0.5);
}

function runJob(jobId: string): void {
  store.jobs.transition(jobId, { state: "running" });
  dispatch("job", jobId);
  store.jobs.transition(jobId, { state: "completed", result: jobId });
  say("ack job", jobId);
}

say("ready");
const store = new RunStore(new Home());
const run = store.run(runId);

// Like a careless daemon, it tries to take up the jobs of the process before it.
for (const { job_id } of store.jobs.list({ limit: 2 }).items) {
  try {
    runJob(job_id);
  } catch (thrown) {
    if (PillionError.from(thrown).code !== "INVALID_ARGUMENT") throw thrown;
  }
}

for (let step = Number(firstStep); ; step++) {
  const key = `key-${step}`;
  if (run.idempotency.begin(key, "click").state === "new") {
    dispatch("key", step);
    run.idempotency.settle(key, step);
    say("ack key", step);
  }
  // Some lines span several pages of memory, where a kill can tear a write.
  const text = `${process.pid}-${step}`;
  run.record({ type: "note", text, data: "é".repeat(step % 7 === 0 ? 6000 : 10) });
  say("ack event", text);
  if (step % 4 === 0) runJob(store.jobs.create(run, { script: "1" }).job_id);
  if (step % 9 === 0) {
    const other = store.prepare({ kind: "prepared", workspace_key: `workspace ${step % 2}` });
    say("ack run", other.id);
    other.saveArtifact("page.txt", text);
    other.finish();
  }
}
