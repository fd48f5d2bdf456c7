import { writeFileSync } from "node:fs";
import { availableParallelism, cpus } from "node:os";
import { Command, InvalidArgumentError } from "commander";
import { announce } from "../scripts/setup/commands.mjs";
import { Chromium } from "../test/support/chromium.ts";
import { Display } from "../test/support/display.ts";
import { Site } from "../test/support/site.ts";
import { Teardown } from "../test/support/teardown.ts";
import type { Adapter } from "./adapter.ts";
import { measure } from "./measure.ts";
import { failures, type Result, report } from "./report.ts";
import { ROWS } from "./rows.ts";
import { SUBJECT, TOOLS } from "./tools.ts";

const rowNames = ROWS.map(({ name }) => name);
const otherTools = TOOLS.map(([name]) => name).filter((name) => name !== SUBJECT);

const someOf = (known: string[]) => (list: string) => {
  const names = list.split(",");
  if (!names.every((name) => known.includes(name))) throw new InvalidArgumentError(`Choose from ${known.join(", ")}.`);
  return names;
};

function positiveInteger(text: string): number {
  if (!/^[1-9]\d*$/.test(text)) throw new InvalidArgumentError("Give a whole number from 1.");
  return Number(text);
}

const options = new Command("npm run bench --")
  .option("--only <rows>", "the rows to run", someOf(rowNames), rowNames)
  .option("--peers <tools>", "the tools to run beside Pillion", someOf(otherTools), otherTools)
  .option("--no-pillion", "leave Pillion out")
  .option("--rounds <count>", "measured rounds in each row, in place of the row's own number", positiveInteger)
  .option("--headed", "show the browsers on a virtual display")
  .option("--json <file>", "also write the figures to a file")
  .parse()
  .opts<{ only: string[]; peers: string[]; pillion: boolean; rounds?: number; headed?: boolean; json?: string }>();

const teardown = new Teardown();
try {
  const site = teardown.own(await Site.start());
  const adapters = new Map<string, Adapter>();
  let product = "";
  for (const [name, connect] of TOOLS) {
    if (name === SUBJECT ? !options.pillion : !options.peers.includes(name)) continue;
    // The same browser, but a process for each tool: most attach to every tab they find, and would slow the others.
    const display = options.headed ? teardown.own(await Display.start()) : undefined;
    const browser = teardown.own(await Chromium.start({ display }));
    ({ product } = await browser.cdp.send("Browser.getVersion"));
    adapters.set(name, await connect(browser, teardown));
  }

  // Row by row, so that the figures in a row are taken under the same load.
  const results: Result[] = [];
  for (const row of ROWS.filter(({ name }) => options.only.includes(name))) {
    announce(`Measuring: ${row.title}`);
    const outcomes: Result["outcomes"] = {};
    for (const [name, adapter] of adapters) outcomes[name] = await measure(row, adapter, site, options.rounds);
    results.push({ row, outcomes });
  }

  const hardware = `${availableParallelism()} cores of ${cpus()[0]?.model}`;
  const setting = `${product}, ${options.headed ? "headed" : "headless"}; Node ${process.version}; ${hardware}`;
  console.log(`\n${setting}\n\n${report(results, [...adapters.keys()])}`);
  if (options.json) writeFileSync(options.json, JSON.stringify({ setting, results }, null, 2));
  if (failures(results).length > 0) process.exitCode = 1;
} finally {
  await teardown.close();
}
