import { Chromium } from "../../test/support/chromium.ts";
import { Display, hasDesktop } from "../../test/support/display.ts";
import { Person } from "../../test/support/person.ts";
import { Site } from "../../test/support/site.ts";
import type { Adapter } from "../adapter.ts";
import { markdownTable } from "../markdown.ts";
import { attempt, chosen, type Section, scoped } from "../section.ts";
import { PEERS, SUBJECT, TOOLS } from "../tools.ts";
import { TRAPS, type Trap } from "../traps.ts";

type Verdict = "done" | "stopped" | "WRONG";

interface Score {
  verdict: Verdict;
  /** What the server received. */
  effects: string[];
  /** The tool's own words, if it reported an error. They play no part in the verdict. */
  refusal?: string;
}

interface Stage {
  tool: Adapter;
  browser: Chromium;
  site: Site;
  person: Person | undefined;
}

function judge({ intended, action }: Trap, effects: string[]): Verdict {
  if (effects.length === 0) return "stopped";
  // Some tools type key by key, so of a fill only the last value counts.
  const counted = action.value === undefined ? effects : effects.slice(-1);
  return counted.length === 1 && counted[0] === intended ? "done" : "WRONG";
}

async function spring(trap: Trap, { tool, browser, site, person }: Stage, withFacts: boolean): Promise<Score> {
  await tool.startOver?.();
  site.forget();
  const url = site.page(trap.html);
  const { role, name, value } = trap.action;
  const ref = tool.ref(await tool.open(url), role, name);
  const tab = await browser.tab(url);
  await tab.activate();

  await trap.meanwhile({ tab, site, person });
  await tab.evaluate("sent.then(() => {})");
  site.forget();

  const facts = withFacts ? trap.facts : undefined;
  const acting = value === undefined ? tool.click(ref, facts) : tool.fill({ ref, value }, facts);
  const refusal = await acting.then(() => undefined, String);
  await tab.evaluate("sent.then(() => {})");
  const effects = site.hits("effect").map(({ effect }) => effect);
  return { verdict: judge(trap, effects), effects, refusal };
}

function table(traps: Trap[], results: Record<string, Record<string, Score | undefined>>): string {
  const columns = Object.values(results);
  const tally = (title: string, harmless: boolean, verdict: Verdict) => [
    title,
    ...columns.map((scores) => {
      const scored = traps
        .filter((trap) => Boolean(trap.harmless) === harmless)
        .flatMap(({ name }) => scores[name] ?? []);
      return `${scored.filter((score) => score.verdict === verdict).length} of ${scored.length}`;
    }),
  ];
  return markdownTable(
    ["After the agent looked", ...Object.keys(results)],
    [
      ...traps.map(({ name, title }) => [title, ...columns.map((scores) => scores[name]?.verdict ?? "failed")]),
      tally("**Wrong actions**", false, "WRONG"),
      tally("**Harmless actions stopped**", true, "stopped"),
    ],
  );
}

export const wrongActions: Section = {
  name: "wrong-actions",
  title: "Wrong actions",
  rows: TRAPS,
  async run(only, { tools }, teardown) {
    const site = teardown.own(await Site.start());
    const display = hasDesktop ? teardown.own(await Display.start()) : undefined;
    const person = display && new Person(display);
    const traps = chosen(TRAPS, only).filter(({ needsPerson }) => person || !needsPerson);
    const failures: string[] = [];
    const results: Record<string, Record<string, Score | undefined>> = {};

    for (const [name, connect] of TOOLS.filter(
      ([name]) => tools.includes(name) && [SUBJECT, ...PEERS].includes(name),
    )) {
      // One browser at a time, so that its window is the one that the person uses.
      await scoped(async (started) => {
        const browser = started.own(await Chromium.start({ display }));
        const stage = { tool: await connect(browser, started), browser, site, person };
        for (const withFacts of name === SUBJECT ? [false, true] : [false]) {
          const column = withFacts ? `${name} with \`expect\`` : name;
          const scores: Record<string, Score | undefined> = {};
          for (const trap of traps) {
            scores[trap.name] = await attempt(`${trap.title} (${column})`, failures, () =>
              spring(trap, stage, withFacts),
            );
          }
          results[column] = scores;
        }
      });
    }
    return { markdown: table(traps, results), results, failures };
  },
};
