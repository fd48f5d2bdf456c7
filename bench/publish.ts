import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { inRepo } from "../scripts/setup/paths.mjs";
import type { Findings } from "./section.ts";

const PAGE = inRepo("docs/benchmark.md");
const CHART = "images/benchmark.svg";

/** Replaces what stands between a section's markers in the docs. */
export function publish(section: string, { markdown, chart }: Findings, setting: string): void {
  const block = new RegExp(`(?<=<!-- figures:${section} -->\n).*?(?=<!-- /figures -->)`, "s");
  const page = readFileSync(PAGE, "utf8");
  if (!block.test(page)) throw new Error(`${PAGE} has no markers for the section ${section}.`);
  const parts = [markdown, `${setting}.`];
  if (chart) {
    const file = inRepo("docs", CHART);
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, chart);
    parts.unshift(`![Pillion's share of the best peer's time and tokens in each row, against its goal](${CHART})`);
  }
  writeFileSync(
    PAGE,
    page.replace(block, () => `\n${parts.join("\n\n")}\n\n`),
  );
}
