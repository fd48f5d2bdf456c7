import { chmodSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { execute } from "../../test/support/processes.ts";
import { type Connect, type JobStep, literal, quotedNames, refMatching } from "../adapter.ts";
import { inPeers } from "../peer-packages.ts";
import { RecordedClient } from "../recorded-client.ts";

/** Its click returns before the navigation that it starts. */
const AWAIT_NEXT_PAGE = ["wait", "--url", "**/hit/*"];

function commandsFor(step: JobStep): string[][] {
  if ("url" in step) return [["open", step.url], ...(step.ready ? [["wait", "--fn", step.ready]] : [])];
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

/** Through its command, which is quicker than its MCP server and prints fewer tokens. */
export const agentBrowser: Connect = async (browser, teardown) => {
  const home = teardown.tempFolder("peer");
  const binary = nativeBinary();
  const env = {
    HOME: home,
    AGENT_BROWSER_SOCKET_DIR: home,
    AGENT_BROWSER_CDP: browser.wsUrl,
    // Ends its daemon even if the benchmark is killed.
    AGENT_BROWSER_IDLE_TIMEOUT_MS: "600000",
  };
  const replies: string[] = [];

  async function run(args: string[], input?: string): Promise<string> {
    const running = execute(binary, args, { env, maxBuffer: Number.POSITIVE_INFINITY });
    running.child.stdin?.end(input);
    const { stdout } = await running;
    replies.push(stdout);
    return stdout;
  }
  const command = (...args: string[]) => run(args);
  const batch = (...commands: string[][]) => run(["batch", "--bail"], JSON.stringify(commands));
  const click = (ref: string) => command("click", ref);
  await command("get", "url");
  teardown.defer(() => command("close"));

  return {
    replies,
    navigate: (url) => command("open", url),
    open: (url) => batch(["open", url], ["snapshot", "--interactive"]),
    ref: (view, role, name, nth) =>
      `@${refMatching(view, String.raw`${role} "${literal(name)}" \[[^\]]*ref=(e\d+)`, nth)}`,
    click,
    clickByCommand: click,
    fill: ({ ref, value }) => command("fill", ref, value),
    controls: {
      tick: (ref) => command("check", ref),
      select: ({ ref, value }) => command("select", ref, value),
      enter: (ref) => batch(["focus", ref], ["press", "Enter"]),
    },
    submit: (entries, button) =>
      batch(...entries.map(({ ref, value }) => ["fill", ref, value]), ["click", button], AWAIT_NEXT_PAGE, ["snapshot"]),
    async screenshot() {
      const file = join(home, "screenshot.png");
      await command("screenshot", file);
      return readFileSync(file);
    },
    evaluate: (script) => command("eval", script),
    wholeView: () => command("snapshot"),
    jobs: {
      run: (steps, read) =>
        batch(
          ...steps.flatMap(commandsFor),
          read === "result" ? ["get", "text", "body"] : ["snapshot", "--interactive"],
        ),
      names: quotedNames,
    },
    async toolList() {
      // The shortest of its profiles.
      const server = { command: binary, args: ["mcp", "--tools", "core"], env };
      return (await RecordedClient.start(server, teardown)).toolList();
    },
  };
};
