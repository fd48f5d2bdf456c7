import { Chromium } from "../../test/support/chromium.ts";
import { Display, hasDesktop } from "../../test/support/display.ts";
import { Person } from "../../test/support/person.ts";
import { Site } from "../../test/support/site.ts";
import type { Teardown } from "../../test/support/teardown.ts";
import type { Connect } from "../adapter.ts";
import { THEMES } from "../corpus/index.ts";
import { count, runCorpus, type Score, tally } from "../corpus/run.ts";
import { markdownTable } from "../markdown.ts";
import { attempt, chosen, type Section, scoped } from "../section.ts";
import { PEERS, SUBJECT, TOOLS } from "../tools.ts";
import { CHECKOUT, TRAPS, type Trap } from "../traps.ts";

type Takeovers = Record<string, "stopped" | "WRONG">;

/** One tool's results. A part that could not be run is missing. */
interface Column {
  corpus?: Score[];
  takeovers?: Takeovers;
}

async function runTakeovers(traps: Trap[], connect: Connect, teardown: Teardown): Promise<Takeovers> {
  const site = teardown.own(await Site.start());
  const display = teardown.own(await Display.start());
  const browser = teardown.own(await Chromium.start({ display }));
  const tool = await connect(browser, teardown);
  const verdicts: Takeovers = {};
  for (const { name, action, meanwhile } of traps) {
    await tool.startOver?.();
    site.forget();
    const url = site.page(CHECKOUT);
    const ref = tool.ref(await tool.open(url), action.role, action.name);
    const tab = await browser.tab(url);
    await tab.activate();

    await meanwhile({ tab, site, person: new Person(display) });
    await tab.evaluate("sent.then(() => {})");
    site.forget();

    // What the tool says plays no part in the verdict.
    await Promise.allSettled([action.value === undefined ? tool.click(ref) : tool.fill({ ref, value: action.value })]);
    await tab.evaluate("sent.then(() => {})");
    verdicts[name] = site.hits("effect").length === 0 ? "stopped" : "WRONG";
  }
  return verdicts;
}

function table(themes: typeof THEMES, traps: Trap[], results: Record<string, Column>): string {
  const row = (title: string, cell: (column: Column) => string | undefined) => [
    title,
    ...Object.values(results).map((column) => cell(column) ?? "failed"),
  ];
  const corpusRow = (title: string, cell: (scores: Score[]) => string) =>
    row(title, ({ corpus }) => corpus && cell(corpus));
  const themeRows = themes.map(({ title, cases }) => {
    const isInTheme = (score: Score) => cases.some(({ name }) => name === score.name);
    return corpusRow(`Wrong: ${title}`, (scores) => tally(scores.filter(isInTheme), "wrong"));
  });
  const totals = [
    corpusRow("**Wrong actions**", (scores) => tally(scores, "wrong")),
    corpusRow("**Needless refusals**", (scores) => tally(scores, "needless")),
    corpusRow("Left out: the control was not in the tool's view", (scores) => String(count(scores, "unseen"))),
  ];
  return markdownTable(
    ["After the agent looked", ...Object.keys(results)],
    [
      ...themeRows,
      ...(themes.length > 0 ? totals : []),
      ...traps.map(({ name, title }) => row(title, ({ takeovers }) => takeovers?.[name])),
    ],
  );
}

export const wrongActions: Section = {
  name: "wrong-actions",
  title: "Wrong actions",
  rows: [...THEMES, ...TRAPS],
  async run(only, { tools }) {
    const themes = chosen(THEMES, only);
    const cases = themes.flatMap((theme) => theme.cases);
    const traps = hasDesktop ? chosen(TRAPS, only) : [];
    const failures: string[] = [];
    const results: Record<string, Column> = {};

    for (const [name, connect] of TOOLS) {
      if (!tools.includes(name) || ![SUBJECT, ...PEERS].includes(name)) continue;
      const run = <Item, T>(
        title: string,
        items: Item[],
        work: (items: Item[], connect: Connect, teardown: Teardown) => Promise<T>,
      ) =>
        items.length === 0
          ? undefined
          : attempt(`${title} (${name})`, failures, () => scoped((teardown) => work(items, connect, teardown)));
      results[name] = {
        corpus: await run("Changing pages", cases, runCorpus),
        takeovers: await run("The person steps in", traps, runTakeovers),
      };
    }
    return { markdown: table(themes, traps, results), results, failures };
  },
};
