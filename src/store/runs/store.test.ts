import { appendFileSync, readdirSync, readFileSync, statSync, utimesSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { errorFrom, openStore, pathsUnder, scratchHome } from "../../../test/store/scratch-home.ts";
import { PillionError } from "../../protocol/errors.ts";
import { failureOf } from "./events.ts";
import { ARTIFACT, artifactName, GROUP, groupOf } from "./names.ts";

const AWKWARD_NAMES = [
  ...["../x", "..\\x", "/etc/x", "C:\\x", "x", "X", "x.", "x ", ".", "..", "", "\0", "CON", "con", "nul.txt"],
  ...["é", "e\u0301", "日本語", "中文", "\ud800", "\ud801", `a${"n".repeat(5000)}`, `b${"n".repeat(5000)}`],
];

test("a run keeps its events, artifacts and ending across a restart", () => {
  const home = scratchHome();
  const first = openStore(home);
  const run = first.prepare({ kind: "prepared", title: "Invoices" });
  const event = run.record({ type: "control", change: "hand_back", note: "All yours" });
  const shot = run.saveArtifact("Shot.PNG", "one");
  first.close();

  const again = openStore(home).run(run.id);
  expect(again.saveArtifact("Shot.PNG", "two").name).toBe("0002-shot.png");
  expect(readFileSync(shot.path, "utf8")).toBe("one");
  again.finish({ state: "failed", summary: "No login" });
  expect(again.status()).toMatchObject({
    run: { title: "Invoices", state: "failed", summary: "No login" },
    recent_events: [event],
    artifacts: ["0001-shot.png", "0002-shot.png"],
  });
});

test("a finished run takes a late call, but no note and no second ending", () => {
  const run = openStore().prepare({ kind: "automatic" });
  run.finish();
  run.record({ type: "call", tool: "browser_wait", duration_ms: 1 });
  expect(errorFrom(() => run.record({ type: "note", text: "late" })).code).toBe("INVALID_ARGUMENT");
  expect(errorFrom(() => run.finish()).code).toBe("INVALID_ARGUMENT");
  expect(run.status().event_count).toBe(1);
});

test("listings are newest first, across workspaces and within one millisecond", () => {
  const store = openStore(scratchHome(), { now: () => 1e12 });
  for (const [title, workspace_key] of [..."abbacb"].entries()) {
    store.prepare({ kind: "prepared", workspace_key, title: String(title) });
  }
  const titles = (limit: number, workspace_key?: string): [string, boolean] => {
    const { items, more } = store.list({ limit, workspace_key });
    return [items.map(({ title }) => title).join(""), more];
  };
  expect(titles(6)).toEqual(["543210", false]);
  expect(titles(4)).toEqual(["5432", true]);
  expect(titles(9, "b")).toEqual(["521", false]);
  expect(titles(9, "unused")).toEqual(["", false]);
});

test("awkward names stay inside the store, apart from each other and owner-only", () => {
  const home = scratchHome();
  const store = openStore(home);
  for (const name of AWKWARD_NAMES) {
    const run = store.prepare({ kind: "prepared", workspace_key: name, task_id: name });
    expect(dirname(run.saveArtifact(name, "x").path)).toBe(
      home.path("runtime", "runs", run.info.group, run.id, "artifacts"),
    );
    store.jobs.create(run, { script: name });
    expect(store.list({ workspace_key: name }).items).toEqual([run.info]);
    expect(errorFrom(() => store.run(name)).code).toBe("NOT_FOUND");
    expect(errorFrom(() => store.jobs.get(name)).code).toBe("NOT_FOUND");
  }
  const groups = readdirSync(home.path("runtime", "runs"));
  expect(new Set(groups.map((name) => name.toLowerCase())).size).toBe(AWKWARD_NAMES.length);
  expect(readdirSync(dirname(home.root))).toEqual(["home"]);
  expect(readdirSync(home.root)).toEqual(["runtime"]);
  if (process.platform !== "win32")
    expect(pathsUnder(home.root).filter((path) => statSync(path).mode & 0o77)).toEqual([]);
});

test("any text makes a portable folder and file name", () => {
  const property = fc.property(fc.string({ unit: "binary" }), fc.string({ size: "medium" }), (odd, plain) => {
    expect(groupOf(odd + plain)).toMatch(GROUP);
    expect(artifactName(1, odd + plain)).toMatch(ARTIFACT);
  });
  fc.assert(property, { seed: 4, numRuns: 500 });
});

test("a torn last event is reported, and recording goes on", () => {
  const home = scratchHome();
  const run = openStore(home).prepare({ kind: "automatic" });
  run.record({ type: "note", text: "one" });
  appendFileSync(home.path("runtime", "runs", run.info.group, run.id, "events.ndjson"), '{"type":"no');
  run.record({ type: "note", text: "two" });
  expect(run.status()).toMatchObject({ event_count: 2, problems: [{ kind: "damaged_lines" }] });
});

test("a page's text is cut to size; an oversized note or an unreadable event is refused", () => {
  const run = openStore().prepare({ kind: "automatic" });
  const refusal = new PillionError("TARGET_CHANGED", "Changed.", { seen: ["€4", "€5"], actual: "x".repeat(1e6) });
  run.record({ type: "call", tool: "t", label: "😀".repeat(1e4), duration_ms: 1, error: failureOf(refusal.toBody()) });
  expect(errorFrom(() => run.record({ type: "note", text: "x".repeat(1e5) })).code).toBe("LIMIT_EXCEEDED");
  expect(errorFrom(() => run.record({ type: "note", text: "x", at: "noon" })).details.reason).toBe("at");
  expect(run.status().recent_events).toMatchObject([
    { label: `${"😀".repeat(999)}…`, error: { seen: "€4, €5", actual: `${"x".repeat(1999)}…`, effect_state: "none" } },
  ]);
});

test("a second writer is refused, unless the first one's process id has merely been reused", () => {
  const home = scratchHome();
  const first = openStore(home);
  expect(errorFrom(() => openStore(home)).details.reason).toBe("store_in_use");
  first.close();

  const lockFile = home.path("runtime", "writer", String(process.ppid));
  writeFileSync(lockFile, "");
  expect(errorFrom(() => openStore(home)).details.pid).toBe(process.ppid);
  utimesSync(lockFile, 1, 1);
  openStore(home);
  expect(readdirSync(dirname(lockFile))).toEqual([String(process.pid)]);
});
