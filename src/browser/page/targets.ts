import { ignore } from "../../primitives/trace.ts";
import { CdpSession, type Channel } from "../cdp.ts";

type Setup = (session: CdpSession) => Promise<unknown> | undefined;

/** A tab's CDP sessions: its own, and one for each cross-origin frame and dedicated worker. */
export class Targets {
  readonly root: CdpSession;
  readonly #send: Channel["send"];
  readonly #children = new Map<string, CdpSession>();
  readonly #setups = new Set<Setup>();
  readonly #delays = new WeakMap<CdpSession, Promise<unknown>>();
  readonly #onGone = new Set<(session: CdpSession) => void>();

  constructor(channel: Channel, send: Channel["send"]) {
    this.#send = send;
    this.root = new CdpSession("page", (method, params) => send(method, params, undefined));
    channel.on("event", (method, params, sessionId) =>
      (sessionId ? this.#children.get(sessionId) : this.root)?.deliver(method, params),
    );
  }

  get all(): CdpSession[] {
    return [this.root, ...this.#children.values()];
  }

  /**
   * Runs `setup` in each session, now and to come. A new frame or worker runs no script until the commands that
   * `setup` sends before its first await have gone out. Resolves to the function that stops this.
   */
  async each(setup: Setup): Promise<() => void> {
    this.#setups.add(setup);
    const children = [...this.#children.values()].map((session) => setup(session)?.catch(ignore));
    await Promise.all([setup(this.root), ...children]);
    return () => this.#setups.delete(setup);
  }

  /** For a setup that needs an answer first: the new frame or worker runs no script until `until` has settled. */
  delayStart(session: CdpSession, until: Promise<unknown>): void {
    this.#delays.set(session, until);
  }

  onGone(listener: (session: CdpSession) => void): void {
    this.#onGone.add(listener);
  }

  /** Starts following frames and workers. Shared and service workers belong to other tabs too, and are left alone. */
  follow(): Promise<unknown> {
    return this.each((session) => {
      session.on("Target.attachedToTarget", ({ sessionId, targetInfo }) => this.#adopt(sessionId, targetInfo.type));
      session.on("Target.detachedFromTarget", ({ sessionId }) => this.#drop(sessionId));
      const filter = [{ type: "iframe" }, { type: "worker" }];
      return session.send("Target.setAutoAttach", {
        autoAttach: true,
        waitForDebuggerOnStart: true,
        flatten: true,
        filter,
      });
    });
  }

  /** The sessions have ended with the debugger, though their frames are still there. */
  forgetChildren(): void {
    this.#children.clear();
  }

  #adopt(sessionId: string, type: string): void {
    const session = new CdpSession(type === "iframe" ? "iframe" : "worker", (method, params) =>
      this.#send(method, params, sessionId),
    );
    this.#children.set(sessionId, session);
    for (const setup of this.#setups) setup(session)?.catch(ignore);
    const start = (): unknown => session.send("Runtime.runIfWaitingForDebugger").catch(ignore);
    const delay = this.#delays.get(session);
    if (delay) delay.then(start, start);
    else start();
  }

  #drop(sessionId: string): void {
    const session = this.#children.get(sessionId);
    this.#children.delete(sessionId);
    if (session) for (const listener of this.#onGone) listener(session);
  }
}
