import type { Site } from "../test/support/site.ts";
import type { Adapter } from "./adapter.ts";
import { countTokens } from "./peer-packages.ts";
import type { Row } from "./rows.ts";
import { median, quiet, stopwatch, warmUpsFor } from "./timing.ts";

export interface Measurement {
  /** The median over the rounds. */
  ms: number;
  /** These two are those of the last round, and zero for a tool that has no replies for a model. */
  calls: number;
  tokens: number;
}

/** Nothing, where a tool lacks the means for a row. */
export type Outcome = Measurement | { error: string } | undefined;

export async function measure(row: Row, tool: Adapter, site: Site, rounds = row.rounds): Promise<Outcome> {
  const warmUps = warmUpsFor(rounds);
  const times: number[] = [];
  let replies: string[] = [];

  async function repeat(round: (index: number) => Promise<unknown>) {
    await quiet();
    for (let index = 0; index < warmUps + rounds; index++) await round(index);
  }

  async function timed<T>(work: () => Promise<T>) {
    tool.replies.length = 0;
    const [ms, result] = await stopwatch(work);
    times.push(ms);
    replies = [...tool.replies];
    return result;
  }

  site.forget();
  try {
    await row.run({ tool, site, repeat, timed });
    // A large page left open would go on costing the next tool memory and processor time.
    await tool.navigate(site.page(""));
  } catch (error) {
    return { error: String(error) };
  }
  if (times.length === 0) return undefined;
  return { ms: median(times.slice(warmUps)), calls: replies.length, tokens: countTokens(replies.join("\n")) };
}
