import type { Protocol } from "devtools-protocol";
import type { CdpSession } from "../../browser/cdp.ts";
import type { Page } from "../../browser/page/page.ts";
import { ignore } from "../../primitives/trace.ts";
import { invalid, PillionError } from "../../protocol/errors.ts";
import { REVERSE } from "../../protocol/limits.ts";
import type { EnginePosition, Script } from "./scripts.ts";

/** A line is tied to its script's text, so it holds through reloads and in every frame and worker. */
export type Trigger =
  | { on: "line"; script: Script; at: Required<EnginePosition> }
  | { on: "url" | "event"; value: string }
  | { on: "exception"; value: "uncaught" | "all" };

export interface Breakpoint {
  id: string;
  trigger: Trigger;
  condition: string | undefined;
  /** A logpoint records this expression and lets the page run on. */
  log: string | undefined;
  hits: number;
  /** The browser's id for a line, which differs between pages and workers, and where it has put it. */
  engineIds: WeakMap<CdpSession, string>;
  actual?: EnginePosition | undefined;
}

function keyOf(trigger: Trigger): string {
  if (trigger.on === "line") return JSON.stringify([trigger.script.parsed.hash, trigger.at]);
  return trigger.on === "exception" ? trigger.on : `${trigger.on} ${trigger.value}`;
}

/** A tab's breakpoints, kept the same in each of its sessions. */
export class Breakpoints {
  readonly all: Breakpoint[] = [];
  readonly #page: Page;
  #serial = 0;

  constructor(page: Page) {
    this.#page = page;
  }

  applyTo(session: CdpSession): Promise<unknown> {
    return Promise.all([this.#activate(session), ...this.all.map((each) => this.#set(each, session).catch(ignore))]);
  }

  async add(wanted: Pick<Breakpoint, "trigger" | "condition" | "log">): Promise<Breakpoint> {
    const existing = this.all.find(({ trigger }) => keyOf(trigger) === keyOf(wanted.trigger));
    if (existing) throw invalid(wanted.trigger.on, `Breakpoint ${existing.id} is there already: remove it first.`);
    if (this.all.length >= REVERSE.breakpoints)
      throw new PillionError("LIMIT_EXCEEDED", `A tab may have ${REVERSE.breakpoints} breakpoints.`, {
        reason: "breakpoints",
      });
    const breakpoint: Breakpoint = { ...wanted, id: `b${++this.#serial}`, hits: 0, engineIds: new WeakMap() };
    this.all.push(breakpoint);
    await this.#everywhere((session) => [this.#activate(session), this.#set(breakpoint, session)]);
    return breakpoint;
  }

  remove(breakpoints: Breakpoint[]): Promise<unknown> {
    const leaving = [...breakpoints];
    for (const breakpoint of leaving) this.all.splice(this.all.indexOf(breakpoint), 1);
    return this.#everywhere((session) => [
      this.#activate(session),
      ...leaving.map((each) => this.#unset(each, session)),
    ]);
  }

  behind(session: CdpSession, { reason, hitBreakpoints = [], data }: Protocol.Debugger.PausedEvent): Breakpoint[] {
    // Several causes at once come as a list.
    const causes: { reason: string; auxData?: Record<string, unknown> }[] = data?.reasons ?? [
      { reason, auxData: data },
    ];
    return this.all.filter(({ trigger, engineIds }) => {
      if (trigger.on === "line") return hitBreakpoints.includes(engineIds.get(session) ?? "");
      return causes.some(({ reason: cause, auxData }) => {
        if (trigger.on === "url") return cause === "XHR" && auxData?.breakpointURL === trigger.value;
        if (trigger.on === "event")
          return cause === "EventListener" && auxData?.eventName === `listener:${trigger.value}`;
        return cause === "exception" || cause === "promiseRejection";
      });
    });
  }

  #everywhere(commands: (session: CdpSession) => Promise<unknown>[]): Promise<unknown> {
    return Promise.allSettled(this.#page.targets.all.flatMap(commands));
  }

  /** Without breakpoints, the page's own `debugger` statements cost it nothing. */
  #activate(session: CdpSession): Promise<unknown> {
    return session.send("Debugger.setBreakpointsActive", { active: this.all.length > 0 });
  }

  async #set(breakpoint: Breakpoint, session: CdpSession): Promise<unknown> {
    const { trigger } = breakpoint;
    if (trigger.on === "url") return session.send("DOMDebugger.setXHRBreakpoint", { url: trigger.value });
    if (trigger.on === "exception") return session.send("Debugger.setPauseOnExceptions", { state: trigger.value });
    if (trigger.on !== "line")
      return session.send("DOMDebugger.setEventListenerBreakpoint", { eventName: trigger.value });
    const scriptHash = trigger.script.parsed.hash;
    const { breakpointId, locations } = await session.send("Debugger.setBreakpointByUrl", {
      scriptHash,
      ...trigger.at,
    });
    breakpoint.actual ??= locations[0];
    return breakpoint.engineIds.set(session, breakpointId);
  }

  #unset({ trigger, engineIds }: Breakpoint, session: CdpSession): Promise<unknown> {
    if (trigger.on === "line")
      return session.send("Debugger.removeBreakpoint", { breakpointId: engineIds.get(session) ?? "" });
    if (trigger.on === "url") return session.send("DOMDebugger.removeXHRBreakpoint", { url: trigger.value });
    if (trigger.on === "exception") return session.send("Debugger.setPauseOnExceptions", { state: "none" });
    return session.send("DOMDebugger.removeEventListenerBreakpoint", { eventName: trigger.value });
  }
}
