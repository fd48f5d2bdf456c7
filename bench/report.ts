import { markdownTable, verdict } from "./markdown.ts";
import type { Measurement, Outcome } from "./measure.ts";
import type { Goal, Row } from "./rows.ts";
import { failure } from "./section.ts";
import { PEERS, SUBJECT } from "./tools.ts";

export interface Result {
  row: Row;
  outcomes: Record<string, Outcome>;
}

export type Unit = keyof Goal;

const isMeasured = (outcome: Outcome): outcome is Measurement => outcome !== undefined && !("error" in outcome);

function figure(outcome: Outcome, unit: Unit): string {
  if (!isMeasured(outcome)) return outcome ? "failed" : "";
  if (unit === "tokens") return outcome.tokens > 0 ? outcome.tokens.toLocaleString("en") : "";
  return outcome.ms.toFixed(1) + (outcome.calls > 1 ? ` (${outcome.calls} calls)` : "");
}

/** Pillion's figure as a share of the best peer's. */
export function shareOf({ outcomes }: Result, unit: Unit): number | undefined {
  const own = outcomes[SUBJECT];
  const peers = PEERS.map((name) => outcomes[name]).filter(isMeasured);
  if (!isMeasured(own) || peers.length === 0) return undefined;
  return own[unit] / Math.min(...peers.map((peer) => peer[unit]));
}

function comparison(result: Result, unit: Unit): [share: string, goal: string] {
  const share = shareOf(result, unit);
  if (share === undefined) return ["", ""];
  const goal = result.row.goal[unit];
  return [share.toFixed(2), goal ? `${goal.toFixed(2)} ${verdict(share <= goal)}` : ""];
}

function table(title: string, unit: Unit, results: Result[], tools: string[]): string {
  const body = results.map((result) => [
    result.row.title,
    ...tools.map((tool) => figure(result.outcomes[tool], unit)),
    ...comparison(result, unit),
  ]);
  return markdownTable([title, ...tools, "of best peer", "goal"], body);
}

export function failures(results: Result[]): string[] {
  return results.flatMap(({ row, outcomes }) =>
    Object.entries(outcomes).flatMap(([tool, outcome]) =>
      outcome && !isMeasured(outcome) ? [failure(`${row.title} with ${tool}`, outcome.error)] : [],
    ),
  );
}

/** Times and tokens, as Markdown. */
export function report(results: Result[], tools: string[]): string {
  const timedRows = results.filter(({ row }) => row.goal.ms || !row.goal.tokens);
  return [table("Median ms", "ms", timedRows, tools), table("Tokens (o200k)", "tokens", results, tools)].join("\n\n");
}
