import assert from "node:assert/strict";
import { succeeded } from "../../test/support/mcp.ts";
import { type Rig, rig } from "../../test/support/rig.ts";
import { drawn } from "../loading.ts";
import { dashboard, each, longTable, range } from "../pages.ts";
import { medians, type Sample, stopwatch } from "../timing.ts";
import { type Probe, ratio } from "./probe.ts";

const SLOWEST_START_MS = 50_000;

/** The ordinary tab is steered through the tabs API, so that it never has a debugger. */
async function tabsApi({ browser }: Rig) {
  const worker = await browser.worker();
  return (method: string, ...args: unknown[]) => worker.evaluate(`chrome.tabs.${method}(...${JSON.stringify(args)})`);
}

export const pageLoad: Probe = {
  name: "page-load",
  title: "Page load in a managed tab against an ordinary one",
  rounds: 15,
  async run(rounds, teardown) {
    const on = teardown.own(await rig("extension"));
    const { site } = on;
    const scripts = site.route("/script/*", (_, response) => void response.end("globalThis.loaded = true;"));
    const html = `${dashboard().html}${each(range(20), (index) => `<script src="${scripts}${index}"></script>`)}
      <script>addEventListener("load", () => hit("loaded", performance.now()))</script>`;
    const agent = await on.open("<h1>Managed</h1>");
    const managed = await on.tabOf(agent);
    const tabs = await tabsApi(on);
    const { id } = await tabs("create", { url: site.page("<h1>Ordinary</h1>") });

    const loadTime =
      (show: () => Promise<unknown>, go: (url: string) => Promise<unknown>) => async (): Promise<number> => {
        site.forget();
        await show();
        await go(site.page(html));
        return site.waitFor("loaded");
      };
    const times = await medians(
      rounds,
      loadTime(
        () => managed.activate(),
        (url) => agent.goto(url, { view: false }).then(succeeded),
      ),
      loadTime(
        () => tabs("update", id, { active: true }),
        (url) => tabs("update", id, { url }),
      ),
    );
    return [{ title: this.title, goal: 1.15, ...ratio(...times) }];
  },
};

/** From asking for a new tab until the page has loaded and been drawn, and Pillion has also returned its first view. */
function startProbe(name: string, size: string, page: (on: Rig) => string, landmark: RegExp): Probe {
  return {
    name,
    title: `Start on ${size} against an ordinary tab`,
    rounds: 3,
    async run(rounds, teardown) {
      const on = teardown.own(await rig("extension"));
      const tabs = await tabsApi(on);
      const html = page(on);
      const managed: Sample = async () => {
        const start = async (url: string) =>
          assert.match((await on.open(url, { show: true, timeout_ms: SLOWEST_START_MS })).view, landmark);
        const [ms] = await stopwatch(() => drawn(on.site, start, html));
        await on.reset();
        return ms;
      };
      const ordinary: Sample = async () => {
        let id = 0;
        const create = async (url: string) => ({ id } = await tabs("create", { url }));
        const [ms] = await stopwatch(() => drawn(on.site, create, html));
        await tabs("remove", id);
        return ms;
      };
      return [{ title: this.title, goal: 1.3, ...ratio(...(await medians(rounds, managed, ordinary))) }];
    },
  };
}

/** Every other frame is from another site, and so has a debugger session of its own. */
function manyFrames({ site }: Rig): string {
  const frame = (index: number) => {
    const html = `<button>Widget ${index}</button>`;
    return `<iframe src="${index % 2 ? site.crossOriginPage(html) : site.page(html)}"></iframe>`;
  };
  return `<h1>Widgets</h1>${each(range(200), frame)}`;
}

export const startOnFrames = startProbe("start-frames", "200 frames", manyFrames, /Widget 0/);
export const startOnRows = startProbe("start-rows", "50,000 rows", () => longTable(50_000).html, /ORD-10000/);
