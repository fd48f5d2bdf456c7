import type { Protocol } from "devtools-protocol";
import type { Deadline } from "../../primitives/deadline.ts";
import { ignore } from "../../primitives/trace.ts";
import type { CdpSession } from "../cdp.ts";

const interrupters = new WeakMap<CdpSession, Interrupter>();

/**
 * Ends a script that will not yield. An extension may not send `Runtime.terminateExecution`, which would also end
 * whatever else is running; pausing works on every link, but only if the debugger was on before the page got busy.
 */
export class Interrupter {
  /** Something else keeps the debugger on in this session, so it is neither switched on nor off here. */
  shared = false;
  /** The pause under way is this class's own, and no breakpoint. */
  pausing = false;
  readonly #session: CdpSession;
  /** For each watched script's name, its id once it has been parsed. */
  readonly #watched = new Map<string, string | undefined>();

  private constructor(session: CdpSession) {
    this.#session = session;
    session.on("Debugger.scriptParsed", ({ url, scriptId }) => {
      if (this.#watched.has(url)) this.#watched.set(url, scriptId);
    });
    // A `debugger` statement must not stop a page that nobody is debugging.
    session.on("Debugger.paused", () => {
      if (this.#watched.size > 0 && !this.shared && !this.pausing) session.send("Debugger.resume", {}).catch(ignore);
    });
  }

  static of(session: CdpSession): Interrupter {
    const interrupter = interrupters.get(session) ?? new Interrupter(session);
    interrupters.set(session, interrupter);
    return interrupter;
  }

  /** Call it before the script with this `sourceURL` is sent. */
  watch(name: string): void {
    this.#watched.set(name, undefined);
    if (this.shared) return;
    this.#session.send("Debugger.enable", { maxScriptsCacheSize: 0 }).catch(ignore);
  }

  forget(name: string): void {
    if (this.#watched.delete(name) && this.#watched.size === 0 && !this.shared)
      this.#session.send("Debugger.disable").catch(ignore);
  }

  /** Ends what is running if the named script is on its stack, and says whether it was. */
  async terminate(name: string, deadline: Deadline): Promise<boolean> {
    const session = this.#session;
    if (!this.#watched.has(name)) return false;
    this.pausing = true;
    let stopListening = (): void => undefined;
    const ended = new Promise<boolean>((resolve) => {
      stopListening = session.on("Debugger.paused", ({ callFrames }: Protocol.Debugger.PausedEvent) => {
        stopListening();
        const terminateOnResume = callFrames.some(({ location }) => location.scriptId === this.#watched.get(name));
        session
          .send("Debugger.resume", { terminateOnResume })
          .catch(ignore)
          .then(() => {
            this.pausing = false;
            resolve(terminateOnResume);
          });
      });
    });
    const requested = session.send("Debugger.pause");
    // If no pause is coming, the next one is somebody's breakpoint and must be left to them.
    requested.catch(() => {
      stopListening();
      this.pausing = false;
    });
    await deadline.race(requested);
    // Had the page fallen idle just now, the pause would wait for its next statement.
    session.send("Runtime.evaluate", { expression: "0" }).catch(ignore);
    return deadline.race(ended);
  }
}
