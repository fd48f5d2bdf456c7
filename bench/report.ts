import type { Measurement, Outcome } from "./measure.ts";
import type { Goal, Row } from "./rows.ts";
import { PEERS, SUBJECT } from "./tools.ts";

export interface Result {
  row: Row;
  outcomes: Record<string, Outcome>;
}

type Unit = keyof Goal;

const isMeasured = (outcome: Outcome): outcome is Measurement => outcome !== undefined && !("error" in outcome);

function figure(outcome: Outcome, unit: Unit): string {
  if (!isMeasured(outcome)) return outcome ? "failed" : "";
  if (unit === "tokens") return outcome.tokens > 0 ? outcome.tokens.toLocaleString("en") : "";
  return outcome.ms.toFixed(1) + (outcome.calls > 1 ? ` (${outcome.calls} calls)` : "");
}

/** Pillion's figure as a share of the best peer's, and how that stands to the goal. */
function comparison({ row, outcomes }: Result, unit: Unit): [share: string, goal: string] {
  const own = outcomes[SUBJECT];
  const peers = PEERS.map((name) => outcomes[name]).filter(isMeasured);
  if (!isMeasured(own) || peers.length === 0) return ["", ""];
  const share = own[unit] / Math.min(...peers.map((peer) => peer[unit]));
  const goal = row.goal[unit];
  return [share.toFixed(2), goal ? `${goal.toFixed(2)} ${share <= goal ? "met" : "MISSED"}` : ""];
}

function markdownTable(head: string[], body: string[][]): string {
  const widths = head.map((title, column) =>
    Math.max(title.length, ...body.map((cells) => cells[column]?.length ?? 0)),
  );
  const line = (cells: string[]) =>
    `| ${widths.map((width, column) => cells[column]?.[column === 0 ? "padEnd" : "padStart"](width)).join(" | ")} |`;
  const rule = widths.map((width, column) => (column === 0 ? "-" : ":").padStart(width, "-"));
  return [head, rule, ...body].map(line).join("\n");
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
      outcome && !isMeasured(outcome) ? [`${tool} failed at ${row.name}: ${outcome.error.slice(0, 600)}`] : [],
    ),
  );
}

/** Times and tokens, as Markdown that also reads well in a terminal. */
export function report(results: Result[], tools: string[]): string {
  const timedRows = results.filter(({ row }) => row.goal.ms || !row.goal.tokens);
  return [
    table("Median ms", "ms", timedRows, tools),
    table("Tokens (o200k)", "tokens", results, tools),
    ...failures(results),
  ].join("\n\n");
}
