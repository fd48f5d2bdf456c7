import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import confirm from "@inquirer/confirm";
import type { Command } from "commander";
import { findBrowser } from "../../browser/links/find-browser.ts";
import { DaemonSocket } from "../../client/daemon-socket.ts";
import { unknownName } from "../../primitives/near-match.ts";
import { invalid, PillionError } from "../../protocol/errors.ts";
import { DEFAULTS, DURATIONS } from "../../protocol/limits.ts";
import { identity } from "../../protocol/version.ts";
import type { DaemonStatus, OperatorCommand } from "../../protocol/wire.ts";
import { extensionDir, homesWithExtension, installedKey, writeExtension } from "../../store/extension-files.ts";
import { Home } from "../../store/home.ts";
import { extensionId, newPairing, readPairing, type StoredPairing, writePairing } from "../../store/pairing.ts";
import { confinedFolderOf, thisSystem, windowsPathUnderWsl } from "../../store/system-folders.ts";
import { print } from "../output.ts";
import { type Outcome, setAction } from "./command.ts";
import { runningDaemon, sendCommand } from "./daemon.ts";
import { describeFindings, type Finding, failed } from "./findings.ts";
import { addArguments, isInstalled, knownClients, type McpClient, register } from "./mcp-clients.ts";
import { commandLine, lastingNodePath, type ServerEntry } from "./server-entry.ts";
import { trial } from "./trial.ts";

interface SetupOptions {
  port?: string;
  store?: true;
  register?: string | true;
  wait?: boolean;
  json?: true;
}

const POLL_MS = 500;
const PIN = "Pin Pillion in the toolbar's puzzle-piece menu: its button shows when an agent works or waits for you.";

/** The home is a dot-folder, which file choosers hide. */
const CHOOSER_HINTS: Partial<Record<NodeJS.Platform, string>> = {
  darwin: "press Cmd+Shift+G and paste that path",
  linux: "press Ctrl+L and paste that path",
  win32: "paste that path into the Folder box",
};

export function addSetup(program: Command): void {
  const command = program
    .command("setup")
    .description("Connect your browser and your MCP clients, and try a click")
    .option(
      "--port <number>",
      `the loopback port on which the extension finds the daemon (default ${DEFAULTS.extensionPort})`,
    )
    .option("--store", "print a pairing code for an extension from a store, in place of writing one")
    .option("--register [a,b]", "add Pillion to these clients, or to all that are found, without asking")
    .option("--wait", "wait for the browser and try a click; in a terminal, this is the default")
    .option("--no-wait", "end without that");
  setAction(command, setup);
}

async function setup(options: SetupOptions): Promise<Outcome> {
  const home = new Home();
  const isInteractive = process.stdin.isTTY && process.stdout.isTTY && !options.json;
  const say = (lines: string[]): void => print(options.json ? [] : lines);
  const named = options.register ? clientsNamed(options.register) : undefined;
  const pairing = await pair(home, options.port);
  const route = options.store ? await offerCode(home) : await installExtension(home, pairing);
  const servers = serverEntries(home);

  const findings: Finding[] = [];
  for (const client of named ?? (isInteractive ? await askWhichClients() : []))
    findings.push(await register(client, servers.pillion));
  const isRegistered = findings.length > 0 && findings.every(({ ok }) => ok);
  say([...describeFindings(findings), ...(isRegistered ? [] : manualRegistration(servers)), "", ...route.steps, ""]);

  const waits = options.wait ?? isInteractive;
  if (waits) say(["Waiting for the browser. Ctrl+C leaves this to `pillion doctor`."]);
  const trials = waits ? await tryWhenConnected(home, route.isReady) : [];
  const checks = [...findings, ...trials];
  return {
    json: { ...route.json, port: pairing.port, mcp_servers: servers, checks },
    lines: [
      ...(waits ? describeFindings(trials) : ["Then check it all with: pillion doctor"]),
      `Agents now use your browser by default. To undo that, delete ${home.path("pairing.json")}`,
    ],
    failed: checks.some(({ ok }) => !ok),
  };
}

/** The key and the secret stay, so that a loaded extension keeps its id and its name. */
async function pair(home: Home, givenPort: string | undefined): Promise<StoredPairing> {
  const before = readPairing(home);
  const port = givenPort === undefined ? (before?.port ?? DEFAULTS.extensionPort) : Number(givenPort);
  if (!Number.isInteger(port) || port < 1_024 || port > 65_535)
    throw invalid("port", "--port takes a number from 1024 to 65535.");
  const pairing = before ? { ...before, port } : newPairing(port, installedKey(home));
  await writePairing(home, pairing);
  for (const each of homesWithExtension(home)) await writeExtension(each, pairing);
  // Any request makes a running daemon read the pairing again, and listen on its port.
  const daemon = await runningDaemon(home);
  if (daemon) await sendCommand(daemon, "status");
  return pairing;
}

type Browser = DaemonStatus["extension"]["browsers"][number];

/** One of the two ways to get the extension into the browser. */
interface Route {
  steps: string[];
  json: object;
  isReady(browser: Browser): boolean;
}

async function installExtension(home: Home, pairing: StoredPairing): Promise<Route> {
  const browser = findBrowser();
  const confined = browser && confinedFolderOf(browser);
  const readable = confined ? home.within(confined) : home;
  for (const each of new Set([home, readable])) await writeExtension(each, pairing);
  const onWindows = windowsPathUnderWsl(extensionDir(home));
  const folder = onWindows ?? extensionDir(readable);
  return {
    json: { extension_dir: folder, extension_id: extensionId(pairing) },
    steps: [
      `The extension is in ${folder}`,
      "Load it, once in each browser profile that agents may use:",
      "  - Open chrome://extensions (Chrome, Chromium) or edge://extensions (Edge).",
      "  - Turn on Developer mode: top right in Chrome, in the left column in Edge.",
      `  - Choose Load unpacked, then ${CHOOSER_HINTS[onWindows ? "win32" : process.platform] ?? "choose that folder"}.`,
      `  - ${PIN}`,
      "  - Press that button, and choose whether agents must ask before they buy, send or delete.",
      "If it is loaded already, it reloads itself. That of 0.1.0 needs its Reload button pressed.",
    ],
    isReady: ({ build }) => build === identity([]).build,
  };
}

async function offerCode(home: Home): Promise<Route> {
  const earlier = (await connectedBrowsers(home)).map(({ name }) => name);
  const { code } = await operate<{ code: string }>(home, "pair");
  return {
    json: { code },
    steps: [
      PIN,
      `Press that button, and enter this code: ${code}`,
      `It is good once, for ${DURATIONS.pairingCodeMs / 60_000} minutes.`,
    ],
    isReady: ({ name }) => !earlier.includes(name),
  };
}

async function operate<Data = DaemonStatus>(home: Home, command: OperatorCommand, args?: unknown): Promise<Data> {
  return sendCommand<Data>(await DaemonSocket.reachOrStart(home, "operator"), command, args);
}

async function connectedBrowsers(home: Home): Promise<Browser[]> {
  const { problem, browsers } = (await operate(home, "status", { waitForBrowsers: true })).extension;
  if (!problem) return browsers;
  throw new PillionError("BROWSER_UNAVAILABLE", problem, {
    reason: "port_taken",
    recovery: "End that program, or run `pillion setup --port <another>`.",
  });
}

async function tryWhenConnected(home: Home, isReady: Route["isReady"]): Promise<Finding[]> {
  for (const givesUpAt = Date.now() + DURATIONS.pairingCodeMs; Date.now() < givesUpAt; await sleep(POLL_MS)) {
    const browser = (await connectedBrowsers(home)).find(isReady);
    if (browser) return [await trial(home, browser.name)];
  }
  return [failed("extension", "No browser has connected with this version's extension.", "Run `pillion doctor`.")];
}

/** Full paths, because desktop clients do not start servers with a shell's PATH. */
function serverEntries(home: Home): Record<"pillion" | "pillion-js-reverse", ServerEntry> {
  const entry = (...args: string[]): ServerEntry => ({
    command: lastingNodePath(process.execPath, process.env.PATH),
    args: [join(import.meta.dirname, "cli.cjs"), "mcp", ...args],
    ...(process.env.PILLION_HOME && { env: { PILLION_HOME: home.root } }),
  });
  return { pillion: entry(), "pillion-js-reverse": entry("js-reverse") };
}

function clientsNamed(names: string | true): McpClient[] {
  const known = knownClients(thisSystem());
  if (names === true) return known.filter(isInstalled);
  return names.split(",").map((name) => {
    const client = known.find(({ id }) => id === name.trim());
    if (client && isInstalled(client)) return client;
    const ids = known.map(({ id }) => id);
    throw invalid(
      "register",
      client ? `${client.name} was not found on this machine.` : unknownName("client", name, ids),
    );
  });
}

async function askWhichClients(): Promise<McpClient[]> {
  const chosen: McpClient[] = [];
  for (const client of clientsNamed(true)) {
    const isWanted = await confirm({ message: `Add Pillion to ${client.name}?` }).catch(() => {
      throw new PillionError("CANCELLED", "No client was changed.");
    });
    if (isWanted) chosen.push(client);
  }
  return chosen;
}

function manualRegistration(servers: Record<string, ServerEntry>): string[] {
  const commands = knownClients(thisSystem()).flatMap((client) =>
    "program" in client
      ? Object.entries(servers).map(([name, entry]) => [client.program, ...addArguments(client, name, entry)])
      : [],
  );
  return [
    "Register the MCP server with `pillion setup --register`, or by hand (js-reverse is optional):",
    ...commands.map((words) => `  ${commandLine(words, process.platform)}`),
    'In the JSON settings of other clients (in VS Code, the key is "servers"):',
    `  ${JSON.stringify({ mcpServers: servers })}`,
  ];
}
