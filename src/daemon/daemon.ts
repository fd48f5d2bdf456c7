import { createServer, type Socket } from "node:net";
import * as z from "zod";
import { parseArguments } from "../core/gate/parse.ts";
import { Runtime } from "../core/runtime.ts";
import { Sessions } from "../core/sessions/sessions.ts";
import { Deadline } from "../primitives/deadline.ts";
import { ignore } from "../primitives/trace.ts";
import { type Envelope, failure, success } from "../protocol/envelope.ts";
import { messageOf, PillionError } from "../protocol/errors.ts";
import { DURATIONS } from "../protocol/limits.ts";
import { identity } from "../protocol/version.ts";
import type { DaemonStatus, OperatorCommand } from "../protocol/wire.ts";
import type { Home } from "../store/home.ts";
import type { PruneResult } from "../store/runs/retention.ts";
import { readSessionFile } from "../store/session-file.ts";
import { serveClient } from "./client-connection.ts";
import { TOOL_NAMES } from "./dispatcher.ts";
import { becomeTheDaemon } from "./single-instance.ts";
import { watchSessions } from "./tools.ts";
import { startTracing } from "./tracing.ts";

const SHUTDOWN_MS = 8_000;
const STATUS_MS = 3_000;
/** The first removal of old runs is delayed, so that it does not slow down the first calls. */
const EXPIRE_AFTER_MS = 60_000;
const EXPIRE_EVERY_MS = 24 * 60 * 60_000;

const pruneOptions = z.strictObject({
  older_than_days: z.number().min(0).optional(),
  kind: z.enum(["automatic", "prepared"]).optional(),
  workspace_key: z.string().optional(),
  dry_run: z.boolean().optional(),
});

/** Runs the daemon of a home, unless one is running already. */
export async function runDaemon(home: Home): Promise<void> {
  const server = createServer({ pauseOnConnect: true });
  const early: Socket[] = [];
  server.on("connection", (socket) => early.push(socket.on("error", ignore)));
  if (!(await becomeTheDaemon(server, home))) return;
  // Only the one daemon may read the sessions, as it alone will write them.
  const daemon = new Daemon(home, () => server.close());
  server.removeAllListeners("connection").on("connection", (socket) => daemon.accept(socket));
  for (const socket of early) daemon.accept(socket);
}

class Daemon {
  readonly #runtime: Runtime;
  readonly #sessions: Sessions;
  readonly #clients = new Set<Socket>();
  readonly #stopListening: () => void;
  #lastBusy = performance.now();
  #ending = false;

  constructor(home: Home, stopListening: () => void) {
    const stored = readSessionFile(home, (problem) => console.error(problem));
    this.#runtime = new Runtime(home, stored.browsers);
    this.#sessions = new Sessions(this.#runtime, stored);
    this.#stopListening = stopListening;
    watchSessions(this.#sessions);
    if (process.env.PILLION_DEBUG) startTracing(process.env.PILLION_DEBUG, this.#runtime);
    const log = (error: unknown): void =>
      this.#runtime.log(error instanceof Error ? String(error.stack) : messageOf(error));
    // One session's fault must not end the others.
    process.on("uncaughtException", log).on("unhandledRejection", log);
    for (const signal of ["SIGTERM", "SIGINT"]) process.on(signal, () => void this.#end());
    this.#runtime.browsers.hub().catch(log);
    this.#runtime.browsers.removeAbandonedProfiles().catch(log);
    const expire = (): unknown => this.#prune({ kind: "automatic" }).catch(log);
    setTimeout(expire, EXPIRE_AFTER_MS).unref();
    setInterval(expire, EXPIRE_EVERY_MS).unref();
    setInterval(() => this.#endIfIdle(), Math.min(30_000, DURATIONS.daemonIdleMs / 4)).unref();
  }

  accept(socket: Socket): void {
    if (this.#ending || socket.destroyed) {
      socket.destroy();
      return;
    }
    this.#clients.add(socket);
    socket.once("close", () => {
      this.#clients.delete(socket);
      this.#lastBusy = performance.now();
    });
    serveClient(socket, this.#sessions, (command, args) =>
      this.#operate(command, args).catch((error: unknown) => failure(PillionError.from(error))),
    );
    socket.resume();
  }

  async #operate(command: OperatorCommand, args: unknown): Promise<Envelope> {
    if (command === "migrate") return success(this.#runtime.store.migrate());
    if (command === "prune") return success(await this.#prune(parseArguments(pruneOptions, args)));
    if (command === "pair") return success({ code: (await this.#runtime.browsers.hub())?.offerPairing() });
    if (command === "stop") setImmediate(() => void this.#end());
    return success(await this.#status(Reflect.get(Object(args), "waitForBrowsers") === true));
  }

  /** Removes old runs, except those of live sessions, and the throwaway profiles that no browser uses. */
  async #prune(options: z.output<typeof pruneOptions>): Promise<PruneResult> {
    for (const session of this.#sessions.all) {
      try {
        // This opens the session's run, and the store spares open runs.
        void session.run;
      } catch (error) {
        // It also spares a run that cannot be read.
        ignore(error);
      }
    }
    if (!options.dry_run) await this.#runtime.browsers.removeAbandonedProfiles();
    return this.#runtime.store.prune(options);
  }

  async #status(waitForBrowsers: boolean): Promise<DaemonStatus> {
    const { browsers } = this.#runtime;
    const hub = await browsers.hub();
    if (waitForBrowsers)
      await Deadline.within(STATUS_MS, async (deadline) => hub?.waitForBrowsers([...browsers.pairedNames], deadline));
    return {
      ...identity(TOOL_NAMES),
      pid: process.pid,
      sessions: this.#sessions.all.length,
      clients: this.#clients.size,
      extension: {
        port: hub?.pairing.port,
        problem: hub?.problem,
        browsers: hub?.links.map((link) => ({ name: link.name, ...link.identity })) ?? [],
      },
    };
  }

  #endIfIdle(): void {
    const { all, leftTabs } = this.#sessions;
    if (this.#clients.size > 0 || all.length > 0 || leftTabs.all.length > 0 || this.#runtime.browsers.ownsBrowser)
      this.#lastBusy = performance.now();
    else if (performance.now() - this.#lastBusy > DURATIONS.daemonIdleMs) void this.#end();
  }

  /** Sessions stay on disk for the next daemon. The socket goes last, so that the next one finds the rest free. */
  async #end(): Promise<void> {
    if (this.#ending) return;
    this.#ending = true;
    await Deadline.within(SHUTDOWN_MS, async () => {
      await this.#sessions.suspend();
      await this.#runtime.close();
    }).catch(ignore);
    this.#stopListening();
    process.exit(0);
  }
}
