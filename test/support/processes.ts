import { type ChildProcess, execFile } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import type { Readable } from "node:stream";
import { promisify } from "node:util";
import { isRunning } from "../../src/store/runs/lock.ts";
import { until, WAIT_LIMIT_MS } from "./until.ts";

const GRACE_MS = 5_000;

export { isRunning };

export const execute = promisify(execFile);

/** Gives a process that has been asked to exit some time to do so, and then kills it. */
export async function awaitExit(pid: number): Promise<void> {
  await until(() => !isRunning(pid), GRACE_MS).catch(() => process.kill(pid, "SIGKILL"));
}

export async function endProcess(child: ChildProcess): Promise<void> {
  if (child.pid !== undefined && child.kill()) await awaitExit(child.pid);
}

/** The first group of `pattern` in what a starting process prints, such as the address it listens on. */
export async function waitForOutput(child: ChildProcess, output: Readable | null, pattern: RegExp): Promise<string> {
  if (!output) throw new Error(`The output of ${child.spawnfile} is not piped.`);
  await once(child, "spawn");
  const printed: string[] = [];
  try {
    for await (const line of createInterface({ input: output, signal: AbortSignal.timeout(2 * WAIT_LIMIT_MS) })) {
      const found = pattern.exec(line)?.[1];
      if (found) return found;
      printed.push(line);
    }
  } finally {
    // A pipe that nobody reads fills up and blocks the process.
    output.resume();
  }
  throw new Error(`${child.spawnfile} did not start:\n${printed.join("\n")}`);
}
