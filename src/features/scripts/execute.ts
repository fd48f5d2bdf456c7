import { CdpError } from "../../browser/cdp.ts";
import type { PageDocument } from "../../browser/page/document.ts";
import type { Action, ContextArgs } from "../../core/gate/action-context.ts";
import type { Call } from "../../core/gate/call-context.ts";
import { isReadable } from "../../core/tabs/documents.ts";
import { cut } from "../../primitives/text.ts";
import { invalid, PillionError } from "../../protocol/errors.ts";
import { DEFAULTS } from "../../protocol/limits.ts";
import type { ScriptOptions } from "../../protocol/script.ts";
import type { ActionEffects } from "../actions/action-watcher.ts";
import { type Command, parseCommand } from "./commands.ts";
import { type ScriptResult, TRUNCATED } from "./execution.ts";
import { type Prepared, prepare } from "./prepare.ts";
import { readableDocument, readWithScript, runToEnd, withEffects } from "./running.ts";

export interface ExecuteOptions extends ContextArgs {
  read_only?: boolean | undefined;
  await_promise?: boolean | undefined;
  return_by_value?: boolean | undefined;
  max_chars?: number | undefined;
  timeout_ms?: number | undefined;
  view?: boolean | undefined;
}

export type Executed = ScriptResult & ActionEffects & { tabs?: unknown; results?: ScriptResult[] };

/** Where a script or command runs. It has an action unless it is read-only. */
interface Place {
  call: Call;
  main: PageDocument;
  action?: Action;
}

export function scriptOptions(options: ExecuteOptions): ScriptOptions {
  const { await_promise: awaits = true, return_by_value = true, max_chars: maxChars = DEFAULTS.scriptChars } = options;
  return { awaits, as: return_by_value ? "value" : "description", maxChars };
}

/** Credential-named fields go too, as far as they can be told. */
export function scrubbed({ runtime: { scrubber } }: Call, { result, truncated }: ScriptResult): ScriptResult {
  return { ...(result !== undefined && { result: scrubber.data(result) }), ...(truncated && { truncated }) };
}

async function inPage<Result extends object>(
  call: Call,
  options: ExecuteOptions,
  work: (place: Place) => Promise<Result>,
): Promise<Result> {
  if (!options.read_only) return withEffects(call, options, (action, main) => work({ call, main, action }));
  return work({ call, main: await readableDocument(await call.task(), call.deadline) });
}

async function evaluate(
  { call, main, action }: Place,
  script: Prepared,
  options: ExecuteOptions,
): Promise<ScriptResult> {
  const how = scriptOptions(options);
  // A read that loops freezes the tab for the person too.
  const limitMs = options.timeout_ms ?? DEFAULTS.readyTimeoutMs;
  const running = action
    ? runToEnd(action, main, script, how)
    : readWithScript(main, script, how, call.deadline, limitMs);
  return scrubbed(call, await running);
}

export function executeScript(call: Call, text: string, options: ExecuteOptions): Promise<Executed> {
  const script = prepare(text, options.read_only ?? false);
  return inPage(call, options, (place) => evaluate(place, script, options));
}

async function readOverCdp(
  { call, main, action }: Place,
  { method, params }: Extract<Command, { kind: "read" }>,
  { maxChars }: ScriptOptions,
): Promise<ScriptResult> {
  const tab = await call.task();
  // Node ids reach into frames.
  for (const { frame } of tab.page?.frames.documents ?? [])
    if (!isReadable(tab, frame)) call.runtime.config.current().sites.require(frame.url);
  action?.admit();
  main.callNoWait("reportSensitiveFields", undefined);
  const answer = await main
    .whileResponsive(() => main.session.sendRaw(method, params), call.deadline)
    .catch((error: unknown) => {
      if (!(error instanceof CdpError)) throw error;
      throw invalid("command", `The browser refused ${method}.`).with({ cause: error.message });
    });
  const { result } = scrubbed(call, { result: answer });
  const json = JSON.stringify(result ?? {});
  return json.length > maxChars ? { result: cut(json, maxChars), truncated: TRUNCATED } : { result };
}

export async function executeCommand(
  call: Call,
  text: string,
  options: ExecuteOptions,
  listTabs: () => Promise<unknown>,
): Promise<Executed> {
  const { isBatch, commands } = parseCommand(text);
  if (commands.every(({ kind }) => kind === "tabs")) {
    const tabs = await listTabs();
    return isBatch ? { results: commands.map(() => ({ result: tabs })) } : { tabs };
  }
  const steps = commands.map((command): ((place: Place) => Promise<ScriptResult>) => {
    if (command.kind === "tabs") return async () => ({ result: await listTabs() });
    if (command.kind === "read") return (place) => readOverCdp(place, command, scriptOptions(options));
    const script = prepare(command.expression, options.read_only ?? false);
    const own = { ...options, await_promise: command.awaitPromise, return_by_value: command.returnByValue };
    return (place) => evaluate(place, script, own);
  });
  return inPage(call, options, async (place) => {
    const results: ScriptResult[] = [];
    try {
      for (const step of steps) results.push(await step(place));
    } catch (thrown) {
      if (!isBatch) throw thrown;
      call.partial = { results };
      throw PillionError.from(thrown).with({ step: results.length });
    }
    return isBatch ? { results } : { ...results[0] };
  });
}
