import { readdirSync } from "node:fs";
import { expect, test } from "vitest";
import { imageOf, openStore, scratchHome } from "../../../test/store/scratch-home.ts";
import type { Home } from "../home.ts";
import { checkStore } from "./migrate.ts";
import type { RunRecord } from "./records.ts";
import type { RunStore } from "./store.ts";

const DAY_MS = 86_400_000;

/** A store on day 40, with runs titled after the day of their last event. */
function agedStore(): { home: Home; store: RunStore } {
  const home = scratchHome();
  let day = 0;
  const now = (): number => 1e12 + day * DAY_MS;
  const first = openStore(home, { now });
  const old = first.prepare({ kind: "automatic", title: "auto 0", workspace_key: "gone" });
  first.jobs.transition(first.jobs.create(old, { script: "1" }).job_id, { state: "cancelled" });
  first.prepare({ kind: "prepared", title: "prepared 0" });
  const longLived = first.prepare({ kind: "automatic", title: "auto 11" });
  day = 9;
  first.prepare({ kind: "automatic", title: "auto 9" }).finish();
  day = 11;
  longLived.record({ type: "note", text: "still here" });
  first.close();
  day = 40;
  return { home, store: openStore(home, { now }) };
}

function titles(runs: RunRecord[]): (string | undefined)[] {
  return runs.map(({ title }) => title).sort();
}

test("expiry takes automatic runs that were quiet for 30 days, with their jobs and empty groups", async () => {
  const { home, store } = agedStore();
  expect(titles((await store.prune({ kind: "automatic" })).removed)).toEqual(["auto 0", "auto 9"]);
  expect(titles(store.list().items)).toEqual(["auto 11", "prepared 0"]);
  expect(readdirSync(home.path("runtime", "runs"))).toHaveLength(1);
  expect(checkStore(home)).toMatchObject({ ok: true, versions: { "pillion.run.v1": 2 } });
});

test("prune takes prepared runs too, and a dry run only names them", async () => {
  const { home, store } = agedStore();
  const before = imageOf(home.path("runtime", "runs"));
  const planned = await store.prune({ older_than_days: 35, dry_run: true });
  expect(titles(planned.removed)).toEqual(["auto 0", "prepared 0"]);
  expect(imageOf(home.path("runtime", "runs"))).toEqual(before);
  await store.prune({ older_than_days: 35, workspace_key: "default" });
  expect(titles(store.list().items)).toEqual(["auto 0", "auto 11", "auto 9"]);
});

test("prune spares a live session's run and a run with a job under way", async () => {
  const { store } = agedStore();
  store.prepare({ kind: "automatic", title: "session" });
  store.jobs.create(store.prepare({ kind: "prepared", title: "busy" }), { script: "1" });
  const idle = store.prepare({ kind: "prepared" });
  await store.prune({ older_than_days: 0 });
  expect(titles(store.list().items)).toEqual(["busy", "session"]);
  expect(() => store.run(idle.id)).toThrow("There is no run");
  expect(() => idle.saveArtifact("late.png", "x")).toThrow("Cannot use");
});

test.each([-1, Number.NaN])("prune refuses an age of %d", async (older_than_days) => {
  await expect(openStore().prune({ older_than_days })).rejects.toThrow("older_than_days");
});
