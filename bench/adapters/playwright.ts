import { type Connect, refMatching } from "../adapter.ts";
import { peerBin } from "../peer-packages.ts";
import { RecordedClient } from "../recorded-client.ts";

/** By default it waits, and takes a snapshot, after every action. */
const FASTEST = ["--timeout-settle", "0", "--snapshot-mode", "none"];

export const playwright: Connect = async (browser, teardown) => {
  const args = [peerBin("@playwright/mcp", "playwright-mcp"), "--cdp-endpoint", browser.httpUrl, ...FASTEST];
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
    ref: (view, role, name) => refMatching(view, String.raw`${role} "${name}".*?\[ref=(\w+)\]`),
    click,
    fill: ({ ref, value }) => mcp.text("browser_type", { target: ref, text: value }),
    async submit(entries, button) {
      const fields = entries.map(({ ref, value }) => ({ target: ref, name: ref, type: "textbox", value }));
      await mcp.text("browser_fill_form", { fields });
      await click(button);
      return wholeView();
    },
    screenshot: () => mcp.image("browser_take_screenshot", { type: "png", scale: "css" }),
    evaluate: (expression) => mcp.text("browser_evaluate", { function: `() => ${expression}` }),
    wholeView,
    toolList: () => mcp.toolList(),
  };
};
