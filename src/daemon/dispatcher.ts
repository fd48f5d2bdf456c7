import type { ContextArgs } from "../core/gate/action-context.ts";
import type { Address, CallContext, Client } from "../core/gate/call-context.ts";
import { passGate } from "../core/gate/gate.ts";
import type { ArgsOf, Fields, Operation, Tool } from "../core/gate/operation.ts";
import { parseVariant } from "../core/gate/parse.ts";
import { Response } from "../core/gate/response.ts";
import type { Sessions } from "../core/sessions/sessions.ts";
import { Deadline } from "../primitives/deadline.ts";
import { unknownName } from "../primitives/near-match.ts";
import { trace } from "../primitives/trace.ts";
import { TOOL_WORDING } from "../protocol/advice.ts";
import { shellWording } from "../protocol/catalog.ts";
import type { Envelope } from "../protocol/envelope.ts";
import { compact, full, wantsFull } from "../protocol/envelope.ts";
import { PillionError } from "../protocol/errors.ts";
import { DEFAULTS } from "../protocol/limits.ts";
import { atMostOnce } from "./idempotency.ts";
import { refusePlaceholder } from "./placeholder-input.ts";
import { beginRecord, recordCall } from "./record-call.ts";
import { TOOLS, verbsOf } from "./tools.ts";

/** How long past its deadline a call may take to say truly what became of it. */
const GRACE_MS = 1_000;

const BY_NAME = new Map<string, Tool>(TOOLS.map((tool) => [tool.name, tool]));
const SHELL_WORDING = shellWording(
  TOOLS.map((tool) => ({ name: tool.name, command: tool.command, verbs: verbsOf(tool) })),
);

export const TOOL_NAMES = [...BY_NAME.keys()];

type Arguments = Address & ContextArgs & { timeout_ms?: number | undefined; [field: string]: unknown };

type ParsedCall = { operation: Operation; args: Arguments; sent: Record<string, unknown> };

export interface Request {
  tool: string;
  args: unknown;
  /** What is left of the caller's time, some of which may have passed before the daemon read the call. */
  remainingMs: number;
  client: Client;
  /** Advice is worded for a shell, and not for an agent with tools. */
  forShell: boolean;
  /** Receives the call's deadline, by which it can be cancelled. */
  onStart(deadline: Deadline): void;
}

/** Runs one call of one tool, and makes its envelope. It never throws. */
export async function dispatch(sessions: Sessions, request: Request): Promise<Envelope> {
  const began = performance.now();
  const { runtime } = sessions;
  const { tool, args } = request;
  const response = new Response(runtime, {
    full: wantsFull(args),
    explicitTab: Boolean(Reflect.get(Object(args), "tab_id")),
    wording: request.forShell ? SHELL_WORDING : TOOL_WORDING,
  });
  const envelope = await parseAndRun(sessions, request, response, began).catch((thrown: unknown) =>
    response.fail(PillionError.from(thrown)),
  );
  trace(
    "call",
    () =>
      `${tool} ended after ${elapsed(began)} ms: ${envelope.ok ? "ok" : `${envelope.error.code} ${envelope.error.details.reason}`}`,
  );
  return response.full
    ? full(envelope, { tool, request_id: runtime.ids.next("r"), duration_ms: elapsed(began) })
    : compact(envelope);
}

function elapsed(since: number): number {
  return Math.round((performance.now() - since) * 10) / 10;
}

async function parseAndRun(sessions: Sessions, request: Request, response: Response, began: number): Promise<Envelope> {
  const { tool: name, client } = request;
  const tool = BY_NAME.get(name);
  if (!tool) {
    throw new PillionError("NOT_FOUND", unknownName("tool", name, TOOL_NAMES), {
      reason: "tool",
      recovery: "Call one of the listed tools.",
    });
  }
  const { operation, args, sent }: ParsedCall = parseVariant(tool, request.args);
  trace("call", () => `${name} ${operation.action ?? ""} began, with ${Object.keys(Object(request.args)).join(", ")}`);
  if (operation.effect !== "reads") refusePlaceholder(Object(request.args));

  const deadline = Deadline.resume(args.timeout_ms ?? DEFAULTS.timeoutMs, request.remainingMs);
  const call: CallContext = { runtime: sessions.runtime, sessions, client, deadline, response };
  request.onStart(deadline);
  beginRecord(call, { tool: name, operation, args });
  try {
    const envelope = await atMostOnce(call, name, sent, async () => {
      const outcome = await withinGrace(operation, call, runOperation(operation, args, call)).then(
        (data) => response.succeed(data),
        (thrown: unknown) => {
          if (!(thrown instanceof PillionError)) call.runtime.logUnexpected(thrown);
          return response.fail(PillionError.from(thrown));
        },
      );
      recordCall(call, { tool: name, operation, args }, outcome, elapsed(began));
      return { ...outcome, warnings: response.warnings };
    });
    const isRead = !isCancellation(deadline.signal.reason);
    if (isRead) response.delivered();
    response.tab?.endReply(isRead && (envelope.ok || response.partialData !== undefined) ? "delivered" : "lost");
    // The caller cannot know that its action took effect, and must look before it acts again.
    if (!isRead && operation.effect === "acts" && (envelope.ok || envelope.error.details.effect_state !== "none"))
      response.tab?.control.contexts.revoke("unknown_outcome");
    await sessions.saver.saved;
    return envelope;
  } finally {
    deadline.end();
    response.session?.endWork(deadline);
  }
}

/** A caller that has cancelled never reads the reply. */
function isCancellation(reason: unknown): boolean {
  return reason instanceof PillionError && reason.code === "CANCELLED";
}

async function runOperation(operation: Operation, args: Arguments, call: CallContext): Promise<unknown> {
  const prepared = operation.prepare ? await operation.prepare(args as ArgsOf<Fields>, call) : args;
  const access = typeof operation.access === "function" ? operation.access(prepared) : operation.access;
  return passGate(call, access, args, (context) => operation.run(prepared, context));
}

/** No call outlives its timeout, even if some step of it failed to watch the deadline. */
function withinGrace<Result>(
  { effect }: Operation,
  { deadline, response }: CallContext,
  work: Promise<Result>,
): Promise<Result> {
  return deadline.race(work).catch((reason: unknown) => {
    if (!deadline.signal.aborted) throw reason;
    return new Promise((resolve, reject) => {
      const timer = setTimeout(() => {
        if (effect === "acts") response.tab?.control.contexts.revoke("unknown_outcome");
        reject(
          PillionError.from(deadline.signal.reason).with({ effect_state: effect === "acts" ? "unknown" : "none" }),
        );
      }, GRACE_MS);
      work.then(resolve, reject).finally(() => clearTimeout(timer));
    });
  });
}
