import type { Protocol } from "devtools-protocol";
import type { CdpSession } from "../../browser/cdp.ts";
import { Interrupter } from "../../browser/page/interrupter.ts";
import { ignore } from "../../primitives/trace.ts";
import { PillionError } from "../../protocol/errors.ts";
import { DURATIONS } from "../../protocol/limits.ts";
import type { Breakpoint } from "./breakpoints.ts";
import type { Inspector } from "./inspector.ts";
import type { Script, StackFrame } from "./scripts.ts";
import { evaluateInFrame, expand } from "./values.ts";

export interface PausedFrame extends StackFrame {
  script: Script;
  engine: Protocol.Debugger.CallFrame;
}

export interface Pause {
  session: CdpSession;
  /** The ids of the breakpoints hit; none after `pause` or a step. */
  breakpoints: string[];
  frames: PausedFrame[];
  /** What led here through timers and promises. */
  earlier: StackFrame[];
  exception: string | undefined;
}

const BLOCK = "paused";

/** Decides which of the engine's stops are pauses, and makes sure that each one ends. */
export class Pauses {
  /** The next stop in the page's own code is a pause, though no breakpoint is there. */
  wanted = false;
  readonly #inspector: Inspector;
  /** A frame in another process, or a worker, can stop while the page is paused. */
  readonly #paused = new Map<CdpSession, Pause>();
  #timer: NodeJS.Timeout | undefined;

  constructor(inspector: Inspector) {
    this.#inspector = inspector;
    inspector.page.targets.onGone((session) => this.#ended(session));
    inspector.page.on("lost", () => clearTimeout(this.#timer));
  }

  get current(): Pause | undefined {
    return this.#paused.values().next().value;
  }

  listen(session: CdpSession): void {
    session.on("Debugger.paused", (event) => {
      if (Interrupter.of(session).pausing) return;
      this.#stopped(session, event).catch(() => session.send("Debugger.resume", {}).catch(ignore));
    });
    session.on("Debugger.resumed", () => this.#ended(session));
    // The person can navigate away from a paused page.
    session.on("Runtime.executionContextsCleared", () => this.#ended(session));
  }

  /** A pause ends by itself once no debugger call has come for a while. */
  postponeResume(): void {
    clearTimeout(this.#timer);
    if (this.current) this.#timer = setTimeout(() => void this.resumeAll(), DURATIONS.pauseMs).unref();
  }

  async proceed({ session }: Pause, how: "resume" | "stepOver" | "stepInto" | "stepOut"): Promise<void> {
    this.wanted = how !== "resume";
    this.#ended(session);
    await session.send(`Debugger.${how}`, {}).catch(ignore);
  }

  /** The command to resume would overtake others, so what must come first is given as `after`. */
  async resumeAll(after?: Promise<unknown>): Promise<void> {
    const sessions = [...this.#paused.keys()];
    this.wanted = false;
    for (const session of sessions) this.#ended(session);
    await after;
    await Promise.allSettled(sessions.map((session) => session.send("Debugger.resume", {})));
  }

  async #stopped(session: CdpSession, event: Protocol.Debugger.PausedEvent): Promise<unknown> {
    const inspector = this.#inspector;
    const frames = event.callFrames.flatMap((engine): PausedFrame[] => {
      const script = inspector.scripts.of(session, engine.location.scriptId);
      if (!script || !inspector.allows(script.documentUrl)) return [];
      return [{ ...engine.location, functionName: engine.functionName, url: script.url, script, engine }];
    });
    const [top] = frames;
    const hit = top && inspector.mayRecord ? inspector.breakpoints.behind(session, event) : [];
    const stopping: string[] = [];
    for (const breakpoint of hit)
      if (top && (await this.#stops(breakpoint, session, top, frames))) stopping.push(breakpoint.id);
    if (!inspector.mayPause || inspector.page.loss || !(stopping.length > 0 || this.wanted))
      return session.send("Debugger.resume", {});
    // This is Pillion's own code, or a denied frame's.
    if (!top) return session.send("Debugger.stepInto", {});
    this.wanted = false;
    const earlier = inspector.scripts.stackOf(session, event.asyncStackTrace);
    const threw = event.reason === "exception" || event.reason === "promiseRejection";
    const exception = threw ? String(event.data?.description ?? event.data?.value).split("\n", 1)[0] : undefined;
    this.#paused.set(session, { session, breakpoints: stopping, frames, earlier, exception });
    const where = stopping.length > 0 ? `at breakpoint ${stopping.join(", ")}` : "in the debugger";
    inspector.page.block(BLOCK, new PillionError("PAGE_PAUSED", `The page is paused ${where}.`));
    if (this.#paused.size === 1) this.postponeResume();
    return undefined;
  }

  /** Conditions and logpoints run later, whoever has the tab then, so the engine is made to refuse their side effects. */
  async #stops(breakpoint: Breakpoint, session: CdpSession, top: PausedFrame, stack: StackFrame[]): Promise<boolean> {
    const { id, condition, log } = breakpoint;
    if (condition !== undefined) {
      const { result, exceptionDetails } = await evaluateInFrame(session, top, `!!(${condition}\n)`, true);
      // A condition that cannot be evaluated stops, or its author would wait for ever.
      if (!exceptionDetails && !result.value) return false;
    }
    breakpoint.hits++;
    if (log === undefined) return this.#inspector.breakpoints.all.includes(breakpoint);
    const { result, exceptionDetails } = await evaluateInFrame(session, top, log, true);
    const outcome = { [exceptionDetails ? "threw" : "returned"]: await expand(session, result) };
    this.#inspector.hooks.record(id, {
      call: "log",
      args: [log],
      ...outcome,
      documentUrl: top.script.documentUrl,
      stack,
    });
    return false;
  }

  #ended(session: CdpSession): void {
    if (!this.#paused.delete(session)) return;
    if (this.#paused.size === 0) this.#inspector.page.unblock(BLOCK);
    this.postponeResume();
  }
}
