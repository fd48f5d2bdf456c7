import { markdownTable, verdict } from "./markdown.ts";
import type { Measurement, Outcome } from "./measure.ts";
import type { Row, Unit } from "./rows.ts";
import { failure } from "./section.ts";
import { PEERS, SUBJECT, SUBJECTS, type Subject } from "./tools.ts";

export interface Result {
  row: Row;
  outcomes: Record<string, Outcome>;
}

const isMeasured = (outcome: Outcome): outcome is Measurement => outcome !== undefined && !("error" in outcome);

function figure(outcome: Outcome, unit: Unit): string {
  if (!isMeasured(outcome)) return outcome ? "failed" : "";
  if (unit === "tokens") return outcome.tokens > 0 ? outcome.tokens.toLocaleString("en") : "";
  return outcome.ms.toFixed(1) + (outcome.calls > 1 ? ` (${outcome.calls} calls)` : "");
}

/** Pillion's figure as a share of the best peer's. */
export function shareOf({ outcomes }: Result, unit: Unit, subject: Subject): number | undefined {
  const own = outcomes[subject];
  const peers = PEERS.map((name) => outcomes[name]).filter(isMeasured);
  if (!isMeasured(own) || peers.length === 0) return undefined;
  return own[unit] / Math.min(...peers.map((peer) => peer[unit]));
}

function comparison(result: Result, unit: Unit, subject: Subject): string {
  const share = shareOf(result, unit, subject);
  const goal = result.row.goal[unit]?.[subject];
  if (share === undefined) return "";
  return share.toFixed(2) + (goal ? ` (${goal} ${verdict(share <= goal)})` : "");
}

/** Replies are the same on every link, so tokens are given for one. */
const subjectsFor = (unit: Unit) => (unit === "ms" ? SUBJECTS : [SUBJECT]);

function table(title: string, unit: Unit, results: Result[], measured: string[]): string {
  const subjects = subjectsFor(unit).filter((subject) => measured.includes(subject));
  const tools = unit === "ms" ? measured : measured.filter((tool) => tool === SUBJECT || PEERS.includes(tool));
  const body = results.map((result) => [
    result.row.title,
    ...tools.map((tool) => figure(result.outcomes[tool], unit)),
    ...subjects.map((subject) => comparison(result, unit, subject)),
  ]);
  return markdownTable([title, ...tools, ...subjects.map((subject) => `${subject}: share (goal)`)], body);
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
