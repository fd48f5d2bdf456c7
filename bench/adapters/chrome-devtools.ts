import type { Fields } from "../../test/support/json.ts";
import type { Teardown } from "../../test/support/teardown.ts";
import {
  type Adapter,
  type Connect,
  type FirstView,
  IS_ROOT,
  type JobStep,
  literal,
  quotedNames,
  refMatching,
} from "../adapter.ts";
import { peerBin } from "../peer-packages.ts";
import { RecordedClient } from "../recorded-client.ts";

const OFFLINE_FLAGS = ["--no-usage-statistics", "--no-performance-crux"];

const env = {
  CHROME_DEVTOOLS_MCP_NO_CONFIG_DISCOVERY: "1",
  CHROME_DEVTOOLS_MCP_NO_UPDATE_CHECKS: "1",
  CHROME_DEVTOOLS_MCP_NO_USAGE_STATISTICS: "1",
};

async function start(browserFlags: string[], teardown: Teardown): Promise<Adapter> {
  const args = [peerBin("chrome-devtools-mcp", "chrome-devtools-mcp"), ...browserFlags, ...OFFLINE_FLAGS];
  const mcp = await RecordedClient.start({ command: process.execPath, args, env }, teardown);
  const pageId = Number(refMatching(await mcp.text("list_pages"), String.raw`(\d+): .*about:blank`));
  const onPage = (tool: string, fields?: Fields) => mcp.text(tool, { pageId, ...fields });
  const navigate = (url: string) => onPage("navigate_page", { type: "url", url });
  const wholeView = () => onPage("take_snapshot");

  const uid = (view: string, role: string, name: string, nth?: number) =>
    refMatching(view, String.raw`uid=(\S+) ${role} " ?${literal(name)} ?"`, nth);

  /** It names controls only by ids from a snapshot, so it needs one of each page that it fills. */
  let snapshot = "";
  async function runSteps(steps: JobStep[]): Promise<string> {
    let elements: { uid: string; value: string }[] = [];
    for (const [index, step] of steps.entries()) {
      if ("url" in step) {
        await navigate(step.url);
        snapshot = "";
        continue;
      }
      snapshot ||= await wholeView();
      const control = uid(snapshot, step.role, step.name);
      if (step.value !== undefined) {
        elements.push({ uid: control, value: step.value });
        continue;
      }
      if (elements.length > 0) await onPage("fill_form", { elements });
      elements = [];
      const includeSnapshot = !("url" in (steps[index + 1] ?? {}));
      const reply = await onPage("click", { uid: control, includeSnapshot });
      snapshot = includeSnapshot ? reply : "";
    }
    snapshot ||= await wholeView();
    return snapshot;
  }

  return {
    jobs: { run: runSteps, names: quotedNames },
    replies: mcp.replies,
    navigate,
    open: (url) => navigate(url).then(wholeView),
    ref: uid,
    click: (uid) => onPage("click", { uid }),
    fill: ({ ref, value }) => onPage("fill", { uid: ref, value }),
    controls: {
      tick: (uid) => onPage("click", { uid }),
      select: ({ ref, value }) => onPage("fill", { uid: ref, value }),
      enter: (uid) => onPage("click", { uid }).then(() => onPage("press_key", { key: "Enter" })),
    },
    async submit(entries, button) {
      await onPage("fill_form", { elements: entries.map(({ ref, value }) => ({ uid: ref, value })) });
      return onPage("click", { uid: button, includeSnapshot: true });
    },
    screenshot: () => mcp.image("take_screenshot", { pageId }),
    evaluate: (expression) => onPage("evaluate_script", { function: `() => ${expression}`, waitForStableDom: false }),
    wholeView,
    toolList: () => mcp.toolList(),
  };
}

export const chromeDevtools: Connect = (browser, teardown) => start(["--browserUrl", browser.httpUrl], teardown);

export const chromeDevtoolsFirstView: FirstView = async (executable, url, teardown) => {
  const sandbox = IS_ROOT ? ["--chromeArg=--no-sandbox"] : [];
  return (await start(["--headless", "--isolated", "--executablePath", executable, ...sandbox], teardown)).open(url);
};
