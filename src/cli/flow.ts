import catalog from "built:catalog";
import { type Command, Option } from "commander";
import { Connection } from "../client/connection.ts";
import { type Envelope, failure } from "../protocol/envelope.ts";
import { invalid, PillionError } from "../protocol/errors.ts";
import { Home } from "../store/home.ts";
import { report, showProgress } from "./output.ts";
import { addFlags } from "./verbs.ts";

/** `pillion flow`. Unlike the other verbs, `run` and `record` start a session of their own and last until they end. */

const TOOL = "browser_flow";
const COMMON_FLAGS = ["tab_id", "timeout_ms", "output_mode"];
/** The flags of `open` that make no sense here. */
const NOT_FROM_OPEN = ["steps", "view", "policy", "session", "url", ...COMMON_FLAGS];
/** A daemon that ends this often in a row without finishing a row will not get any further. */
const MAX_RESTARTS = 20;

type Fields = Record<string, unknown>;

export function addFlow(program: Command, isRunning: boolean): void {
  const group = program.command("flow").description("Save, record, run and export flows").helpGroup("Flows:");
  if (!isRunning) return;
  const open = catalog.flatMap(({ verbs }) => verbs).find(({ name }) => name === "open")?.fields ?? {};
  for (const { action = "", summary, fields } of catalog.find(({ name }) => name === TOOL)?.subcommands ?? []) {
    const command = group.command(action).description(summary);
    const positional = ["flow", "name", "job_id"].find((field) => field in fields);
    if (positional) command.argument(`<${positional}>`, fields[positional]?.description);
    if (action === "record") command.argument("[url]", "the page to start on");
    if ("params" in fields)
      command.addOption(new Option("--param <name=value>", "a parameter's value").argParser(collect));
    const readOwn = addFlags(command, fields, [positional ?? "", "params", "background", ...COMMON_FLAGS]);
    command.option("--json", "print the envelope");
    const startsSession = action === "run" || action === "record";
    const readOpen = addFlags(command, startsSession ? open : {}, NOT_FROM_OPEN, "For its own session:");
    command.action(async () => {
      const json = command.getOptionValue("json") === true;
      const connection = new Connection(new Home(), "cli", json ? undefined : "shell");
      try {
        const [first, url] = command.processedArgs;
        const args = { action, ...(positional && { [positional]: first }), ...readOwn(), ...paramsOf(command) };
        const start = { ...readOpen(), ...(action === "record" && { url, show: true }) };
        report(await (startsSession ? inSession(connection, args, start) : connection.call(TOOL, args)), json);
      } catch (thrown) {
        report(failure(PillionError.from(thrown)), json);
      }
      await connection.close();
    });
  }
}

function collect(pair: string, earlier: string[] = []): string[] {
  return [...earlier, pair];
}

function paramsOf(command: Command): Fields {
  const pairs: string[] | undefined = command.getOptionValue("param");
  const entries = pairs?.map((pair) => {
    const [, name, value] = /^([^=]+)=(.*)$/s.exec(pair) ?? [];
    if (name === undefined) throw invalid("param", "--param takes name=value.");
    return [name, value];
  });
  return entries ? { params: Object.fromEntries(entries) } : {};
}

function dataOf(envelope: Envelope): Fields {
  return Object(envelope.data);
}

async function inSession(connection: Connection, args: Fields, start: Fields): Promise<Envelope> {
  const work = args.action === "run" ? runToTheEnd : recordToTheEnd;
  if (args.session !== undefined || args.dry_run) return work(connection, args);
  // A mistake in the flow or its rows is named before a browser opens.
  const checked = args.action === "run" ? await connection.call(TOOL, { ...args, dry_run: true }) : undefined;
  if (checked && !checked.ok) return checked;
  const started = await connection.call("browser_session", { action: "start", view: false, ...start });
  if (!started.ok) return started;
  const { session } = dataOf(started);
  try {
    return await work(connection, { ...args, session });
  } finally {
    await connection.call("browser_session", { action: "stop", session });
  }
}

async function recordToTheEnd(connection: Connection, args: Fields): Promise<Envelope> {
  const interrupted = new AbortController();
  process.once("SIGINT", () => interrupted.abort());
  process.stderr.write("Recording. Do the job once in the browser, then press Done there.\n");
  for (;;) {
    const reply = await connection.call(TOOL, args, { signal: interrupted.signal });
    if (!dataOf(reply).recording) return reply;
  }
}

/** If the daemon is killed, the next one is given the same run. The flow's journal keeps that from repeating a row. */
async function runToTheEnd(connection: Connection, args: Fields): Promise<Envelope> {
  const { session } = args;
  const warnings = new Set<string>();
  let [job_id, again, restarts, lastDone] = [undefined as unknown, args.again, 0, 0];
  let isCancelled = false;
  const cancel = (): unknown =>
    isCancelled && job_id && connection.call("browser_job_ops", { action: "cancel", job_id, session });
  process.once("SIGINT", () => {
    isCancelled = true;
    process.stderr.write("\nStopping after the row that is being saved.\n");
    cancel();
  });
  const onProgress: typeof showProgress = (progress) => {
    if (progress.done > lastDone) [restarts, lastDone] = [0, progress.done];
    showProgress(progress);
  };
  for (;;) {
    const isStart = job_id === undefined;
    const call = isStart ? { ...args, again, background: true } : { action: "wait", job_id, session };
    const reply = await connection.call(TOOL, call, { onProgress });
    for (const warning of reply.warnings ?? []) warnings.add(warning);
    if (dataOf(reply).state === "running") {
      [job_id, again] = [dataOf(reply).job_id, undefined];
      if (isStart) cancel();
      continue;
    }
    const wasKilled = !reply.ok && /^(?:daemon_lost|interrupted)$/.test(reply.error.details.reason);
    // It is not known whether a start that got no answer has reopened the rows, so `again` is not sent twice.
    if (!wasKilled || again || isCancelled || ++restarts > MAX_RESTARTS) return { ...reply, warnings: [...warnings] };
    job_id = undefined;
  }
}
