import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { succeeded } from "../../test/support/mcp.ts";
import { rig } from "../../test/support/rig.ts";
import { CONTROLS_PAGE, range } from "../pages.ts";
import { median, medians, stopwatch } from "../timing.ts";
import { type Probe, ratio } from "./probe.ts";
import { residentMegabytes } from "./scale.ts";

const ACTIONS_PER_ROUND = 1_000;
const ACTIONS_PER_PAGE = 100;
const SENTENCE = "The quick brown fox jumps over it";

/** 5,000 lines a second. */
const NOISE = `<script>let line = 0; setInterval(() => { for (let n = 0; n < 50; n++) console.log("tick", line++, { n }) }, 10)</script>`;

export const noisyConsole: Probe = {
  name: "noisy-console",
  title: "Typing on a page that logs 5,000 lines a second, against a quiet one",
  rounds: 5,
  async run(rounds, teardown) {
    const on = teardown.own(await rig("extension"));
    async function typeOn(html: string): Promise<number> {
      const agent = await on.open(CONTROLS_PAGE + html);
      const field = agent.ref("textbox", "Note");
      await sleep(1_000);
      let typed = "";
      const [typical] = await medians(rounds, async () => {
        const fields = { action: "type", target: field, value: SENTENCE, timeout_ms: 50_000 };
        const [ms, reply] = await stopwatch(() => agent.act(fields));
        succeeded(reply);
        typed += SENTENCE;
        return ms / SENTENCE.length;
      });
      await agent.click(agent.ref("button", "Report"));
      assert.equal((await on.site.waitFor("record")).at(-1), typed);
      await on.reset();
      return typical;
    }
    const quiet = await typeOn("");
    return [{ title: this.title, goal: 2, ...ratio(await typeOn(NOISE), quiet) }];
  },
};

export const longSession: Probe = {
  name: "long-session",
  title: "Daemon's memory over a long session",
  rounds: 20,
  async run(rounds, teardown) {
    if (process.platform !== "linux") return [];
    const on = teardown.own(await rig("extension"));
    const url = on.site.page(CONTROLS_PAGE);
    const agent = await on.open(url);
    const pid = await on.pillion.daemonPid();
    const actions = rounds * ACTIONS_PER_ROUND;
    const sizes: number[] = [];
    for (const page of range(actions / ACTIONS_PER_PAGE)) {
      on.site.forget();
      succeeded(await agent.goto(url));
      for (const pair of range(ACTIONS_PER_PAGE / 2)) {
        succeeded(await agent.fill('textbox "Note"', `Note ${page}.${pair}`));
        succeeded(await agent.click('button "Add one"'));
      }
      succeeded(await agent.click('button "Report"'));
      assert.equal((await on.site.waitFor("record")).length, ACTIONS_PER_PAGE);
      sizes.push(residentMegabytes(pid));
    }
    // The first quarter is the warm-up, in which code is compiled and the heap finds its size.
    const quarter = (nth: number) => median(sizes.slice(((nth - 1) * sizes.length) / 4, (nth * sizes.length) / 4));
    const [early, late] = [quarter(2), quarter(4)];
    const count = actions.toLocaleString("en");
    return [
      { title: `Daemon's most memory over ${count} actions`, value: Math.max(...sizes), goal: 100, unit: "MB" },
      {
        title: "Its growth from their second quarter to their last",
        value: late - early,
        goal: 5,
        unit: "MB",
        from: `${late.toFixed(1)} against ${early.toFixed(1)} MB`,
      },
    ];
  },
};
