import { cpus } from "node:os";
import { setTimeout as pause } from "node:timers/promises";
export function median(values: number[]): number {
  const sorted = values.toSorted((a, b) => a - b);
  const at = (position: number) => sorted[position] ?? Number.NaN;
  const middle = (sorted.length - 1) / 2;
  return (at(Math.floor(middle)) + at(Math.ceil(middle))) / 2;
}

export const warmUpsFor = (rounds: number) => Math.ceil(rounds / 5);

export async function stopwatch<T>(work: () => Promise<T>): Promise<[ms: number, result: T]> {
  const started = performance.now();
  const result = await work();
  return [performance.now() - started, result];
}

/** One round, which returns its figure. */
export type Sample = () => Promise<number>;

/** The median of each sample. They take turns, so that a passing load falls on all alike. */
export async function medians<const Samples extends Sample[]>(rounds: number, ...samples: Samples) {
  const warmUps = warmUpsFor(rounds);
  const series = samples.map((sample) => ({ sample, values: [] as number[] }));
  for (let round = 0; round < warmUps + rounds; round++) {
    for (const { sample, values } of series) values.push(await sample());
  }
  return series.map(({ values }) => median(values.slice(warmUps))) as { [Index in keyof Samples]: number };
}

const QUIET = { sampleMs: 300, idleShare: 0.85, tries: 30 };

/** Waits until the machine is idle, so that no tool pays for a browser's start or for the tool before it. */
export async function quiet(): Promise<void> {
  const ticks = () => cpus().map(({ times }) => times);
  const sum = (all: ReturnType<typeof ticks>, pick: (times: (typeof all)[number]) => number) =>
    all.reduce((total, times) => total + pick(times), 0);
  const idle = (all: ReturnType<typeof ticks>) => sum(all, (times) => times.idle);
  const total = (all: ReturnType<typeof ticks>) =>
    sum(all, (times) => times.idle + times.user + times.sys + times.nice);
  for (let attempt = 0; attempt < QUIET.tries; attempt++) {
    const before = ticks();
    await pause(QUIET.sampleMs);
    const after = ticks();
    if (idle(after) - idle(before) >= (total(after) - total(before)) * QUIET.idleShare) return;
  }
}
