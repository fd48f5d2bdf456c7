import { spawn } from "node:child_process";
import { createHash } from "node:crypto";
import { closeSync, existsSync, mkdirSync, openSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { inCache } from "../../../scripts/setup/paths.mjs";
import type { Agent } from "../agent.ts";
import { succeeded } from "../mcp.ts";
import { freePort } from "../ports.ts";
import { endProcess, execute } from "../processes.ts";
import { Teardown } from "../teardown.ts";
import { until } from "../until.ts";

export const LOGIN = { user: "ada", password: "analytical-engine-1843" };

/** A busy machine can take this long to start a server, or to draw an application's first page. */
export const SLOW_MS = 45_000;

/** Selectors on an application's login page, and of something that only a signed-in user sees. */
export interface LoginForm {
  path: string;
  user?: string;
  password: string;
  submit: string;
  signedIn: string;
}

const copyInto = (from: string, to: string) => execute("cp", ["-a", `${from}/.`, to]);

/** A private instance of a real application, on loopback, with its data in a throwaway folder. */
export abstract class Application {
  readonly login = LOGIN;
  folder = "";
  protected port = 0;
  abstract readonly loginForm: LoginForm;
  readonly #teardown = new Teardown();
  /** Apart from the folder, so that the servers can be stopped while their data is copied. */
  readonly #servers = new Teardown();

  /** Writes the settings into `folder`, and starts the servers. */
  protected abstract launch(): Promise<void>;

  start(): Promise<this> {
    return this.#teardown.guard(async () => {
      this.folder = this.#teardown.tempFolder("app");
      this.#teardown.own(this.#servers);
      this.port = await freePort();
      await this.launch();
      return this;
    });
  }

  get origin(): string {
    return `http://127.0.0.1:${this.port}`;
  }

  get loginUrl(): string {
    return this.url(this.loginForm.path);
  }

  url(path = "/"): string {
    return this.origin + path;
  }

  /** Signs in by the login form, unless the browser is signed in already, and leaves the agent with a fresh view. */
  async signIn(agent: Agent): Promise<void> {
    const { user, password, submit, signedIn } = this.loginForm;
    const has = async (selector: string) => {
      const script = `document.querySelector(${JSON.stringify(selector)}) ? "is-present" : ""`;
      const reply = await agent.call("browser_execute_js", { script, read_only: true });
      return JSON.stringify(succeeded(reply).data).includes("is-present");
    };
    succeeded(await agent.goto(this.loginUrl));
    await until(() => has(`${password}, ${signedIn}`), SLOW_MS);
    if (!(await has(signedIn))) {
      succeeded(await agent.sync());
      if (user) succeeded(await agent.fill(user, LOGIN.user));
      succeeded(await agent.fill(password, LOGIN.password));
      succeeded(await agent.click(submit));
      await until(() => has(signedIn), SLOW_MS);
    }
    succeeded(await agent.sync());
    await agent.read();
  }

  close(): Promise<void> {
    return this.#teardown.close();
  }

  protected write(path: string, content: string): string {
    const file = join(this.folder, path);
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, content);
    return file;
  }

  /**
   * Fills `folder` with seeded data. `seed` runs only the first time, and what it leaves is kept in the cache.
   * `recipe` is whatever `seed` works from, so that a change to it gives a new template.
   */
  protected async restoreTemplate(name: string, recipe: unknown, seed: () => Promise<unknown>): Promise<void> {
    const hash = createHash("sha256").update(JSON.stringify([LOGIN, recipe]));
    const template = inCache("app-templates", `${name}-${hash.digest("hex").slice(0, 12)}`);
    if (existsSync(template)) return void (await copyInto(template, this.folder));
    await seed();
    await this.#servers.close();
    // Another test file may be seeding too. The template appears whole, and the first one stays.
    const draft = `${template}-${process.pid}`;
    mkdirSync(draft, { recursive: true });
    await copyInto(this.folder, draft);
    await execute("mv", ["-T", draft, template]).catch(() => execute("rm", ["-r", draft]));
  }

  /** Starts a server, and waits until `isReady`: by default, until the login page answers. */
  protected async serve(
    [command = "", ...args]: string[],
    env: Record<string, string> = {},
    isReady: () => Promise<unknown> = async () => (await fetch(this.loginUrl)).ok,
  ): Promise<void> {
    const logFile = join(this.folder, "servers.log");
    const log = openSync(logFile, "a");
    const server = spawn(command, args, {
      cwd: this.folder,
      env: { ...process.env, ...env },
      stdio: ["ignore", log, log],
    });
    closeSync(log);
    this.#servers.defer(() => endProcess(server));
    let cause: unknown;
    const hasEnded = () => server.exitCode !== null;
    server.on("error", (error) => (cause = error));
    await until(() => hasEnded() || isReady(), SLOW_MS).catch((error) => (cause = error));
    if (cause || hasEnded()) {
      throw new Error(`${command} did not start:\n${readFileSync(logFile, "utf8").slice(-3000)}`, { cause });
    }
  }
}
