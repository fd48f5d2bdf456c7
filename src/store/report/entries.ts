import { ERROR_CODES } from "../../protocol/errors.ts";
import type { EventOf, Fact, Failure, JobState, RunEvent } from "../runs/events.ts";
import { type Content, type Html, html, quoted } from "./html.ts";
import { control, given, sentenceCase, stepDetails, stepHeadline } from "./steps.ts";

export type Verdict = "refused" | "failed" | "unknown" | "partial";

/** One event in the words of the timeline. */
export interface Entry {
  actor: "agent" | "person" | "job";
  headline: Content;
  verdict?: Verdict;
  body?: Content;
  duration_ms?: number;
  artifacts?: string[];
}

/** Keyed by tool and action, or by tool alone. Calls that are not here are named as they were made. */
const CALL_TITLES = new Map([
  ["browser_session start", "Start the session"],
  ["browser_session sync", "Look at the page"],
  ["browser_session wait_user", "Wait for you"],
  ["browser_session request_help", "Ask for help"],
  ["browser_session stop", "End the session"],
  ["browser_session status", "Check who has control"],
  ["browser_navigate back", "Go back"],
  ["browser_navigate forward", "Go forward"],
  ["browser_navigate reload", "Reload the page"],
  ["browser_diff", "Check what changed"],
  ["browser_screenshot", "Take a screenshot"],
  ["browser_execute_js", "Run a script"],
  ["browser_execute_js read_only", "Read the page with a script"],
  ["browser_logs", "Read the logs"],
  ["browser_job_ops start", "Start a background script"],
  ["browser_job_ops status", "Check on a background script"],
  ["browser_job_ops result", "Collect a background script's result"],
  ["browser_job_ops cancel", "Cancel a background script"],
  ["browser_run_ops record_event", "Write a note"],
  ["browser_tab_lifecycle list", "List the tabs"],
  ["browser_tab_lifecycle create", "Open a tab"],
  ["browser_tab_lifecycle select", "Switch to this tab"],
  ["browser_tab_lifecycle close", "Close a tab"],
  ["browser_tab_lifecycle keep", "Set whether this tab stays open"],
  ["browser_tab_lifecycle inspect_adoption", "Prepare to take over a tab of yours"],
  ["browser_tab_lifecycle adopt_existing", "Take over a tab of yours"],
  ["browser_tab_lifecycle release_adopted", "Give your tab back"],
  ["browser_tab_lifecycle inspect_close_adopted", "Prepare to close a tab of yours"],
  ["browser_tab_lifecycle close_adopted", "Close a tab of yours"],
  ["browser_tab_lifecycle finalize_task", "Clean up the task's tabs"],
  ["browser_flow save", "Save the steps as a flow"],
  ["browser_flow record", "Record your demonstration"],
  ["browser_flow run", "Run the flow"],
  ["browser_flow wait", "Wait for the flow"],
]);

/** The tools that do what a step does, and are worded as that step. */
const STEP_OF_TOOL = new Map([
  ["browser_extract", "read"],
  ["browser_scan", "read"],
  ["browser_wait", "wait"],
  ["browser_navigate", "goto"],
  ["browser_navigate goto", "goto"],
]);

const ACTING_CALLS =
  /^(?:browser_(?:interact|navigate)\b|browser_execute_js$|browser_job_ops start|browser_tab_lifecycle (?:create|close|adopt))/;

const CONTROL_TITLES: Record<EventOf<"control">["change"], string> = {
  hold: "Hold the agent",
  hand_back: "Hand back to the agent",
  stop: "Stop the agent",
  resume: "Let the agent resume",
  help_request: "Ask you for help",
};

const JOB_STATES: Record<JobState, string> = {
  pending: "queued",
  running: "started",
  completed: "finished",
  failed: "failed",
  cancelled: "cancelled",
  interrupted: "interrupted, and not run again",
};

const EFFECTS: Record<Failure["effect_state"], string> = {
  none: "Nothing was done to the page.",
  unknown: "This may have taken effect: check on the site.",
  committed: "This took effect, though not as asked.",
};

const REFUSAL_EXIT = 4;
const REFUSALS = new Set(
  Object.entries(ERROR_CODES).flatMap(([code, { exit }]) => (exit === REFUSAL_EXIT ? code : [])),
);

function verdictOf(failure: Failure | undefined): Verdict | undefined {
  if (!failure) return undefined;
  if (failure.effect_state === "unknown") return "unknown";
  if (failure.effect_state === "committed") return "partial";
  return REFUSALS.has(failure.code) ? "refused" : "failed";
}

function factRow(title: string, fact: Fact | undefined): Content {
  if (fact === undefined) return undefined;
  const value = fact === null || fact === "" ? html`<i>${fact === null ? "not set" : "empty"}</i>` : String(fact);
  return html`<div><dt>${title}</dt><dd>${value}</dd></div>`;
}

function explain({ code, reason, message, effect_state, seen, expected, actual, of }: Failure, effect?: string): Html {
  const facts = [
    factRow("About", of),
    factRow("Seen", seen),
    factRow("Expected", expected),
    factRow("Actual", actual),
  ].filter(Boolean);
  const cause = reason && reason !== code.toLowerCase() ? `${code} · ${reason}` : code;
  return html`<div class="failure"><p>${message} <strong>${effect ?? EFFECTS[effect_state]}</strong></p>${
    facts.length > 0 && html`<dl class="facts">${facts}</dl>`
  }<p class="aside"><code>${cause}</code></p></div>`;
}

function outcome(error: Failure | undefined): Pick<Entry, "verdict" | "body"> {
  return { verdict: verdictOf(error), body: error && explain(error) };
}

/** An answer repeats its question, as it may come much later, and be read among the person's rows alone. */
function approvalEntry({ state, scope, site, action, record, amounts, rows }: EventOf<"approval">): Entry {
  const scopes: Record<string, string> = {
    once: "Allow once",
    control: "Allow this control for the session",
    site: "Allow this site for the session",
    flow: `Allow the flow for all its rows (${rows})`,
  };
  const title = { asked: "Ask for your approval", declined: "Decline", allowed: scopes[scope ?? ""] ?? "Allow" }[state];
  const facts = [site, amounts].filter(Boolean).join(" · ");
  return {
    actor: state === "asked" ? "agent" : "person",
    headline: [
      html`<strong>${title}:</strong> <bdi>${action}</bdi>`,
      record && html` in <q class="record">${record}</q>`,
    ],
    body: html`<p class="aside"><bdi class="given">${facts}</bdi></p>`,
  };
}

function nameOf({ tool, action }: EventOf<"call">): string {
  return action ? `${tool} ${action}` : tool;
}

export function isAction(event: RunEvent): boolean {
  if (event.type === "step") return event.action !== "read" && event.action !== "wait";
  return event.type === "call" && ACTING_CALLS.test(nameOf(event));
}

function callHeadline(event: EventOf<"call">): Content {
  const { tool, action, role, label, value, options, stopped_at } = event;
  const name = nameOf(event);
  if (stopped_at) return [event.steps?.begun ? "The list stopped before this step: " : "", stepHeadline(stopped_at)];
  if (action === "steps" || name === "browser_interact")
    return event.steps ? "End of a list of steps" : "Several steps";
  if (tool === "browser_flow" && action?.startsWith("row ")) return `End of ${action} of the flow`;
  const asStep = tool === "browser_interact" ? action : (STEP_OF_TOOL.get(name) ?? (tool === "browser_wait" && "wait"));
  if (asStep) return stepHeadline({ ...event, action: asStep });
  const title = CALL_TITLES.get(name) ?? sentenceCase(name.replace(/^browser_/, "").replace(" ", ": "));
  return [title, role && ` ${role}`, quoted(label), given(options?.flow), value && [" at", given(value)]];
}

/** Says how much of a list, or of a flow's row, was left out after its failure. */
export function stepsNotRun({ tool, action, steps, stopped_at, error }: EventOf<"call">): Content {
  if (error && tool === "browser_flow" && action?.startsWith("row "))
    return html`<p class="aside">${sentenceCase(action)} of the flow ended here.</p>`;
  const rest = steps && error ? steps.given - steps.begun - (stopped_at ? 1 : 0) : 0;
  const count = rest === 1 ? "1 other step of this list was" : `${rest} other steps of this list were`;
  return rest > 0 && html`<p class="aside">${count} not run.</p>`;
}

function callEntry(event: EventOf<"call">): Entry {
  const { error, stopped_at, steps, duration_ms, artifacts } = event;
  // Between two steps, the call's effect is that of the steps before, which have their own rows.
  const isBetweenSteps = stopped_at !== undefined && Boolean(steps?.begun);
  const verdict = verdictOf(error && isBetweenSteps ? { ...error, effect_state: "none" } : error);
  const failure = error && explain(error, isBetweenSteps ? "The steps before it were done." : undefined);
  const body = [stepDetails(event), failure, stepsNotRun(event)];
  return { actor: "agent", headline: callHeadline(event), verdict, body, duration_ms, artifacts };
}

/** The name of the flow that a job runs, if it runs one. */
export function flowOf({ script = "" }: EventOf<"job">): string | undefined {
  return /^flow (\S+)$/.exec(script)?.[1];
}

function activityHeadline({ kind, name = "", record }: EventOf<"activity">): Content {
  if (kind === "navigation") return name ? ["Go to", given(name)] : "Go to another page";
  // The name of a control is its role and then its label. That of a dialog is its type and the word "dialog".
  const [, role, label = name] = /^([a-z]+) (?!dialog$)(.+)$/s.exec(name) ?? [];
  const target = control({ role, label, record });
  const title = kind === "key" ? "Press keys" : sentenceCase(kind);
  return [title, target && (kind === "key" || kind === "paste") && " in", target];
}

export function entryOf(event: RunEvent): Entry {
  switch (event.type) {
    case "call":
      return callEntry(event);
    case "step": {
      const { verdict, body } = outcome(event.error);
      const { duration_ms } = event;
      return { actor: "agent", headline: stepHeadline(event), verdict, body: [stepDetails(event), body], duration_ms };
    }
    case "activity":
      return { actor: "person", headline: activityHeadline(event) };
    case "control":
      return {
        actor: event.change === "help_request" ? "agent" : "person",
        headline: html`<strong>${CONTROL_TITLES[event.change]}</strong>`,
        body: event.note && html`<blockquote>${event.note}</blockquote>`,
      };
    case "approval":
      return approvalEntry(event);
    case "job": {
      const { verdict, body } = outcome(event.error);
      const flow = flowOf(event);
      return {
        actor: "job",
        headline: [
          flow ? ["Flow", given(flow)] : "Background script",
          ` ${JOB_STATES[event.state]}`,
          html` <code class="aside" title="${event.job_id}">${event.job_id.slice(-6)}</code>`,
        ],
        verdict: verdict ?? (event.state === "interrupted" ? "unknown" : undefined),
        body,
      };
    }
    case "note": {
      const data = event.data !== undefined && html`<pre>${JSON.stringify(event.data, null, 2)}</pre>`;
      const body = [html`<blockquote>${event.text}</blockquote>`, data];
      return { actor: "agent", headline: "Note", body, artifacts: event.artifacts };
    }
  }
}
