import type { Teardown } from "../../test/support/teardown.ts";
import type { Named } from "../section.ts";

export interface Figure {
  title: string;
  value: number;
  /** The most that the value may be. */
  goal: number;
  unit: "ms" | "×" | "MB" | "%";
  /** The measurements behind a ratio or a difference. */
  from?: string;
}

/** Measures some of Pillion's own goals, with a daemon and a browser of its own. */
export interface Probe extends Named {
  rounds: number;
  /** Throws unless the work was really done. */
  run(rounds: number, teardown: Teardown): Promise<Figure[]>;
}

const against = (ms: number, base: number) => `${ms.toFixed(1)} against ${base.toFixed(1)} ms`;

export const ratio = (ms: number, base: number) => ({ value: ms / base, unit: "×", from: against(ms, base) }) as const;

export const excess = (ms: number, base: number) =>
  ({ value: ms - base, unit: "ms", from: against(ms, base) }) as const;
