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

/** By default it waits, and takes a snapshot, after every action. */
const FASTEST = ["--timeout-settle", "0", "--snapshot-mode", "none"];

function codeFor(step: JobStep): string {
  if ("url" in step) {
    const wait = step.ready ? `;await page.waitForFunction(${JSON.stringify(step.ready)})` : "";
    return `await page.goto(${JSON.stringify(step.url)})${wait}`;
  }
  const control = `page.getByRole("${step.role}",{name:${JSON.stringify(step.name)},exact:true})`;
  if (step.value !== undefined) return `await ${control}.fill(${JSON.stringify(step.value)})`;
  return `await Promise.all([page.waitForEvent("${step.inPlace ? "framenavigated" : "load"}"),${control}.click()])`;
}

async function start(browserFlags: string[], teardown: Teardown): Promise<Adapter> {
  const args = [peerBin("@playwright/mcp", "playwright-mcp"), ...browserFlags, ...FASTEST];
  const mcp = await RecordedClient.start(
    { command: process.execPath, args, env: { NO_UPDATE_NOTIFIER: "1" } },
    teardown,
  );
  const navigate = (url: string) => mcp.text("browser_navigate", { url });
  const click = (target: string) => mcp.text("browser_click", { target });
  const wholeView = () => mcp.text("browser_snapshot");

  return {
    replies: mcp.replies,
    navigate,
    open: (url) => navigate(url).then(wholeView),
    ref: (view, role, name, nth) => refMatching(view, String.raw`${role} "${literal(name)}".*?\[ref=(\w+)\]`, nth),
    click,
    fill: ({ ref, value }) => mcp.text("browser_type", { target: ref, text: value }),
    controls: {
      tick: click,
      select: ({ ref, value }) => mcp.text("browser_select_option", { target: ref, values: [value] }),
      enter: (ref) => click(ref).then(() => mcp.text("browser_press_key", { key: "Enter" })),
    },
    async submit(entries, button) {
      const fields = entries.map(({ ref, value }) => ({ target: ref, name: ref, type: "textbox", value }));
      await mcp.text("browser_fill_form", { fields });
      await click(button);
      return wholeView();
    },
    screenshot: () => mcp.image("browser_take_screenshot", { type: "png", scale: "css" }),
    evaluate: (expression) => mcp.text("browser_evaluate", { function: `() => ${expression}` }),
    wholeView,
    jobs: {
      run(steps, read) {
        const result = `page.locator("body").${read === "result" ? "innerText" : "ariaSnapshot"}()`;
        return mcp.text("browser_run_code_unsafe", {
          code: `async page=>{${steps.map(codeFor).join(";")};return ${result}}`,
        });
      },
      names: quotedNames,
    },
    toolList: () => mcp.toolList(),
  };
}

export const playwright: Connect = (browser, teardown) => start(["--cdp-endpoint", browser.httpUrl], teardown);

export const playwrightFirstView: FirstView = async (executable, url, teardown) => {
  const flags = ["--headless", "--isolated", "--executable-path", executable, ...(IS_ROOT ? ["--no-sandbox"] : [])];
  return (await start(flags, teardown)).open(url);
};
