import { isUtf8 } from "node:buffer";
import { existsSync, readFileSync, statSync } from "node:fs";
import { chmod } from "node:fs/promises";
import { dirname, isAbsolute, posix, win32 } from "node:path";
import spawn from "cross-spawn";
import which from "which";
import { messageOf } from "../../protocol/errors.ts";
import { replaceFile } from "../../store/disk.ts";
import { addJsoncEntry, parseJsonc } from "../../store/jsonc.ts";
import type { System } from "../../store/system-folders.ts";
import { type Finding, failed, passed } from "./findings.ts";
import type { ServerEntry } from "./server-entry.ts";

/** The MCP clients that `pillion setup` knows, and how Pillion is added to each. */

const SERVER = "pillion";
const PROGRAM_MS = 30_000;

/** A client that rewrites its own settings while it runs is asked to add the server itself. */
interface ProgramClient {
  program: string;
  addFlags: string[];
}

interface FileClient {
  file: string;
  key: string;
}

export type McpClient = { id: string; name: string } & (ProgramClient | FileClient);

export function knownClients({ platform, home, env }: Omit<System, "output">): McpClient[] {
  const { join } = platform === "win32" ? win32 : posix;
  const settings =
    platform === "win32"
      ? env.APPDATA || join(home, "AppData", "Roaming")
      : platform === "darwin"
        ? join(home, "Library", "Application Support")
        : env.XDG_CONFIG_HOME || join(home, ".config");
  const key = "mcpServers";
  return [
    // Without a scope, the server would be there in the present folder only.
    { id: "claude", name: "Claude Code", program: "claude", addFlags: ["--scope", "user"] },
    { id: "codex", name: "Codex", program: "codex", addFlags: [] },
    { id: "claude-desktop", name: "Claude Desktop", file: join(settings, "Claude", "claude_desktop_config.json"), key },
    { id: "cursor", name: "Cursor", file: join(home, ".cursor", "mcp.json"), key },
    { id: "gemini", name: "Gemini CLI", file: join(home, ".gemini", "settings.json"), key },
    { id: "vscode", name: "VS Code", file: join(settings, "Code", "User", "mcp.json"), key: "servers" },
    { id: "windsurf", name: "Windsurf", file: join(home, ".codeium", "windsurf", "mcp_config.json"), key },
  ];
}

export function isInstalled(client: McpClient): boolean {
  return "file" in client ? existsSync(dirname(client.file)) : which.sync(client.program, { nothrow: true }) !== null;
}

export function addArguments(
  { addFlags }: ProgramClient,
  name: string,
  { command, args, env = {} }: ServerEntry,
): string[] {
  const variables = Object.entries(env).flatMap(([key, value]) => ["--env", `${key}=${value}`]);
  return ["mcp", "add", ...addFlags, name, ...variables, "--", command, ...args];
}

/** An entry of Pillion's name that is there already is the person's, and is left as it is. */
export async function register(client: McpClient, entry: ServerEntry): Promise<Finding> {
  try {
    const wasAdded = "file" in client ? await addToFile(client, entry) : addByProgram(client, entry);
    return passed(client.name, wasAdded ? "Added. Restart it to get the tools." : "It has Pillion already.");
  } catch (error) {
    const cause = "file" in client ? `${client.file} was left as it is: ${messageOf(error)}` : messageOf(error);
    return failed(client.name, cause, "Correct that and run this again, or add the server by hand.");
  }
}

function addByProgram(client: ProgramClient, entry: ServerEntry): boolean {
  const run = (args: string[]) => spawn.sync(client.program, args, { encoding: "utf8", timeout: PROGRAM_MS });
  const known = run(["mcp", "get", SERVER]);
  // Claude Code also finds an entry that holds for the present folder only.
  if (known.status === 0 && !/^\s*Scope: (?:Local|Project)/m.test(known.stdout)) return false;
  const { status, stderr, error } = run(addArguments(client, SERVER, entry));
  if (status !== 0) throw error ?? new Error(stderr.trim() || `${client.program} failed.`);
  return true;
}

/** Only adds text, so comments, order, line ends and a byte order mark stay. A file that does not parse is not touched. */
async function addToFile({ file, key }: FileClient, entry: ServerEntry): Promise<boolean> {
  const stats = statSync(file, { throwIfNoEntry: false });
  if (stats && !(stats.mode & 0o200)) throw new Error("it is read-only.");
  const bytes = stats ? readFileSync(file) : Buffer.alloc(0);
  if (!isUtf8(bytes) || bytes.includes(0)) throw new Error("it is not saved as UTF-8.");
  const [, mark = "", body = ""] = /^(\ufeff?)(.*)$/s.exec(String(bytes)) ?? [];
  const text = body.trim() ? body : "{\n}\n";
  const known: { command?: unknown } | undefined = Object(parseJsonc(text))[key]?.[SERVER];
  if (typeof known?.command === "string" && isAbsolute(known.command) && !existsSync(known.command))
    throw new Error(`its entry for Pillion runs ${known.command}, which is no longer there.`);
  if (known !== undefined) return false;
  await replaceFile(file, mark + addJsoncEntry(text, key, SERVER, entry));
  if (stats) await chmod(file, stats.mode);
  return true;
}
