import { rmSync } from "node:fs";
import { expect, test } from "vitest";
import { errorFrom, openStore, scratchHome } from "../../../test/store/scratch-home.ts";
import { checkStore } from "./migrate.ts";

test("a job runs once, ends once, and leaves its states in the run", () => {
  const store = openStore();
  const { jobs } = store;
  const run = store.prepare({ kind: "automatic" });
  const { job_id } = jobs.create(run, { script: "count()" });
  const refusedReason = (change: Parameters<typeof jobs.transition>[1]): string =>
    errorFrom(() => jobs.transition(job_id, change)).details.reason;

  expect(refusedReason({ state: "completed", result: 1 })).toBe("job_id");
  jobs.transition(job_id, { state: "running" });
  expect(refusedReason({ state: "running" })).toBe("job_id");
  expect(jobs.result(job_id)).toEqual({ job: jobs.list({ unfinished: true }).items[0] });
  jobs.transition(job_id, { state: "completed", result: [1, null] });
  expect(refusedReason({ state: "cancelled" })).toBe("job_id");

  expect(jobs.result(job_id).result).toEqual([1, null]);
  expect(jobs.list({ unfinished: true }).items).toEqual([]);
  expect(run.status().recent_events).toMatchObject([
    { state: "pending" },
    { state: "running" },
    { state: "completed" },
  ]);
});

test("jobs are listed for all runs or one", () => {
  const store = openStore();
  const [one, two] = [store.prepare({ kind: "automatic" }), store.prepare({ kind: "automatic" })];
  const [a, b, c] = [one, two, one].map((run) => store.jobs.create(run, { script: "1" }));
  expect(store.jobs.list({ limit: 2 })).toEqual({ items: [c, b], more: true, problems: [] });
  expect(store.jobs.list({ run: one }).items).toEqual([c, a]);
  expect(store.jobs.list({ run: two, unfinished: true }).items).toEqual([b]);
});

test.each(["intact", "lost"])("a restart interrupts unfinished jobs, with their index %s", (index) => {
  const home = scratchHome();
  const first = openStore(home);
  const run = first.prepare({ kind: "automatic" });
  const create = (): string => first.jobs.create(run, { script: "1" }).job_id;
  const pending = create();
  first.jobs.transition(create(), { state: "running" });
  first.jobs.transition(create(), { state: "failed", error: { code: "ACTION_FAILED", effect_state: "unknown" } });
  first.close();
  if (index === "lost") rmSync(home.path("runtime", "unfinished-jobs.ndjson"));

  const { jobs } = openStore(home);
  expect(checkStore(home).ok).toBe(index === "intact");
  expect(errorFrom(() => jobs.transition(pending, { state: "running" })).message).toContain("is interrupted");
  expect(jobs.list().items).toMatchObject([
    { state: "failed", error: { code: "ACTION_FAILED" } },
    { state: "interrupted" },
    { state: "interrupted" },
  ]);
  expect(checkStore(home).ok).toBe(true);
});
