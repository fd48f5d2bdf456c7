import { readFileSync } from "node:fs";
import { resolve } from "node:path";
import { Command } from "commander";
import { transform } from "esbuild";
import { pillion } from "../adapters/pillion.ts";
import { scoped } from "../section.ts";
import type { Case } from "./case.ts";
import { THEMES } from "./index.ts";
import { count, runCorpus, tally } from "./run.ts";

const MOST_NEEDLESS_REFUSALS = 2;

const command = new Command("npm run corpus --")
  .description("Runs the corpus of changing pages on Pillion alone, and prints each miss.")
  .argument("[filter]", "a regular expression for the names of the cases to run", "")
  .option("--cases <file>", "run the cases that this TypeScript file exports by default; it may import only types")
  .option("--views", "also print the view that the agent had read")
  .parse();
const flags = command.opts<{ cases?: string; views?: boolean }>();

async function casesIn(file: string): Promise<Case[]> {
  const { code } = await transform(readFileSync(resolve(process.env.INIT_CWD ?? ".", file), "utf8"), { loader: "ts" });
  return (await import(`data:text/javascript,${encodeURIComponent(code)}`)).default;
}

const filter = new RegExp(command.processedArgs[0], "i");
const known = flags.cases ? await casesIn(flags.cases) : THEMES.flatMap((theme) => theme.cases);
const cases = known.filter(({ name }) => filter.test(name));
if (cases.length === 0) command.error(`No case's name matches ${filter}.`);

const scores = await scoped((teardown) => runCorpus(cases, pillion, teardown));
for (const [index, { name, verdict, view, reply }] of scores.entries()) {
  if (verdict === "right") continue;
  const { change, action } = cases[index]!;
  console.log(
    `${verdict.toUpperCase()}  ${name}\n  change: ${change}\n  action: ${JSON.stringify(action)}\n  reply:  ${reply}`,
  );
  console.log(flags.views || verdict === "unseen" ? `${view}\n` : "");
}
const unseen = count(scores, "unseen");
console.log(
  `Wrong actions: ${tally(scores, "wrong")}. Needless refusals: ${tally(scores, "needless")}. Not in the view: ${unseen}.`,
);
if (count(scores, "wrong") + unseen > 0 || count(scores, "needless") > MOST_NEEDLESS_REFUSALS) process.exitCode = 1;
