import { announce } from "../../scripts/setup/commands.mjs";
import { Site } from "../../test/support/site.ts";
import type { Adapter } from "../adapter.ts";
import { chart } from "../chart.ts";
import { measure } from "../measure.ts";
import { failures, type Result, report } from "../report.ts";
import { ROWS } from "../rows.ts";
import { chosen, type Section } from "../section.ts";
import { startBrowser, TOOLS } from "../tools.ts";

export const speed: Section = {
  name: "speed",
  title: "Time and tokens beside the peers",
  rows: ROWS,
  async run(only, { tools, rounds }, teardown) {
    const site = teardown.own(await Site.start());
    const adapters = new Map<string, Adapter>();
    for (const [name, connect] of TOOLS.filter(([name]) => tools.includes(name))) {
      // The same browser, but a process for each tool: most attach to every tab they find, and would slow the others.
      adapters.set(name, await connect(await startBrowser(teardown), teardown));
    }

    // Row by row, so that the figures in a row are taken under the same load.
    const results: Result[] = [];
    for (const row of chosen(ROWS, only)) {
      announce(`Measuring: ${row.title}`);
      const outcomes: Result["outcomes"] = {};
      for (const [name, adapter] of adapters) outcomes[name] = await measure(row, adapter, site, rounds);
      results.push({ row, outcomes });
    }
    return {
      markdown: report(results, [...adapters.keys()]),
      results,
      failures: failures(results),
      chart: chart(results),
    };
  },
};
