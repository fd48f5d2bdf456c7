import catalog from "built:catalog";
import { randomUUID } from "node:crypto";
import { abortable, timedOut } from "../primitives/deadline.ts";
import { ignore } from "../primitives/trace.ts";
import { effectOf } from "../protocol/catalog.ts";
import { type Envelope, failure, full, wantsFull } from "../protocol/envelope.ts";
import { type EffectState, PillionError } from "../protocol/errors.ts";
import { DEFAULTS, LIMITS } from "../protocol/limits.ts";
import { PROTOCOL } from "../protocol/version.ts";
import type { Home } from "../store/home.ts";
import { DaemonSocket, type RequestOptions } from "./daemon-socket.ts";

/** The time allowed for a call to reach the daemon, so that the trip does not use up a very short `timeout_ms`. */
const TRANSIT_MS = 250;
/** The daemon's own `TIMEOUT` says more about what happened, and may come up to a second after the limit. */
const REPLY_GRACE_MS = 1_500;

/** Calls tools by name, connecting again whenever the daemon has gone. It never sends a call twice. */
export class Connection {
  readonly #home: Home;
  readonly #client: string;
  readonly #wording: "shell" | undefined;
  #socket: DaemonSocket | undefined;
  #connecting: { socket: Promise<DaemonSocket>; cancel: AbortController } | undefined;

  /** Calls that leave out `session` mean the one that a client of the same name started. */
  constructor(home: Home, client: string, wording?: "shell") {
    this.#wording = wording;
    this.#home = home;
    this.#client = client;
  }

  async ready(): Promise<DaemonSocket> {
    if (this.#socket?.open) return this.#socket;
    if (!this.#connecting) {
      const cancel = new AbortController();
      const socket = DaemonSocket.reachOrStart(this.#home, this.#client, cancel.signal);
      this.#connecting = { socket: socket.finally(() => (this.#connecting = undefined)), cancel };
    }
    this.#socket = await this.#connecting.socket;
    return this.#socket;
  }

  /** Always resolves to an envelope, and does so shortly after `timeout_ms` even if the daemon is frozen. */
  async call(tool: string, args: unknown, options: RequestOptions = {}): Promise<Envelope> {
    const began = Date.now();
    const limitMs = timeLimitOf(args);
    const overdue = new AbortController();
    let effect: EffectState = "none";
    const giveUp = (): void => overdue.abort(timedOut(limitMs).with({ effect_state: effect }));
    // If this process was the one that stood still, `setImmediate` lets a reply that has arrived be read first.
    const timer = setTimeout(() => setImmediate(giveUp), limitMs + REPLY_GRACE_MS);
    try {
      const socket = await abortable(this.ready(), overdue.signal);
      requireCompatible(socket, tool);
      if (options.signal?.aborted) throw cancelled();
      effect = effectIfUnanswered(tool, args);
      const request = {
        type: "call",
        tool,
        args,
        endsAt: began + limitMs + TRANSIT_MS,
        wording: this.#wording,
        clientName: options.clientName,
      } as const;
      const envelope = await abortable(socket.request(request, options), overdue.signal);
      if (envelope) return envelope;
      throw new PillionError("BROWSER_UNAVAILABLE", "The daemon ended during the call.", {
        reason: "daemon_lost",
        effect_state: effect,
        recovery: "Call again; a new daemon continues the session.",
      });
    } catch (thrown) {
      const envelope = failure(PillionError.from(thrown));
      return wantsFull(args)
        ? full(envelope, { tool, request_id: randomUUID(), duration_ms: Date.now() - began })
        : envelope;
    } finally {
      clearTimeout(timer);
    }
  }

  async close(): Promise<void> {
    this.#connecting?.cancel.abort(cancelled());
    await this.#connecting?.socket.catch(ignore);
    this.#socket?.close();
  }
}

function cancelled(): PillionError {
  return new PillionError("CANCELLED", "The caller cancelled the call.");
}

/**
 * The limit of the call itself: a job that the call starts has its own. An invalid `timeout_ms` counts as the default,
 * which leaves the daemon time to refuse it.
 */
function timeLimitOf(args: unknown): number {
  const given: unknown = Reflect.get(Object(args), "timeout_ms");
  return typeof given === "number" && given >= 1 && given <= LIMITS.timeoutMs ? given : DEFAULTS.timeoutMs;
}

/** What can be said of a call that was sent and got no reply. */
function effectIfUnanswered(tool: string, args: unknown): EffectState {
  const entry = catalog.find(({ name }) => name === tool);
  return entry && effectOf(entry, args) === "reads" ? "none" : "unknown";
}

function requireCompatible({ daemon }: DaemonSocket, tool: string): void {
  const { protocol, version, capabilities } = daemon;
  const lacksTool = !capabilities.includes(tool) && catalog.some(({ name }) => name === tool);
  if (protocol === PROTOCOL && !lacksTool) return;
  throw new PillionError(
    "VERSION_MISMATCH",
    `The running daemon (${version}, protocol ${protocol}) cannot serve this client.`,
    {
      reason: "daemon",
      recovery: "Run `pillion daemon stop`; the next call starts a matching daemon, and sessions carry over.",
    },
  );
}
