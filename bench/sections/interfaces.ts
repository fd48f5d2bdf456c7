import { pathToFileURL } from "node:url";
import { inRepo } from "../../scripts/setup/paths.mjs";
import { Agent } from "../../test/support/agent.ts";
import type { Fields } from "../../test/support/json.ts";
import type { Reply } from "../../test/support/mcp.ts";
import { type Rig, rig } from "../../test/support/rig.ts";
import type { Teardown } from "../../test/support/teardown.ts";
import { markdownTable } from "../markdown.ts";
import { attempt, chosen, type Section } from "../section.ts";
import { median, warmUpsFor } from "../timing.ts";
import type { Workload } from "../workload.ts";
import { WORKLOADS } from "../workloads.ts";

const ROUNDS = 3;
const INTERFACES = ["mcp", "cli", "client"] as const;

type Interface = (typeof INTERFACES)[number];
type Callers = Record<Interface, (tool: string, args?: Fields) => Promise<Reply>>;

async function callersOf(on: Rig, teardown: Teardown): Promise<Callers> {
  const { pillion } = on;
  // The Node client runs in this process, which has another working directory.
  pillion.configure({ file_roots: [pillion.cwd] });
  const reverse = await pillion.mcp({ args: ["js-reverse"] });
  const { connect } = await import(pathToFileURL(inRepo("dist/client.js")).href);
  const client = teardown.own(await connect({ home: pillion.home }));
  return {
    mcp: (tool, args) => (tool.startsWith("js_") ? reverse : on.mcp).call(tool, args),
    cli: async (tool, args) => (await pillion.cli("call", tool, JSON.stringify(args))).json,
    client: client.call,
  };
}

/** One session and one page serve all three interfaces in turn. */
async function measure(workload: Workload, size: number, on: Rig, callers: Callers, rounds: number) {
  let through: Interface = "mcp";
  const caller = { call: (tool: string, args?: Fields) => callers[through](tool, args) };
  const agent = await Agent.start(caller, { ...on.startFields, url: "about:blank" });
  try {
    const round = await workload.prepare(size, agent, on);
    // What needs warming is in the daemon and the page, which the interfaces share.
    for (let left = warmUpsFor(rounds); left > 0; left--) await round();
    const times: Record<Interface, number[]> = { mcp: [], cli: [], client: [] };
    for (let left = rounds; left > 0; left--) for (through of INTERFACES) times[through].push(await round());
    return { mcp: median(times.mcp), cli: median(times.cli), client: median(times.client) };
  } finally {
    await agent.stop();
  }
}

export const interfaces: Section = {
  name: "interfaces",
  title: "The other tools, on each interface",
  rows: WORKLOADS,
  async run(only, { rounds = ROUNDS }, teardown) {
    const on = teardown.own(await rig("cdp"));
    const callers = await callersOf(on, teardown);
    const failures: string[] = [];
    const results = [];
    for (const workload of chosen(WORKLOADS, only)) {
      for (const size of workload.sizes) {
        const { name, title, unit } = workload;
        const input = `${size.toLocaleString("en")} ${unit}`;
        const ms = await attempt(`${title}, ${input}`, failures, () => measure(workload, size, on, callers, rounds));
        results.push({ name, title, input, ms });
      }
    }
    const body = results.map(({ title, input, ms }) => [
      title,
      input,
      ...INTERFACES.map((name) => ms?.[name].toFixed(1) ?? "failed"),
    ]);
    return { markdown: markdownTable(["Median ms", "input", "MCP", "CLI", "Node client"], body), results, failures };
  },
};
