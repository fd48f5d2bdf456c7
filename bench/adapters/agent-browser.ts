import { chmodSync } from "node:fs";
import { execute } from "../../test/support/processes.ts";
import { type Connect, type JobStep, literal, quotedNames, refMatching } from "../adapter.ts";
import { inPeers } from "../peer-packages.ts";
import { RecordedClient } from "../recorded-client.ts";

/** Its click returns before the navigation that it starts. */
const AWAIT_NEXT_PAGE = ["wait", "--url", "**/hit/*"];

function commandsFor(step: JobStep): string[][] {
  if ("url" in step) return [["open", step.url]];
  const find = (...action: string[]) => ["find", "role", step.role, ...action, "--name", step.name, "--exact"];
  if (step.value !== undefined) return [find("fill", step.value)];
  if (step.inPlace) return [find("click"), ["wait", "--load", "networkidle"]];
  // Waiting for the old document to go is quicker than waiting for an idle network.
  return [["eval", "window.old=1"], find("click"), ["wait", "--fn", "!window.old && document.readyState=='complete'"]];
}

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

  /** Its command prints a batch's results in far fewer tokens than its MCP server. */
  async function batchByCommand(...commands: string[][]): Promise<string> {
    const running = execute(nativeBinary(), ["batch", "--bail"], { env: { ...process.env, ...env } });
    running.child.stdin?.end(JSON.stringify(commands));
    const { stdout } = await running;
    mcp.replies.push(stdout);
    return stdout;
  }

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
    jobs: {
      run: (steps, read) =>
        batchByCommand(
          ...steps.flatMap(commandsFor),
          read === "text" ? ["get", "text", "body"] : ["snapshot", "--interactive"],
        ),
      names: quotedNames,
    },
    toolList: async () => (await serve("core")).toolList(),
  };
};
