import * as z from "zod";
import { CdpError } from "../../browser/cdp.ts";
import type { PageDocument } from "../../browser/page/document.ts";
import type { ScriptResult } from "../../browser/page/script-execution.ts";
import { TRUNCATED } from "../../browser/page/script-execution.ts";
import { ActionContext } from "../../core/gate/action-context.ts";
import {
  CONTEXT_FIELDS,
  confirm,
  idempotencyKey,
  maxChars,
  networkObservation,
  UNLISTED,
} from "../../core/gate/fields.ts";
import type { ArgsOf } from "../../core/gate/operation.ts";
import { defineOperation, defineTool } from "../../core/gate/operation.ts";
import { TabContext } from "../../core/gate/tab-context.ts";
import { cut } from "../../primitives/text.ts";
import { invalid, PillionError } from "../../protocol/errors.ts";
import { DEFAULTS } from "../../protocol/limits.ts";
import type { ActionEffects } from "../actions/index.ts";
import { ActionWatcher } from "../actions/index.ts";
import { observeNetwork } from "../logs/index.ts";
import type { ListedTab } from "../tabs/index.ts";
import { listTabs } from "../tabs/index.ts";
import type { Command } from "./commands.ts";
import { parseCommand } from "./commands.ts";
import type { ResultArgs } from "./running.ts";
import {
  approveScript,
  awaitScript,
  checkPageForScript,
  prepareScript,
  readWithScript,
  script,
  scriptOptions,
  scrubResult,
  sendScript,
} from "./running.ts";

type Executed = ScriptResult & ActionEffects & { tabs?: ListedTab[]; results?: ScriptResult[] };

/** A script or a command, ready to run in a page. The context is an `ActionContext` unless it is read-only. */
type Program = (context: TabContext, main: PageDocument) => Promise<Executed>;

const SHARED_FIELDS = {
  read_only: z.boolean().optional().describe("refuse side effects, and need no context"),
  max_chars: maxChars.optional(),
  ...CONTEXT_FIELDS,
  confirm: confirm.meta(UNLISTED),
  idempotency_key: idempotencyKey,
  network_observation: networkObservation,
};

type SharedArgs = ArgsOf<typeof SHARED_FIELDS>;

function accessFor({ read_only }: SharedArgs): "read_by_script" | "act_on_page" {
  return read_only ? "read_by_script" : "act_on_page";
}

const runScript = defineOperation({
  when: ({ command }) => command === undefined,
  summary: "Run a script in the page",
  fields: {
    script,
    await_promise: z.boolean().optional().describe("false returns without waiting for a promise"),
    return_by_value: z.boolean().optional().describe("false describes the result in a line"),
    ...SHARED_FIELDS,
  },
  effect: "acts",
  shell: { name: "eval", positional: ["<script>"], examples: ["document.title --read-only"] },
  prepare: async (args): Promise<{ args: SharedArgs & { script: string }; program: Program }> => ({
    args,
    program: await scriptProgram(args.script, args),
  }),
  access: ({ args }) => accessFor(args),
  run: ({ args, program }, context) => runProgram(context, program, args, [args.script]),
});

const runCommand = defineOperation({
  summary: "Run a JSON command: tabs, cdp or batch",
  fields: { command: script.describe("tabs, cdp or batch, as JSON"), ...SHARED_FIELDS },
  effect: "acts",
  shell: { name: "command", positional: ["<command>"], examples: [`'{"cmd":"tabs"}'`] },
  async prepare(
    args,
  ): Promise<{ args: SharedArgs; isBatch: boolean; programs: Program[]; scripts: string[]; onlyTabs: boolean }> {
    const { isBatch, commands } = parseCommand(args.command);
    const programs = await Promise.all(commands.map((command) => commandProgram(command, args)));
    const scripts = commands.flatMap((command) => (command.kind === "evaluate" ? command.expression : []));
    return { args, isBatch, programs, scripts, onlyTabs: commands.every(({ kind }) => kind === "tabs") };
  },
  access: ({ args, onlyTabs }) => (onlyTabs ? "find_tabs" : accessFor(args)),
  async run({ args, isBatch, scripts, programs: [first, ...later] }, context): Promise<Executed> {
    if (context instanceof TabContext && first)
      return runProgram(context, isBatch ? batchProgram([first, ...later]) : first, args, scripts);
    const tabs = await listTabs(context);
    return isBatch ? { results: [first, ...later].map(() => ({ result: tabs })) } : { tabs };
  },
});

export const executeJsTool = defineTool({
  name: "browser_execute_js",
  description:
    'Run script in the page for its last value. Needs context_id and observation_id unless read_only. Or command, as JSON: {"cmd":"tabs"|"cdp"|"batch"}.',
  servers: ["browser", "js-reverse"],
  helpGroup: "Scripts, runs and tabs",
  operations: [runScript, runCommand],
});

/** A program that may act is one action, and its effects are reported as for any other. */
function runProgram(
  context: TabContext,
  program: Program,
  { network_observation }: SharedArgs,
  scripts: string[],
): Promise<Executed> {
  return observeNetwork(context, network_observation, async () => {
    if (!(context instanceof ActionContext)) return program(context, await context.mainDocument());
    if (scripts.length > 0) await approveScript(context, scripts.join("\n\n"));
    const main = await checkPageForScript(context);
    const watcher = new ActionWatcher(context);
    const result = await program(context, main);
    await watcher.collectChanges();
    await watcher.settle();
    await context.consent.settleWrites();
    return { ...result, ...(await watcher.report({ view: undefined })) };
  });
}

async function scriptProgram(text: string, args: SharedArgs & ResultArgs): Promise<Program> {
  const prepared = await prepareScript(text, args.read_only ?? false);
  const options = scriptOptions(args);
  return async (context, main) => {
    if (!(context instanceof ActionContext))
      return scrubResult(
        context,
        await readWithScript(context, main, prepared, options, args.timeout_ms ?? DEFAULTS.readyTimeoutMs),
      );
    // At a dialog or a breakpoint, the reply reports that in place of a result.
    const result = await awaitScript(
      context,
      main,
      sendScript(context, main, prepared, options),
      () => context.page.blocker,
    );
    context.confirmed();
    if (!result) context.response.warn("The script is held up, and goes on afterwards; its result is not kept.");
    return scrubResult(context, result ?? {});
  };
}

async function commandProgram(command: Command, args: SharedArgs): Promise<Program> {
  if (command.kind === "tabs") return async (context) => ({ result: await listTabs(context) });
  if (command.kind === "read")
    return (context, main) => readOverCdp(context, main, command, scriptOptions(args).maxChars);
  return scriptProgram(command.expression, {
    ...args,
    await_promise: command.awaitPromise,
    return_by_value: command.returnByValue,
  });
}

function batchProgram(programs: Program[]): Program {
  return async (context, main) => {
    const results: ScriptResult[] = [];
    try {
      for (const program of programs) results.push(await program(context, main));
    } catch (thrown) {
      context.response.partialData = { results };
      throw PillionError.from(thrown).with({ step: results.length });
    }
    return { results };
  };
}

/** Passes on one of the methods that `parseCommand` allows. */
async function readOverCdp(
  context: TabContext,
  main: PageDocument,
  { method, params }: Extract<Command, { kind: "read" }>,
  maxChars: number,
): Promise<ScriptResult> {
  // Node ids reach into frames.
  for (const { frame } of context.page.frames.documents) context.requireReadable(frame);
  context.checkAccess();
  main.callNoWait("reportSensitiveFields", undefined);
  const answer = await main
    .whileResponsive(() => main.session.sendRaw(method, params), context.deadline)
    .catch((error: unknown) => {
      if (!(error instanceof CdpError)) throw error;
      throw invalid("command", `The browser refused ${method}.`).with({ cause: error.message });
    });
  const { result } = scrubResult(context, { result: answer });
  const json = JSON.stringify(result ?? {});
  return json.length > maxChars ? { result: cut(json, maxChars), truncated: TRUNCATED } : { result };
}
