// The sample was written by the first release. Never regenerate it: add a new sample beside it for a new format.
import { cpSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { expect, test } from "vitest";
import { renderReport } from "../../src/store/report/report.ts";
import { checkStore } from "../../src/store/runs/migrate.ts";
import { RunReader } from "../../src/store/runs/reader.ts";
import { openStore, scratchHome } from "./scratch-home.ts";

test("the stored v1 sample opens", () => {
  const home = scratchHome();
  cpSync(fileURLToPath(new URL("sample-v1", import.meta.url)), home.path("runtime"), { recursive: true });
  expect(checkStore(home)).toMatchObject({
    ok: true,
    problems: [],
    versions: { "pillion.run.v1": 2, "pillion.browser-job.v1": 2 },
  });

  const store = openStore(home);
  const runs = store.list().items;
  expect(runs).toMatchObject([
    { kind: "prepared", state: "completed", workspace_key: "../Büro", summary: "Nothing to pay." },
    { kind: "automatic", state: "open", workspace_key: "default", session: "s1" },
  ]);
  expect(store.list({ workspace_key: "../Büro" }).items).toEqual([runs[0]]);

  expect(store.jobs.list().items.map(({ job_id }) => store.jobs.result(job_id))).toMatchObject([
    { job: { state: "interrupted" } },
    { job: { state: "completed" }, result: { rows: 3 } },
  ]);

  const run = store.run(runs[1]?.run_id ?? "");
  expect(run.idempotency.begin("paid", "click Pay")).toEqual({ state: "settled", outcome: { ok: true } });
  expect(run.idempotency.begin("cut-off", "click Send")).toEqual({ state: "unknown" });
  expect(run.idempotency.begin("refused", "click Save")).toEqual({ state: "new" });

  const history = new RunReader(home).history(run.id);
  expect(new Set(history.events.map(({ type }) => type))).toEqual(
    new Set(["call", "activity", "control", "job", "note"]),
  );
  expect(renderReport(history)).toMatch(/€40.*€55.*data:image\/png/s);
});
