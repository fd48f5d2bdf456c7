import assert from "node:assert/strict";
import { offlineBrowserPath } from "../../test/support/browser-command.ts";
import { type Reply, succeeded } from "../../test/support/mcp.ts";
import { execute } from "../../test/support/processes.ts";
import { type Link, rig } from "../../test/support/rig.ts";
import { Site } from "../../test/support/site.ts";
import type { Teardown } from "../../test/support/teardown.ts";
import type { FirstView } from "../adapter.ts";
import { chromeDevtoolsFirstView } from "../adapters/chrome-devtools.ts";
import { pillionFirstView } from "../adapters/pillion.ts";
import { playwrightFirstView } from "../adapters/playwright.ts";
import { CONTROLS_PAGE, FORM_PAGE } from "../pages.ts";
import { scoped } from "../section.ts";
import { medians, type Sample, stopwatch } from "../timing.ts";
import { excess, type Probe, ratio } from "./probe.ts";

async function controlsOn(link: Link, teardown: Teardown) {
  const on = teardown.own(await rig(link));
  const agent = await on.open(CONTROLS_PAGE);
  const [button, field] = [agent.ref("button", "Add one"), agent.ref("textbox", "Note")];
  const sent: unknown[] = [];
  async function timed(input: unknown, action: () => Promise<Reply>) {
    sent.push(input);
    const [ms, reply] = await stopwatch(action);
    succeeded(reply);
    return ms;
  }
  return {
    click: () => timed(true, () => agent.click(button)),
    fill() {
      const value = `Note number ${sent.length}.`;
      return timed(value, () => agent.fill(field, value));
    },
    async verify() {
      await agent.click(agent.ref("button", "Report"));
      assert.deepEqual(await on.site.waitFor("record"), sent);
    },
  };
}

export const extensionLink: Probe = {
  name: "extension",
  title: "The extension link against the cdp link",
  rounds: 30,
  async run(rounds, teardown) {
    const [extension, cdp] = [await controlsOn("extension", teardown), await controlsOn("cdp", teardown)];
    const click = await medians(rounds, extension.click, cdp.click);
    const fill = await medians(rounds, extension.fill, cdp.fill);
    await Promise.all([extension.verify(), cdp.verify()]);
    return [
      { title: "What the extension link adds to a click", goal: 10, ...excess(...click) },
      { title: "What the extension link adds to a fill", goal: 10, ...excess(...fill) },
    ];
  },
};

export const cliCall: Probe = {
  name: "cli",
  title: "What a CLI call adds to `node -e 0`",
  rounds: 15,
  async run(rounds, teardown) {
    const on = teardown.own(await rig("cdp"));
    const { session } = await on.open(FORM_PAGE);
    async function call() {
      const [ms, { stdout }] = await stopwatch(() => on.cli("call", "browser_extract", JSON.stringify({ session })));
      assert.match(stdout, /Create account/);
      return ms;
    }
    const bare = async () => (await stopwatch(() => execute(process.execPath, ["-e", "0"])))[0];
    return [{ title: this.title, goal: 30, ...excess(...(await medians(rounds, call, bare))) }];
  },
};

export const coldStart: Probe = {
  name: "cold-start",
  title: "From nothing running to the first view",
  rounds: 3,
  async run(rounds, teardown) {
    const url = teardown.own(await Site.start()).page(FORM_PAGE);
    const executable = offlineBrowserPath(teardown.tempFolder("bin"));
    const cold =
      (firstView: FirstView): Sample =>
      () =>
        scoped(async (started) => {
          const [ms, view] = await stopwatch(() => firstView(executable, url, started));
          assert.match(view, /Create account/);
          return ms;
        });
    const samples = [cold(pillionFirstView), cold(playwrightFirstView), cold(chromeDevtoolsFirstView)] as const;
    const [own, playwright, chromeDevtools] = await medians(rounds, ...samples);
    return [
      { title: "Cold start to first view, against playwright", goal: 1, ...ratio(own, playwright) },
      { title: "Cold start to first view, against chrome-devtools", goal: 1, ...ratio(own, chromeDevtools) },
    ];
  },
};
