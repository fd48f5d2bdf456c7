import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { expect, test } from "vitest";
import { errorFrom, imageOf, openStore, pathsUnder, scratchHome } from "../../../test/store/scratch-home.ts";
import type { Home } from "../home.ts";
import { checkStore, migrateStore } from "./migrate.ts";
import type { RunStore } from "./store.ts";

function filledStore(): { home: Home; store: RunStore } {
  const home = scratchHome();
  const store = openStore(home);
  for (const workspace_key of "abab") {
    const run = store.prepare({ kind: "prepared", workspace_key });
    store.jobs.transition(store.jobs.create(run, { script: "1" }).job_id, { state: "cancelled" });
    store.jobs.create(run, { script: "2" });
  }
  return { home, store };
}

function filesLike(home: Home, pattern: RegExp): string[] {
  return pathsUnder(home.root).filter((path) => pattern.test(path));
}

function edit(path: string, change: (text: string) => string): void {
  writeFileSync(path, change(readFileSync(path, "utf8")));
}

const DAMAGE: Record<string, (path: string) => void> = {
  deleted: (path) => rmSync(path),
  emptied: (path) => edit(path, () => ""),
  overwritten: (path) => writeFileSync(path, Buffer.from([0xff, 0, 10, 0x7b])),
  torn: (path) => edit(path, (text) => text.slice(0, -9)),
  doubled: (path) => edit(path, (text) => text + text),
  reversed: (path) => edit(path, (text) => text.split("\n").reverse().join("\n")),
  "pointing outside": (path) => edit(path, (text) => text.replaceAll('"group":"', '"group":"../')),
};

test.each(Object.entries(DAMAGE))("with every index %s, check reports and write restores", (_name, damage) => {
  const { home, store } = filledStore();
  const listings = (): unknown[] => [store.list(), store.list({ workspace_key: "a" }), store.jobs.list()];
  const listed = listings();
  const indexes = filesLike(home, /(index|jobs)\.ndjson$/);
  const contents = indexes.map((path) => readFileSync(path, "utf8"));
  expect(indexes).toHaveLength(4);
  store.close();
  for (const path of indexes) damage(path);

  const damaged = imageOf(home.root);
  const check = checkStore(home);
  expect(check.ok).toBe(false);
  expect(check.drift.map(({ path }) => path).sort()).toEqual(indexes);
  expect(imageOf(home.root)).toEqual(damaged);

  expect(migrateStore(home).repaired).toEqual(check.drift);
  expect(checkStore(home)).toMatchObject({ ok: true, drift: [] });
  expect(indexes.map((path) => readFileSync(path, "utf8"))).toEqual(contents);
  expect(listings()).toEqual(listed);
});

test("a listing says when an index is missing or damaged, and an open store can repair it", () => {
  const { home, store } = filledStore();
  const [first = "", second = ""] = filesLike(home, /index\.ndjson$/);
  rmSync(first);
  edit(second, (text) => `${text}?\n?\n`);
  expect(store.list().problems).toMatchObject([{ path: first }, { path: second }]);
  store.migrate();
  expect(store.list()).toMatchObject({ items: { length: 4 }, problems: [] });
});

test("checking a home that does not exist does not create it", () => {
  const home = scratchHome();
  expect(checkStore(home)).toEqual({ root: home.path("runtime"), ok: true, versions: {}, drift: [], problems: [] });
  expect(existsSync(home.root)).toBe(false);
});

test("a run from a newer release is refused and left as it is, its jobs too", async () => {
  const { home, store: first } = filledStore();
  first.close();
  const [path = ""] = filesLike(home, /run\.json$/);
  const runId: string = JSON.parse(readFileSync(path, "utf8")).run_id;
  edit(path, (text) => text.replace("run.v1", "run.v10"));
  const before = imageOf(dirname(path));

  expect(checkStore(home)).toMatchObject({ ok: false, versions: { "pillion.run.v1": 3, "pillion.run.v10": 1 } });
  expect(errorFrom(() => migrateStore(home))).toMatchObject({ code: "VERSION_MISMATCH", details: { path } });
  const store = openStore(home);
  expect(errorFrom(() => store.run(runId)).code).toBe("VERSION_MISMATCH");
  expect(store.list()).toMatchObject({ items: { length: 3 }, problems: [{ kind: "newer_record", path }] });
  expect((await store.prune({ older_than_days: 0 })).removed).toHaveLength(3);
  expect(imageOf(dirname(path))).toEqual(before);
});

test("an unfinished job from a newer release is neither interrupted nor pruned", async () => {
  const { home, store: first } = filledStore();
  const jobId = first.jobs.list().items[0]?.job_id ?? "";
  first.close();
  const [path = ""] = filesLike(home, new RegExp(jobId));
  edit(path, (text) => text.replace("job.v1", "job.v2"));
  const before = readFileSync(path, "utf8");

  const store = openStore(home);
  expect(errorFrom(() => store.jobs.get(jobId)).code).toBe("VERSION_MISMATCH");
  expect((await store.prune({ older_than_days: 0 })).problems).toMatchObject([{ kind: "newer_record", path }]);
  expect(readFileSync(path, "utf8")).toBe(before);
});

test("a damaged record is named and hides no other", () => {
  const { home, store } = filledStore();
  const [path = ""] = filesLike(home, /run\.json$/);
  edit(path, (text) => text.slice(0, 40));
  expect(store.migrate()).toMatchObject({ ok: false, problems: [{ kind: "damaged_record", path }] });
  expect(store.list()).toMatchObject({ items: { length: 3 }, problems: [{ path }] });
});
