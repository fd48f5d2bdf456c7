import { readFile } from "node:fs/promises";
import { join } from "node:path";
import * as z from "zod";
import type { CdpSession } from "../../browser/cdp.ts";
import { ignore } from "../../primitives/trace.ts";
import { HOOK_BINDING, HOOK_HOST, type HookRequest } from "../../protocol/hooks.ts";
import { REVERSE } from "../../protocol/limits.ts";
import type { Inspector } from "./inspector.ts";
import { OWN_SOURCE, type StackFrame } from "./scripts.ts";

export interface HookRecord {
  serial: number;
  /** The id of a hook or a logpoint. */
  from: string;
  at: string;
  documentUrl: string;
  call: string;
  args: unknown[];
  returned?: unknown;
  threw?: unknown;
  stack: StackFrame[];
}

export interface Hook {
  request: HookRequest;
  /** It is put in each new document and worker too, ahead of the first script. */
  early: boolean;
  calls: number;
  expression: string | undefined;
  /** By session, the browser's id of the script for new documents. */
  registered: Map<CdpSession, Promise<string | undefined>>;
}

/** The page can call the binding too. */
const reportSchema = z.object({
  hook: z.string(),
  call: z.string().max(300),
  args: z.array(z.unknown()),
  returned: z.unknown().optional(),
  threw: z.unknown().optional(),
  stack: z.string(),
  documentUrl: z.string(),
});
const REPORT_CHARS = 300_000;
const STACK_LINE = /^\s*at (?:(?:async )?([^(]*) \()?(\S+):(\d+):(\d+)\)?$/;

/** A tab's hooks, and the records that they and the logpoints make. */
export class Hooks {
  readonly all: Hook[] = [];
  readonly records: HookRecord[] = [];
  dropped = 0;
  readonly #inspector: Inspector;
  #hooks = 0;
  #serial = 0;
  #sizes: number[] = [];
  #keptChars = 0;

  constructor(inspector: Inspector) {
    this.#inspector = inspector;
    inspector.page.targets.onGone((session) => {
      for (const { registered } of this.all) registered.delete(session);
    });
    inspector.scripts.on("evaluated", (script, stack) => {
      for (const hook of this.all.filter(({ request }) => request.kind === "eval"))
        this.#count(hook, { call: "eval", args: [{ script: script.id }], documentUrl: script.documentUrl, stack });
    });
  }

  applyTo(session: CdpSession): Promise<unknown> {
    session.on("Runtime.bindingCalled", ({ name, payload }) => name === HOOK_BINDING && this.#receive(payload));
    return Promise.all(this.all.filter(({ early }) => early).map((hook) => this.#install(hook, session)));
  }

  async prepare(asked: Pick<HookRequest, "kind" | "name" | "limit">, early: boolean): Promise<Hook> {
    const { disposeEventName } = this.#inspector.tab.owner.runtime;
    const request = { ...asked, id: `h${++this.#hooks}`, waits: early && asked.kind === "function", disposeEventName };
    const host = await readFile(join(import.meta.dirname, "page", "hook.js"), "utf8");
    const expression = `(request=>{${host};return request.wrapped})(${JSON.stringify(request)})\n//# sourceURL=${OWN_SOURCE}`;
    return {
      request,
      early,
      calls: 0,
      expression: asked.kind === "eval" ? undefined : expression,
      registered: new Map(),
    };
  }

  /** Says whether it found anything to wrap. */
  async add(hook: Hook): Promise<boolean> {
    this.all.push(hook);
    const wrapped = await Promise.all(this.#inspector.page.targets.all.map((session) => this.#install(hook, session)));
    return !hook.expression || wrapped.includes(true);
  }

  /** Hooks on one function wrap each other, so the latest goes first. */
  remove(hooks: Hook[]): Promise<unknown> {
    const leaving = hooks.toReversed();
    const sessions = this.#inspector.page.targets.all;
    if (leaving.length === 0) return Promise.resolve();
    for (const hook of leaving) this.all.splice(this.all.indexOf(hook), 1);
    const last = this.all.length === 0;
    const removals = leaving.map(({ request }) => `globalThis[Symbol.for("${HOOK_HOST}")]?.get("${request.id}")?.();`);
    const expression = `${removals.join("")}${last ? `delete globalThis.${HOOK_BINDING}` : ""}\n//# sourceURL=${OWN_SOURCE}`;
    const unregister = async ([session, registered]: [CdpSession, Promise<string | undefined>]): Promise<unknown> => {
      const identifier = await registered;
      return identifier && session.send("Page.removeScriptToEvaluateOnNewDocument", { identifier });
    };
    return Promise.allSettled([
      ...leaving.flatMap(({ registered }) => [...registered].map(unregister)),
      ...(last ? sessions.map((session) => session.send("Runtime.removeBinding", { name: HOOK_BINDING })) : []),
      ...sessions.map((session) => this.#evaluate(session, expression)),
    ]);
  }

  record(from: string, facts: Omit<HookRecord, "serial" | "from" | "at">): void {
    if (!this.#inspector.mayRecord) return;
    const size = JSON.stringify([facts.args, facts.returned, facts.threw, facts.documentUrl]).length;
    this.records.push({ serial: ++this.#serial, from, at: new Date().toISOString(), ...facts });
    this.#sizes.push(size);
    this.#keptChars += size;
    while (this.records.length > REVERSE.records || this.#keptChars > REVERSE.keptBytes) {
      this.records.shift();
      this.dropped++;
      this.#keptChars -= this.#sizes.shift() ?? 0;
    }
  }

  /** All its commands go out before the first await, so that a new frame or worker has not run yet. */
  async #install({ expression, early, registered }: Hook, session: CdpSession): Promise<boolean> {
    if (!expression) return false;
    if (session.kind === "worker") session.send("Runtime.enable").catch(ignore);
    session.send("Runtime.addBinding", { name: HOOK_BINDING }).catch(ignore);
    if (early && session.kind !== "worker") {
      const added = session.send("Page.addScriptToEvaluateOnNewDocument", { source: expression });
      registered.set(
        session,
        added.then(({ identifier }) => identifier, ignore),
      );
    }
    return (await this.#evaluate(session, expression)).some(Boolean);
  }

  /** Runs in the page's own world of each of the session's documents, or in its worker. */
  #evaluate(session: CdpSession, expression: string): Promise<unknown[]> {
    const documents = this.#inspector.page.frames.documents.filter((document) => document.session === session);
    const worlds = session.kind === "worker" ? [undefined] : documents.flatMap(({ frame }) => frame.pageWorld ?? []);
    return Promise.all(
      worlds.map((uniqueContextId) =>
        session
          .send("Runtime.evaluate", { expression, uniqueContextId, disableBreaks: true })
          .then(({ result }) => result.value, ignore),
      ),
    );
  }

  #receive(payload: string): void {
    const report = payload.length <= REPORT_CHARS ? parsed(payload) : undefined;
    const hook = this.all.find(({ request }) => request.id === report?.hook);
    if (!hook || !report || hook.calls >= hook.request.limit) return;
    const { hook: _id, stack, ...facts } = report;
    this.#count(hook, {
      ...facts,
      stack: stack.split("\n", REVERSE.stackFrames).flatMap((line) => this.#frameOf(line) ?? []),
    });
  }

  #count(hook: Hook, facts: Parameters<Hooks["record"]>[1]): void {
    if (hook.calls >= hook.request.limit) return;
    hook.calls++;
    this.record(hook.request.id, facts);
  }

  #frameOf(line: string): StackFrame | undefined {
    const [, functionName = "", url, row, column] = STACK_LINE.exec(line.slice(0, 2_000)) ?? [];
    if (!url || url.startsWith("pillion-")) return undefined;
    const at = { lineNumber: Number(row) - 1, columnNumber: Number(column) - 1 };
    return { functionName, url, ...at, script: this.#inspector.scripts.at(url, at) };
  }
}

function parsed(payload: string): z.output<typeof reportSchema> | undefined {
  try {
    return reportSchema.parse(JSON.parse(payload));
  } catch {
    return undefined;
  }
}
