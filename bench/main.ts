import { writeFileSync } from "node:fs";
import { availableParallelism, cpus } from "node:os";
import { Command, InvalidArgumentError, Option } from "commander";
import { Chromium } from "../test/support/chromium.ts";
import { hasDesktop } from "../test/support/display.ts";
import { publish } from "./publish.ts";
import { chosen, scoped } from "./section.ts";
import { goals } from "./sections/goals.ts";
import { interfaces } from "./sections/interfaces.ts";
import { speed } from "./sections/speed.ts";
import { wholeJobs } from "./sections/whole-jobs.ts";
import { wrongActions } from "./sections/wrong-actions.ts";
import { stopwatch } from "./timing.ts";
import { SUBJECT, TOOLS } from "./tools.ts";

const SECTIONS = [wholeJobs, speed, goals, interfaces, wrongActions];

const sectionNames = SECTIONS.map(({ name }) => name);
const rowNames = SECTIONS.flatMap(({ rows }) => rows.map(({ name }) => name));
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

interface Flags {
  sections: string[];
  only: string[];
  peers: string[];
  pillion: boolean;
  rounds?: number;
  json?: string;
  write?: boolean;
}

const flags = new Command("npm run bench --")
  .option("--sections <names>", "the sections to run", someOf(sectionNames), sectionNames)
  .option("--only <rows>", "the rows to run", someOf(rowNames), rowNames)
  .option("--peers <tools>", "the tools to run beside Pillion", someOf(otherTools), otherTools)
  .option("--no-pillion", "leave Pillion out where tools are compared")
  .option("--rounds <count>", "measured rounds in each row, in place of the row's own number", positiveInteger)
  .option("--json <file>", "also write the figures to a file")
  .addOption(
    // Part of a section would replace the whole of it.
    new Option("--write", "put the figures and the chart into the docs").conflicts(["only", "peers", "pillion"]),
  )
  .parse()
  .opts<Flags>();

const { product } = await scoped(async (teardown) =>
  teardown.own(await Chromium.start()).cdp.send("Browser.getVersion"),
);
const setting = [
  product,
  `Node ${process.version} on ${process.platform}`,
  `${availableParallelism()} cores of ${cpus()[0]?.model}`,
  ...(hasDesktop ? [] : ["no display, so every browser is headless"]),
  ...(flags.rounds ? [`\`--rounds ${flags.rounds}\``] : []),
].join("; ");

const options = { ...flags, tools: [...(flags.pillion ? [SUBJECT] : []), ...flags.peers] };
const sections: Record<string, unknown> = {};
for (const section of chosen(SECTIONS, flags.sections)) {
  if (chosen(section.rows, flags.only).length === 0) continue;
  const [ms, findings] = await stopwatch(() => scoped((teardown) => section.run(flags.only, options, teardown)));
  const { markdown, results, failures } = findings;
  const seconds = Math.round(ms / 1_000);
  console.log(`\n${[`## ${section.title} (${seconds} s)`, setting, markdown, ...failures].join("\n\n")}\n`);
  sections[section.name] = { seconds, results, failures };
  // After each section, so that a run that is broken off keeps what it has.
  if (flags.json) writeFileSync(flags.json, JSON.stringify({ setting, sections }, null, 2));
  if (flags.write) publish(section.name, findings, setting);
  if (failures.length > 0) process.exitCode = 1;
}
if (Object.keys(sections).length === 0) {
  console.error("None of these rows is in these sections.");
  process.exitCode = 2;
}
