import { execFile } from "node:child_process";
import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { builtCli } from "../../scripts/setup/paths.mjs";
import type { Fields, Json } from "./json.ts";
import { connectMcp, type Negotiation, PillionMcp } from "./mcp.ts";
import { freePort } from "./ports.ts";
import { awaitExit } from "./processes.ts";
import { Teardown } from "./teardown.ts";

export interface PillionOptions {
  /** The `pillion` bin to run. By default, this checkout's build. */
  bin?: string;
  env?: Record<string, string>;
}

export interface McpOptions {
  /** What follows `pillion mcp`, such as `js-reverse`. */
  args?: string[];
  negotiation?: Negotiation;
}

export interface CliResult {
  code: number | null;
  stdout: string;
  stderr: string;
  /** The standard output, parsed. */
  readonly json: Json;
}

/** Pillion as a user has it, with a throwaway home and working directory. */
export class Pillion {
  readonly #teardown = new Teardown();
  readonly home = this.#teardown.tempFolder("home");
  /** The working directory of every client, and so a file root for uploads and downloads. */
  readonly cwd = this.#teardown.tempFolder("cwd");
  readonly env: Record<string, string>;
  readonly bin: string;

  constructor({ bin = builtCli, env }: PillionOptions = {}) {
    this.bin = bin;
    this.env = { ...(process.env as Record<string, string>), PILLION_HOME: this.home, ...env };
    this.#teardown.defer(() => this.stopDaemon());
  }

  /** Adds settings to config.json, as the operator would. */
  configure(settings: Fields): void {
    const file = join(this.home, "config.json");
    const existing = existsSync(file) ? JSON.parse(readFileSync(file, "utf8")) : {};
    writeFileSync(file, JSON.stringify({ ...existing, ...settings }), { mode: 0o600 });
  }

  /** Runs `pillion <args>`. A failing exit code is a result, not an exception. */
  cli(...args: string[]): Promise<CliResult> {
    return this.cliWithInput("", ...args);
  }

  cliWithInput(stdin: string, ...args: string[]): Promise<CliResult> {
    return this.#run(args, stdin);
  }

  /** Like `cli`, and passes on the standard error as it comes. */
  cliWatched(onStderr: (text: string) => void, ...args: string[]): Promise<CliResult> {
    return this.#run(args, "", onStderr);
  }

  #run(args: string[], stdin: string, onStderr?: (text: string) => void): Promise<CliResult> {
    return new Promise((resolve) => {
      const options = { cwd: this.cwd, env: this.env, maxBuffer: Number.POSITIVE_INFINITY };
      const child = execFile(process.execPath, [this.bin, ...args], options, (_, stdout, stderr) =>
        resolve({
          code: child.exitCode,
          stdout,
          stderr,
          get json() {
            if (!stdout) throw new Error(`pillion ${args.join(" ")} printed nothing but: ${stderr}`);
            return JSON.parse(stdout);
          },
        }),
      );
      if (onStderr) child.stderr?.on("data", onStderr);
      // A command may exit without reading its input.
      child.stdin?.on("error", () => {}).end(stdin);
    });
  }

  /** Starts an MCP server with a client of its own. Both end with this Pillion. */
  async mcp({ args = [], negotiation = "current" }: McpOptions = {}): Promise<PillionMcp> {
    const server = { command: process.execPath, args: [this.bin, "mcp", ...args], cwd: this.cwd, env: this.env };
    return this.#teardown.own(new PillionMcp(await connectMcp(server, negotiation)));
  }

  /** All the text that Pillion has stored, apart from the stored secrets and a browser's profile. */
  storedText(): string {
    return readdirSync(this.home, { recursive: true, withFileTypes: true })
      .filter((file) => file.isFile() && /\.(?:json|ndjson|log|html)$/.test(file.name))
      .filter((file) => file.name !== "secrets.json" && !file.parentPath.includes("profile"))
      .map((file) => readFileSync(join(file.parentPath, file.name), "utf8"))
      .join("\n");
  }

  /** Returns the extension's folder. The daemon is left listening, so that the extension connects at its first try. */
  async setUpExtension(): Promise<string> {
    const setup = await this.cli("setup", "--json", "--port", String(await freePort()));
    await this.cli("daemon", "start");
    return setup.json.extension_dir;
  }

  async daemonPid(): Promise<number | undefined> {
    return (await this.cli("daemon", "status", "--json")).json.pid ?? undefined;
  }

  /** Stops the daemon, if one runs, and waits until it has gone. */
  async stopDaemon(): Promise<void> {
    const { stopped } = (await this.cli("daemon", "stop", "--json")).json;
    if (stopped) await awaitExit(stopped);
  }

  close(): Promise<void> {
    return this.#teardown.close();
  }
}
