import { spawn } from "node:child_process";
import { once } from "node:events";
import { setTimeout as delay } from "node:timers/promises";
import fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import type { Home } from "../../src/store/home.ts";
import { checkStore, migrateStore } from "../../src/store/runs/migrate.ts";
import { RunReader } from "../../src/store/runs/reader.ts";
import { bundleProgram } from "./programs.ts";
import { errorFrom, openStore, scratchHome } from "./scratch-home.ts";

function homeWithRun(): { home: Home; runId: string } {
  const home = scratchHome();
  const store = openStore(home);
  const runId = store.prepare({ kind: "automatic" }).id;
  store.close();
  return { home, runId };
}

interface WriterPlan {
  home: Home;
  runId: string;
  step: number;
  cue: "ready" | "ack event";
}

/** Starts a writer and waits for its cue. The function it resolves to kills the writer and gives all that it said. */
async function startWriter(program: string, { home, runId, step, cue }: WriterPlan): Promise<() => Promise<string>> {
  const child = spawn(process.execPath, [program, runId, String(step)], {
    env: { PILLION_HOME: home.root },
    stdio: ["ignore", "pipe", "inherit"],
  });
  onTestFinished(() => void child.kill("SIGKILL"));
  let output = "";
  const cued = new Promise<void>((resolve) => {
    child.stdout.on("data", (chunk: Buffer) => {
      output += chunk.toString();
      if (output.includes(cue)) resolve();
    });
  });
  const closed = once(child, "close");
  await Promise.race([cued, closed]);
  return async () => {
    child.kill("SIGKILL");
    await closed;
    expect(child.signalCode).toBe("SIGKILL");
    return output;
  };
}

async function killRepeatedly(program: string, pauses: number[]): Promise<void> {
  const { home, runId } = homeWithRun();
  let output = "";
  const said = (prefix: string): string[] =>
    output.split("\n").flatMap((line) => (line.startsWith(prefix) ? line.slice(prefix.length + 1) : []));

  for (const [round, pause] of pauses.entries()) {
    // Each writer goes back over the last keys, as an agent would after losing its connection.
    const step = Math.max(0, Number(said("effect key").at(-1) ?? 0) - 2);
    // Some die while they open the store and recover. The rest get to work first, however slow the machine.
    const kill = await startWriter(program, { home, runId, step, cue: round % 4 === 0 ? "ready" : "ack event" });
    await delay(pause);
    output += await kill();
  }

  const store = openStore(home);
  const run = store.run(runId);
  const notes = new Set(new RunReader(home).history(runId).events.map((event) => event.type === "note" && event.text));
  expect(said("ack event").length).toBeGreaterThan(pauses.length / 2);
  expect(said("ack event").filter((text) => !notes.has(text))).toEqual([]);

  const runs = store.list({ limit: Infinity }).items.map(({ run_id }) => run_id);
  expect(runs).toEqual(expect.arrayContaining(said("ack run")));

  const effects = said("effect");
  expect(new Set(effects).size).toBe(effects.length);
  for (const step of said("ack key")) {
    expect(run.idempotency.begin(`key-${step}`, "click")).toEqual({ state: "settled", outcome: Number(step) });
  }
  for (const jobId of said("ack job")) expect(store.jobs.result(jobId).result).toBe(jobId);

  // An entry for a record that never came to be, and a torn line, are all that a kill may leave.
  const { drift, problems } = checkStore(home);
  expect(problems.filter(({ kind }) => kind !== "damaged_lines")).toEqual([]);
  expect(drift.filter(({ missing }) => missing > 0)).toEqual([]);
  const states = new Set(store.jobs.list({ limit: Infinity }).items.map(({ state }) => state));
  expect(states).toEqual(new Set(["completed", "interrupted"]));
}

const KILLS = process.env.PILLION_EVERY_LINK ? 200 : 64;

test(`${KILLS} kills lose nothing acknowledged and repeat nothing`, { timeout: 180_000 }, async () => {
  const program = bundleProgram("busy-writer");
  const pauses = fc.sample(fc.noBias(fc.integer({ min: 0, max: 20 })), { seed: 9, numRuns: KILLS });
  await Promise.all([pauses.slice(0, KILLS / 2), pauses.slice(KILLS / 2)].map((half) => killRepeatedly(program, half)));
});

test("a running writer keeps other writers out, and a killed one does not", { timeout: 30_000 }, async () => {
  const { home, runId } = homeWithRun();
  const kill = await startWriter(bundleProgram("busy-writer"), { home, runId, step: 0, cue: "ack event" });
  expect(errorFrom(() => migrateStore(home)).details.reason).toBe("store_in_use");
  expect(errorFrom(() => openStore(home)).details.reason).toBe("store_in_use");
  expect(new RunReader(home).history(runId).run.run_id).toBe(runId);
  await kill();
  expect(migrateStore(home).ok).toBe(true);
});
