import { longSession, noisyConsole } from "../goals/endurance.ts";
import { pageLoad, startOnFrames, startOnRows } from "../goals/loading.ts";
import { cliCall, coldStart, extensionLink } from "../goals/overhead.ts";
import type { Figure } from "../goals/probe.ts";
import { growth, largeClick, largePages } from "../goals/scale.ts";
import { keyToDaemon } from "../goals/takeover.ts";
import { markdownTable, verdict } from "../markdown.ts";
import { attempt, chosen, type Section, scoped } from "../section.ts";

const PROBES = [
  largePages,
  largeClick,
  growth,
  extensionLink,
  cliCall,
  coldStart,
  pageLoad,
  startOnFrames,
  startOnRows,
  noisyConsole,
  keyToDaemon,
  longSession,
];

function cells({ title, value, goal, unit, from = "" }: Figure): string[] {
  return [title, `${value.toFixed(unit === "×" ? 2 : 1)} ${unit}`, `${goal} ${unit}`, verdict(value <= goal), from];
}

export const goals: Section = {
  name: "goals",
  title: "Pillion's own goals",
  rows: PROBES,
  async run(only, { rounds }) {
    const failures: string[] = [];
    const results: Figure[] = [];
    const body: string[][] = [];
    for (const probe of chosen(PROBES, only)) {
      const run = () => scoped((teardown) => probe.run(rounds ?? probe.rounds, teardown));
      const figures = await attempt(probe.title, failures, run);
      results.push(...(figures ?? []));
      body.push(
        ...(figures?.length ? figures.map(cells) : [[probe.title, figures ? "skipped" : "failed", "", "", ""]]),
      );
    }
    return { markdown: markdownTable(["Goal", "figure", "at most", "result", "from"], body), results, failures };
  },
};
