import type { EventOf, Failure, RecordedPage, RunEvent } from "../runs/events.ts";
import { type Entry, entryOf, flowOf, isAction, stepsNotRun } from "./entries.ts";

/** Puts a run's events in order, tells each thing once, and groups them by the page that they happened on. */

export interface Row extends Entry {
  at: string;
  /** It may have changed something, unlike a read or a wait. */
  isAction: boolean;
  /** The address that the tab had after the action, if that is another. */
  ledTo?: string | undefined;
}

/** What happened on one page, until something happened on another. */
export interface Visit {
  tab?: string | undefined;
  page?: RecordedPage | undefined;
  rows: Row[];
}

export function visitsOf(recorded: RunEvent[]): Visit[] {
  // The person's activity can reach the journal after a call that it came before.
  const events = recorded.flatMap(splitStart).toSorted((a, b) => Date.parse(a.at) - Date.parse(b.at));
  const visits: Visit[] = [];
  const lastAddress = new Map<string | undefined, string>();
  let failedStep: { row: Row; error: Failure } | undefined;
  for (let event of events) {
    if (failedStep && repeatsFailure(event, failedStep.error)) {
      if (event.type === "call") {
        failedStep.row.body = [failedStep.row.body, stepsNotRun(event)];
        if (event.steps) failedStep = undefined;
        continue;
      }
      event = { ...event, error: undefined };
    }
    if (addsNothing(event)) continue;
    const url = "url" in event ? event.url : undefined;
    const row: Row = { ...entryOf(event), at: event.at, isAction: isAction(event) };
    // 0.1.0 recorded only where a call ended, which for an action may be the next page.
    const address = row.isAction ? (lastAddress.get(event.tab_id) ?? url) : url;
    const page = event.page ?? (address === undefined ? undefined : { url: address });
    if (row.isAction && url && url !== page?.url && !("value" in event && event.value === url)) row.ledTo = url;
    if (url) lastAddress.set(event.tab_id, url);
    if (event.type === "step") failedStep = event.error && { row, error: event.error };
    visitFor(visits, event.tab_id, page).rows.push(row);
  }
  return visits;
}

function visitFor(visits: Visit[], tab: string | undefined, page: RecordedPage | undefined): Visit {
  const latest = visits.at(-1);
  if (latest && (!page || (latest.tab === tab && latest.page?.url === page.url))) {
    // A page may get its title only once it has loaded.
    if (page?.title && !latest.page?.title) latest.page = page;
    return latest;
  }
  const visit = { tab, page, rows: [] };
  visits.push(visit);
  return visit;
}

/** A start is recorded when its steps have ended. It is told where it began, and its steps as any other list. */
function splitStart(event: RunEvent): RunEvent[] {
  if (event.type !== "call" || event.tool !== "browser_session" || event.action !== "start") return [event];
  const at = new Date(Math.max(0, Date.parse(event.at) - Math.ceil(event.duration_ms) - 1)).toISOString();
  const start = { ...event, at, page: undefined, steps: undefined, stopped_at: undefined };
  if (!event.steps?.begun) return [start];
  const list = { ...event, tool: "browser_interact", action: "steps", page: undefined };
  return [{ ...start, url: undefined, error: undefined, artifacts: undefined, result: undefined }, list];
}

/** A list ends with the error of its step. So does a row of a flow, and then the flow's job and its call. */
function repeatsFailure(event: RunEvent, ofStep: Failure): event is EventOf<"call" | "job"> {
  if (event.type !== "call" && event.type !== "job") return false;
  const hasSteps =
    event.type === "job" ? flowOf(event) : event.tool === "browser_flow" || (event.steps?.begun && !event.stopped_at);
  return Boolean(hasSteps) && event.error?.code === ofStep.code && event.error.reason === ofStep.reason;
}

/** Whether it only asked for a status, or other rows say all that it would: its note, its steps, or its flow's job. */
function addsNothing(event: RunEvent): boolean {
  if (event.type === "job") return event.state === "pending" && flowOf(event) !== undefined;
  if (event.type !== "call" || event.error || event.result) return false;
  const { tool, action, steps } = event;
  const ranFlow = tool === "browser_flow" && action === "run" && event.options?.flow !== undefined;
  const isAboutPillion = action === "status" && tool !== "browser_job_ops";
  return action === "record_event" || isAboutPillion || (action === "steps" && steps !== undefined) || ranFlow;
}
