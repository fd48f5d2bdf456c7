import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import type { Agent } from "../../test/support/agent.ts";
import { succeeded } from "../../test/support/mcp.ts";
import { type Rig, rig } from "../../test/support/rig.ts";
import { WHOLE_PAGE } from "../adapters/pillion.ts";
import { load } from "../loading.ts";
import { CONTROLS_PAGE, longTable, manual, type Reading } from "../pages.ts";
import { medians, type Sample, stopwatch } from "../timing.ts";
import { type Figure, type Probe, ratio } from "./probe.ts";

const IDLE_MS = 5_000;
/** Linux reports processor time in hundredths of a second. */
const TICK_MS = 10;

/** Reads a new document each round, so that nothing is answered from the last read. */
function reading(on: Rig, agent: Agent, { html, landmarks }: Reading, whole: boolean): Sample {
  return async () => {
    await load(on.site, agent, html);
    const [ms, view] = await stopwatch(() => agent.read(whole ? WHOLE_PAGE : {}));
    assert(whole ? view.includes(landmarks.at(-1) ?? "") : view.length > 1_000, "The view lacks the page's text.");
    return ms;
  };
}

/** It needs Linux. */
export function residentMegabytes(pid: number | undefined): number {
  return (Number(/VmRSS:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, "utf8"))?.[1]) * 1_024) / 1e6;
}

async function footprint(pid: number | undefined): Promise<Figure[]> {
  if (process.platform !== "linux") return [];
  const megabytes = () => residentMegabytes(pid);
  function busyMs() {
    const [user, system] = readFileSync(`/proc/${pid}/stat`, "utf8")
      .replace(/^.*\) /, "")
      .split(" ")
      .slice(11);
    return (Number(user) + Number(system)) * TICK_MS;
  }
  const [memory, before] = [megabytes(), busyMs()];
  const [ms] = await stopwatch(() => sleep(IDLE_MS));
  const from = `${megabytes().toFixed(1)} MB ${IDLE_MS / 1_000} s later`;
  return [
    { title: "Daemon's memory after the large pages", value: memory, goal: 100, unit: "MB", from },
    { title: "Idle daemon's use of a core", value: (100 * (busyMs() - before)) / ms, goal: 1, unit: "%" },
  ];
}

export const largePages: Probe = {
  name: "large-pages",
  title: "Default view of the largest pages, and the daemon afterwards",
  rounds: 3,
  async run(rounds, teardown) {
    const on = teardown.own(await rig("cdp"));
    const agent = await on.open("about:blank");
    const pages = [
      { size: "17,000 elements", page: manual(), alsoWhole: true },
      { size: "5,000 rows", page: longTable(), alsoWhole: true },
      { size: "50,000 rows", page: longTable(50_000), alsoWhole: false },
    ];
    const figures: Figure[] = [];
    for (const { size, page, alsoWhole } of pages) {
      if (!page) continue;
      const [value] = await medians(rounds, reading(on, agent, page, false));
      figures.push({ title: `Default view, ${size}`, value, goal: 50, unit: "ms" });
      if (alsoWhole) await agent.read(WHOLE_PAGE);
    }
    return [...figures, ...(await footprint(await on.pillion.daemonPid()))];
  },
};

export const largeClick: Probe = {
  name: "large-click",
  title: "Click on the 5,000-row table against a small page",
  rounds: 20,
  async run(rounds, teardown) {
    const on = teardown.own(await rig("cdp"));
    async function clickBeside(html: string): Promise<number> {
      const agent = await on.open("about:blank");
      await load(on.site, agent, CONTROLS_PAGE + html);
      await agent.sync();
      const button = agent.ref("button", "Add one");
      let clicks = 0;
      const [typical] = await medians(rounds, async () => {
        const [ms, reply] = await stopwatch(() => agent.click(button));
        assert.match(JSON.stringify(succeeded(reply).data.changes), new RegExp(`\\b${++clicks}\\b`));
        return ms;
      });
      await agent.click(agent.ref("button", "Report"));
      assert.equal((await on.site.waitFor("record")).length, clicks);
      await on.reset();
      return typical;
    }
    const small = await clickBeside("");
    return [{ title: this.title, goal: 2, ...ratio(await clickBeside(longTable().html), small) }];
  },
};

export const growth: Probe = {
  name: "growth",
  title: "Whole view of 5,000 rows against 500",
  rounds: 3,
  async run(rounds, teardown) {
    const on = teardown.own(await rig("cdp"));
    const agent = await on.open("about:blank");
    const whole = (rows: number) => reading(on, agent, longTable(rows), true);
    return [{ title: this.title, goal: 12, ...ratio(...(await medians(rounds, whole(5_000), whole(500)))) }];
  },
};
