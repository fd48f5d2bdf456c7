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
