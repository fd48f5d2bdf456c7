import { pathToFileURL } from "node:url";
import { inRepo } from "../../scripts/setup/paths.mjs";
import { Agent } from "../../test/support/agent.ts";
import type { Fields } from "../../test/support/json.ts";
import type { Reply } from "../../test/support/mcp.ts";
import { type Rig, rig } from "../../test/support/rig.ts";
import type { Teardown } from "../../test/support/teardown.ts";
import { load } from "../loading.ts";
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

/** One session, which the three interfaces call in turn. */
class SharedSession {
  #through: Interface = "mcp";
  #agent: Agent | undefined;
  #page: string | undefined;

  constructor(
    private readonly on: Rig,
    private readonly callers: Callers,
  ) {}

  async measure(workload: Workload, size: number, rounds: number): Promise<Record<Interface, number>> {
    const round = await workload.prepare(size, await this.#agentOn(workload.page?.(size)), this.on);
    // What needs warming is the daemon's code, which the interfaces and the sizes share.
    if (size === workload.sizes[0]) for (let left = warmUpsFor(rounds); left > 0; left--) await round();
    const times: Record<Interface, number[]> = { mcp: [], cli: [], client: [] };
    for (let left = rounds; left > 0; left--) {
      for (const name of INTERFACES) {
        this.#through = name;
        times[name].push(await round());
      }
    }
    return { mcp: median(times.mcp), cli: median(times.cli), client: median(times.client) };
  }

  /** The session begins anew, unless it has this page already. */
  async #agentOn(page: string | undefined): Promise<Agent> {
    this.#through = "mcp";
    if (this.#agent && page !== undefined && page === this.#page) return this.#agent;
    await this.#agent?.stop();
    const caller = { call: (tool: string, args?: Fields) => this.callers[this.#through](tool, args) };
    const agent = await Agent.start(caller, { ...this.on.startFields, url: "about:blank" });
    [this.#agent, this.#page] = [agent, page];
    if (page !== undefined) await load(this.on.site, agent, page);
    return agent;
  }
}

export const interfaces: Section = {
  name: "interfaces",
  title: "The other tools, on each interface",
  rows: WORKLOADS,
  async run(only, { rounds = ROUNDS }, teardown) {
    const on = teardown.own(await rig("cdp"));
    const session = new SharedSession(on, await callersOf(on, teardown));
    const failures: string[] = [];
    const rows = chosen(WORKLOADS, only).flatMap((workload) => workload.sizes.map((size) => ({ workload, size })));
    const figures = new Map<object, Record<Interface, number> | undefined>();
    const inputOf = ({ workload, size }: (typeof rows)[number]) => `${size.toLocaleString("en")} ${workload.unit}`;
    // Rows that share a page run one after another, as loading a large one takes longer than they do.
    const turnOf = ({ workload, size }: (typeof rows)[number]) => (workload.page ? size : 0);
    for (const row of rows.toSorted((one, other) => turnOf(one) - turnOf(other))) {
      const measure = () => session.measure(row.workload, row.size, rounds);
      figures.set(row, await attempt(`${row.workload.title}, ${inputOf(row)}`, failures, measure));
    }
    const results = rows.map((row) => {
      const { name, title } = row.workload;
      return { name, title, input: inputOf(row), ms: figures.get(row) };
    });
    const body = results.map(({ title, input, ms }) => [
      title,
      input,
      ...INTERFACES.map((name) => ms?.[name].toFixed(1) ?? "failed"),
    ]);
    return { markdown: markdownTable(["Median ms", "input", "MCP", "CLI", "Node client"], body), results, failures };
  },
};
