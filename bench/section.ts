import { announce } from "../scripts/setup/commands.mjs";
import { Teardown } from "../test/support/teardown.ts";

export interface Options {
  /** The tools to run, Pillion among them. */
  tools: string[];
  rounds?: number;
}

export interface Findings {
  markdown: string;
  /** What goes into the JSON file. */
  results: unknown;
  /** Work that could not be measured. A missed goal is a figure, not a failure. */
  failures: string[];
  chart?: string;
}

export interface Named {
  name: string;
  title: string;
}

/** A part of the benchmark that can run alone. */
export interface Section extends Named {
  rows: Named[];
  run(only: string[], options: Options, teardown: Teardown): Promise<Findings>;
}

export const chosen = <Row extends Named>(rows: Row[], only: string[]) =>
  rows.filter(({ name }) => only.includes(name));

export const failure = (what: string, error: unknown) => `${what} failed: ${String(error).slice(0, 600)}`;

/** Does one piece of work, so that its failure costs no other its figures. */
export async function attempt<T>(title: string, failures: string[], work: () => Promise<T>): Promise<T | undefined> {
  announce(`Measuring: ${title}`);
  try {
    return await work();
  } catch (error) {
    failures.push(failure(title, error));
    return undefined;
  }
}

/** Ends what `work` started as soon as it is done, so that it weighs on no later figure. */
export function scoped<T>(work: (teardown: Teardown) => Promise<T>): Promise<T> {
  const teardown = new Teardown();
  return work(teardown).finally(() => teardown.close());
}
