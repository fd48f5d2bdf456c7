import { type Address, type CallContext, resolveSession } from "../core/gate/call-context.ts";
import type { Operation } from "../core/gate/operation.ts";
import type { Session } from "../core/sessions/session.ts";
import { StepRecord } from "../core/sessions/step-record.ts";
import { ignore } from "../primitives/trace.ts";
import type { Envelope } from "../protocol/envelope.ts";
import { failureOf, type RecordedPage } from "../store/runs/events.ts";

/** Puts each call in the record of its session, if it has one. */

interface Call {
  tool: string;
  operation: Operation;
  args: Address & Record<string, unknown>;
}

export function beginRecord({ response }: CallContext, { operation, args }: Call): void {
  response.record = new StepRecord(operation.action ?? ["steps", "read_only"].find((field) => args[field]), args);
}

export function recordCall(context: CallContext, call: Call, outcome: Envelope, duration_ms: number): void {
  const { response } = context;
  const session = response.session ?? sessionOfEarlyRefusal(context, call, outcome);
  if (!session) return;
  const { record, savedInRun } = response;
  const error = outcome.ok ? undefined : outcome.error;
  const steps: unknown[] | undefined = Array.isArray(call.args.steps) ? call.args.steps : undefined;
  const fields = record.fields(session, outcome.data, error?.details.ref);
  const problem = session.record({
    type: "call",
    tool: call.tool,
    tab_id: outcome.page?.tab_id,
    ...fields,
    // Each step of a list has its own page, and what is left to say of the list happens where they have ended.
    page: (record.stepsBegun === 0 && fields.page) || pageOf(outcome),
    url: outcome.page?.url,
    steps: steps && { given: steps.length, begun: record.stepsBegun },
    stopped_at: steps && error && stepNotBegun(session, steps, error.details.step, record.stepsBegun),
    error: error && failureOf(error),
    duration_ms,
    artifacts: savedInRun.length > 0 ? savedInRun : undefined,
  });
  if (problem) response.warn(problem);
  session.shownControls.noteReply(outcome);
}

/** An address is held against the site lists before the call's session is looked up. */
function sessionOfEarlyRefusal(
  context: CallContext,
  { operation, args }: Call,
  outcome: Envelope,
): Session | undefined {
  if (outcome.ok || outcome.error.code !== "FORBIDDEN" || operation.action === "start") return undefined;
  try {
    return resolveSession(context, args).session;
  } catch (error) {
    return ignore(error);
  }
}

/** The step for which a list was refused, if that step never began and so has no event of its own. */
function stepNotBegun(session: Session, steps: unknown[], failedAt: unknown, begun: number): object | undefined {
  const index = typeof failedAt === "number" ? failedAt : begun;
  if (index < begun || index >= steps.length) return undefined;
  const step: Record<string, unknown> = Object(steps[index]);
  return new StepRecord(String(step.action), step).fields(session, undefined);
}

function pageOf({ page }: Envelope): RecordedPage | undefined {
  return page ? { url: page.url, title: page.title } : undefined;
}
