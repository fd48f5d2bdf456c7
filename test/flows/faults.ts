import { readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as pause } from "node:timers/promises";
import fc from "fast-check";
import { expect } from "vitest";
import { type Chromium, type Rig, until } from "../support/index.ts";
import { csvOf, put } from "./directory.ts";

const ROWS = Number(process.env.PILLION_FLOW_ROWS ?? 200);
export const LONG = { timeout: 600_000 };

type Faults = Record<string, () => Promise<unknown>>;

/** A site that keeps a list of names, and a flow that adds one to it. */
export interface Register {
  flow: object;
  row(name: string): Record<string, string>;
  count(): Promise<number>;
  names(): Promise<string[]>;
}

export async function pidOf({ cdp }: Chromium): Promise<number> {
  const { processInfo } = await cdp.send("SystemInfo.getProcessInfo");
  return processInfo.find(({ type }) => type === "browser")!.id;
}

export const kill = async (browser: Chromium) => process.kill(await pidOf(browser), "SIGKILL");

export const killDaemon = async ({ pillion }: Rig) => process.kill((await pillion.daemonPid())!, "SIGKILL");

/** Runs the rows by one shell command, with a fault a random moment after every few of them, and judges by the server. */
export async function runUnder(faults: Faults, count: number, rig: Rig, register: Register, flags: string[]) {
  const names = Array.from({ length: ROWS }, (_, index) => `Member${index}x`);
  const files = [put(rig, "flow.json", register.flow), "--rows", put(rig, "rows.csv", csvOf(names.map(register.row)))];
  const run = () => rig.cli("flow", "run", ...files, "--output", "out.json", "--json", ...flags);
  let isOver = false;
  const command = run().finally(() => (isOver = true));
  const delays = fc.sample(fc.nat(250), { seed: 18, numRuns: count, unbiased: true });
  let inflicted = 0;
  for (const [index, ms] of delays.entries()) {
    const due = Math.max((await register.count()) + 1, Math.floor(((index + 0.5) * ROWS * 0.85) / count));
    for (let saved = 0; !isOver && saved < due; saved = await register.count()) {
      await until(async () => isOver || (await register.count()) > saved, 70_000).catch(async () => {
        expect.fail(`The run has stalled after ${index} faults: ${(await rig.cli("sessions", "--json")).stdout}`);
      });
    }
    if (isOver) break;
    await pause(ms);
    await Object.values(faults)[index % Object.keys(faults).length]!();
    inflicted++;
  }
  const { code, json } = await command;
  const states: { name: string; state: string }[] = JSON.parse(readFileSync(join(rig.pillion.cwd, "out.json"), "utf8"));
  const named = (state: string) => states.filter((row) => row.state === state).map(({ name }) => name);
  const saved = await register.names();
  console.info(
    `${inflicted} faults: ${named("done").length} done, ${named("unknown").length} unknown, ${saved.length} saved.`,
  );

  expect([...named("done"), ...named("unknown")].sort(), JSON.stringify([json.error, json.data?.problems])).toEqual(
    names.toSorted(),
  );
  expect(saved).toEqual([...new Set(saved)]);
  expect(saved).toEqual(expect.arrayContaining(named("done")));
  expect(inflicted).toBeGreaterThan(count / 2);
  expect(named("done").length).toBeGreaterThan(ROWS / 2);
  expect(code === 0).toBe(named("done").length === ROWS);
  await run();
  expect(await register.names()).toEqual(saved);
  return states;
}
