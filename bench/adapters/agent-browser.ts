import { chmodSync } from "node:fs";
import { type Connect, literal, refMatching } from "../adapter.ts";
import { inPeers } from "../peer-packages.ts";
import { RecordedClient } from "../recorded-client.ts";

/** Its click returns before the navigation that it starts. */
const AWAIT_NEXT_PAGE = ["wait", "--url", "**/hit/*"];

/** The native binary: the npm command is a Node wrapper around it, which would only add to its times. */
function nativeBinary(): string {
  const suffix = process.platform === "win32" ? ".exe" : "";
  const path = inPeers(`agent-browser/bin/agent-browser-${process.platform}-${process.arch}${suffix}`);
  chmodSync(path, 0o755);
  return path;
}

export const agentBrowser: Connect = async (browser, teardown) => {
  const home = teardown.tempFolder("peer");
  const env = {
    HOME: home,
    AGENT_BROWSER_SOCKET_DIR: home,
    AGENT_BROWSER_CDP: browser.wsUrl,
    // Ends its daemon even if the benchmark is killed.
    AGENT_BROWSER_IDLE_TIMEOUT_MS: "600000",
  };
  const serve = (tools: string) =>
    RecordedClient.start({ command: nativeBinary(), args: ["mcp", "--tools", tools], env }, teardown);
  // It gets the best of both profiles: `debug` for the batch tool, and the short `core` alone for the tool list.
  const mcp = await serve("core,debug");
  teardown.defer(() => mcp.text("agent_browser_close"));
  const batch = (...commands: string[][]) =>
    mcp.text("agent_browser_batch", { commands, bail: true, omitCommand: true });

  return {
    replies: mcp.replies,
    navigate: (url) => mcp.text("agent_browser_open", { url }),
    open: (url) => batch(["open", url], ["snapshot", "--interactive"]),
    ref: (view, role, name, nth) =>
      `@${refMatching(view, String.raw`${role} \\?"${literal(name)}\\?" \[[^\]]*ref=(e\d+)`, nth)}`,
    click: (selector) => mcp.text("agent_browser_click", { selector }),
    fill: ({ ref, value }) => mcp.text("agent_browser_fill", { selector: ref, text: value }),
    controls: {
      tick: (ref) => batch(["check", ref]),
      select: ({ ref, value }) => batch(["select", ref, value]),
      enter: (ref) => batch(["focus", ref], ["press", "Enter"]),
    },
    submit: (entries, button) =>
      batch(...entries.map(({ ref, value }) => ["fill", ref, value]), ["click", button], AWAIT_NEXT_PAGE, ["snapshot"]),
    screenshot: () => mcp.image("agent_browser_screenshot"),
    evaluate: (script) => mcp.text("agent_browser_eval", { script }),
    wholeView: () => mcp.text("agent_browser_snapshot", { interactive: false }),
    toolList: async () => (await serve("core")).toolList(),
  };
};
