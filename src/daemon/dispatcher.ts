import { type Address, Call, type Client } from "../core/gate/call-context.ts";
import type { Tool } from "../core/gate/operation.ts";
import { parseArguments } from "../core/gate/parse.ts";
import type { Sessions } from "../core/sessions/sessions.ts";
import { observingNetwork } from "../features/logs/network.ts";
import { Deadline } from "../primitives/deadline.ts";
import { unknownName } from "../primitives/near-match.ts";
import { compact, type Envelope, failure, full, success, wantsFull } from "../protocol/envelope.ts";
import { PillionError } from "../protocol/errors.ts";
import { DEFAULTS } from "../protocol/limits.ts";
import { failureOf } from "../store/runs/events.ts";
import { atMostOnce } from "./idempotency.ts";
import { TOOLS } from "./tools.ts";

/** How long past its deadline a call may take to say truly what became of it. */
const GRACE_MS = 1_000;

const BY_NAME = new Map<string, Tool>(TOOLS.map((tool) => [tool.name, tool as unknown as Tool]));

export const TOOL_NAMES = [...BY_NAME.keys()];

export type Arguments = Address & Record<string, unknown> & { timeout_ms?: number | undefined };

export interface Request {
  tool: string;
  args: unknown;
  /** What is left of the caller's time, some of which may have passed before the daemon read the call. */
  remainingMs: number;
  client: Client;
  /** Receives the call's deadline, by which it can be cancelled. */
  onStart(deadline: Deadline): void;
}

/** Runs one call of one tool, and makes its envelope. It never throws. */
export async function dispatch(
  sessions: Sessions,
  { tool: name, args: raw, remainingMs, client, onStart }: Request,
): Promise<Envelope> {
  const began = performance.now();
  const { runtime } = sessions;
  let envelope: Envelope;
  try {
    const tool = BY_NAME.get(name);
    if (!tool)
      throw new PillionError("NOT_FOUND", unknownName("tool", name, TOOL_NAMES), {
        reason: "tool",
        recovery: "Call one of the listed tools.",
      });
    const args = parseArguments(tool.schema, raw) as Arguments;
    const deadline = Deadline.resume(args.timeout_ms ?? DEFAULTS.timeoutMs, remainingMs);
    const call = new Call(sessions, client, deadline, args, wantsFull(raw));
    onStart(call.deadline);
    try {
      envelope = await atMostOnce(call, name, args, () => run(tool, args, call, began));
    } finally {
      call.end();
    }
    await sessions.saver.saved;
  } catch (thrown) {
    envelope = runtime.scrubber.json(failure(PillionError.from(thrown)));
  }
  if (!wantsFull(raw)) return compact(envelope);
  return full(envelope, { tool: name, request_id: runtime.ids.next("r"), duration_ms: elapsed(began) });
}

function elapsed(since: number): number {
  return Math.round((performance.now() - since) * 10) / 10;
}

async function run(tool: Tool, args: Arguments, call: Call, began: number): Promise<Envelope> {
  const { scrubber } = call.runtime;
  let outcome: Envelope;
  try {
    const { network_observation: observed, ...own } = args;
    const work = (): Promise<unknown> => tool.run(own as never, call);
    outcome = success(await withinGrace(tool, call, observed ? observingNetwork(call, work) : work()), call.page);
  } catch (thrown) {
    if (thrown instanceof Error && !(thrown instanceof PillionError)) call.runtime.log(thrown.stack ?? thrown.message);
    outcome = {
      ...failure(PillionError.from(thrown), call.page),
      ...(call.partial !== undefined && { data: call.partial }),
    };
  }
  const problem = call.boundSession?.record({
    type: "call",
    tool: tool.name,
    action: typeof args.action === "string" ? args.action : ["steps", "read_only"].find((field) => args[field]),
    tab_id: outcome.page?.tab_id,
    url: outcome.page?.url,
    role: call.acted?.role,
    label: call.acted?.name,
    error: outcome.ok ? undefined : failureOf(outcome.error),
    duration_ms: elapsed(began),
    artifacts: call.stored.length > 0 ? call.stored : undefined,
  });
  if (problem) call.warnings.push(problem);
  const told = { ...outcome, warnings: call.warnings };
  return { ...(call.revealsCredentials ? told : scrubber.json(told)), artifacts: call.artifacts };
}

/** No call outlives its timeout, even if some step of it failed to watch the deadline. */
function withinGrace<Result>({ effect }: Tool, call: Call, work: Promise<Result>): Promise<Result> {
  const { deadline } = call;
  return deadline.race(work).catch((reason: unknown) => {
    if (!deadline.signal.aborted) throw reason;
    return new Promise((resolve, reject) => {
      const overdue = PillionError.from(deadline.signal.reason).with({
        effect_state: effect === "acts" ? "unknown" : "none",
      });
      const timer = setTimeout(() => {
        if (overdue.effect === "unknown")
          call.boundSession?.tabs.get(call.page?.tab_id ?? "")?.control.contexts.revoke("unknown_outcome");
        reject(overdue);
      }, GRACE_MS);
      work.then(resolve, reject).finally(() => clearTimeout(timer));
    });
  });
}
