import { join } from "node:path";
import type { Command } from "commander";
import { invalid } from "../../protocol/errors.ts";
import { DEFAULTS } from "../../protocol/limits.ts";
import { Home } from "../../store/home.ts";
import { extensionId, newPairing, readPairing, writePairing } from "../../store/pairing.ts";
import { type Outcome, setAction } from "./command.ts";
import { runningDaemon, sendCommand } from "./daemon.ts";
import { extensionDir, writeExtension } from "./extension-files.ts";

interface ServerEntry {
  command: string;
  args: string[];
  env?: Record<string, string>;
}

/** The home is a dot-folder, which file choosers hide. */
const CHOOSER_HINTS: Partial<Record<NodeJS.Platform, string>> = {
  darwin: "press Cmd+Shift+G and paste that path",
  linux: "press Ctrl+L and paste that path",
  win32: "paste that path into the Folder box",
};

export function addSetup(program: Command): void {
  const command = program
    .command("setup")
    .description("Write the browser extension, and say how to load it")
    .option(
      "--port <number>",
      `the loopback port on which the extension finds the daemon (default ${DEFAULTS.extensionPort})`,
    );
  setAction(command, setup);
}

async function setup(options: { port?: string }): Promise<Outcome> {
  const home = new Home();
  const before = readPairing(home);
  const port = options.port === undefined ? (before?.port ?? DEFAULTS.extensionPort) : Number(options.port);
  if (!Number.isInteger(port) || port < 1_024 || port > 65_535)
    throw invalid("port", "--port takes a number from 1024 to 65535.");
  // The key and the secret stay, so that a loaded extension keeps its id and its name.
  const pairing = before ? { ...before, port } : newPairing(port);
  await writeExtension(home, pairing);
  await writePairing(home, pairing);
  // Any request makes a running daemon read the pairing again, and listen on its port.
  const daemon = await runningDaemon(home);
  if (daemon) await sendCommand(daemon, "status");
  const servers = serverEntries(home);
  const folder = extensionDir(home);
  return {
    json: { extension_dir: folder, extension_id: extensionId(pairing), port, mcp_servers: servers },
    lines: [
      ...loadingSteps(folder, before !== undefined),
      "",
      ...registrations(servers),
      "",
      "3. Check it all with: pillion doctor",
      "",
      `Agents now use your browser by default. To undo that, delete ${home.path("pairing.json")}`,
    ],
  };
}

function loadingSteps(folder: string, again: boolean): string[] {
  return [
    `The extension is in ${folder}`,
    "",
    "1. Load it, once in each browser profile that agents may use:",
    "   - Open chrome://extensions (Chrome, Chromium) or edge://extensions (Edge).",
    "   - Turn on Developer mode: top right in Chrome, in the left column in Edge.",
    `   - Choose Load unpacked, then ${CHOOSER_HINTS[process.platform] ?? "pick that folder"}.`,
    ...(again ? ["   If it is loaded already, press its Reload button there instead."] : []),
  ];
}

/** Full paths, because desktop clients do not start servers with a shell's PATH. */
function serverEntries(home: Home): Record<string, ServerEntry> {
  const entry = (...args: string[]): ServerEntry => ({
    command: process.execPath,
    args: [join(import.meta.dirname, "cli.cjs"), "mcp", ...args],
    ...(process.env.PILLION_HOME && { env: { PILLION_HOME: home.root } }),
  });
  return { pillion: entry(), "pillion-js-reverse": entry("js-reverse") };
}

function quoted(word: string): string {
  if (/^[\w./:=@-]+$/.test(word)) return word;
  return process.platform === "win32" ? `"${word}"` : `'${word.replaceAll("'", "'\\''")}'`;
}

function registrations(servers: Record<string, ServerEntry>): string[] {
  const commands = (start: string): string[] =>
    Object.entries(servers).map(([name, { command, args, env = {} }]) => {
      const variables = Object.entries(env).flatMap(([key, value]) => ["--env", `${key}=${value}`]);
      return `     ${start} ${[name, ...variables, "--", command, ...args].map(quoted).join(" ")}`;
    });
  return [
    "2. Register the MCP server with your client, unless you have (js-reverse is optional):",
    "   Claude Code",
    ...commands("claude mcp add"),
    "   Codex",
    ...commands("codex mcp add"),
    '   JSON settings of Claude Desktop, Cursor, Windsurf or Gemini CLI (in VS Code, the key is "servers")',
    `     ${JSON.stringify({ mcpServers: servers })}`,
  ];
}
