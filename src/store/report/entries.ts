import { ERROR_CODES } from "../../protocol/errors.ts";
import type { EventOf, Fact, Failure, JobState, RunEvent } from "../runs/events.ts";
import { type Content, type Html, html } from "./html.ts";

export type Verdict = "refused" | "failed" | "unknown" | "partial";

/** One event in the words of the timeline. */
export interface Entry {
  actor: "agent" | "person" | "job";
  headline: Content;
  verdict?: Verdict;
  body?: Content;
  url?: string;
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
  ["browser_navigate", "Open a page"],
  ["browser_navigate goto", "Open a page"],
  ["browser_navigate back", "Go back"],
  ["browser_navigate forward", "Go forward"],
  ["browser_navigate reload", "Reload the page"],
  ["browser_extract", "Read the page"],
  ["browser_scan", "Read the page"],
  ["browser_diff", "Check what changed"],
  ["browser_screenshot", "Take a screenshot"],
  ["browser_wait", "Wait for the page"],
  ["browser_execute_js", "Run a script"],
  ["browser_execute_js read_only", "Read the page with a script"],
  ["browser_logs", "Read the logs"],
  ["browser_job_ops start", "Start a background script"],
  ["browser_job_ops status", "Check on a background script"],
  ["browser_job_ops result", "Collect a background script's result"],
  ["browser_job_ops cancel", "Cancel a background script"],
  ["browser_run_ops record_event", "Write a note"],
]);

const CONTROL_TITLES: Record<EventOf<"control">["change"], string> = {
  hold: "Hold the tab",
  hand_back: "Hand back to the agent",
  stop: "Stop the agent",
  resume: "Let the agent resume",
  help_request: "Ask you for help",
};

const JOB_TITLES: Record<JobState, string> = {
  pending: "Background script queued",
  running: "Background script started",
  completed: "Background script finished",
  failed: "Background script failed",
  cancelled: "Background script cancelled",
  interrupted: "Background script interrupted, and not run again",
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

function sentenceCase(name: string): string {
  return name.replaceAll("_", " ").replace(/^./, (first) => first.toUpperCase());
}

/** Words that came from a page are set apart from the report's own. */
function quoted(text: string | undefined): Content {
  return text ? html` <q>${text}</q>` : undefined;
}

function factRow(title: string, fact: Fact | undefined): Content {
  if (fact === undefined) return undefined;
  const value = fact === null || fact === "" ? html`<i>${fact === null ? "not set" : "empty"}</i>` : String(fact);
  return html`<div><dt>${title}</dt><dd>${value}</dd></div>`;
}

function explain({ code, reason, message, effect_state, seen, expected, actual }: Failure): Html {
  const facts = [factRow("Seen", seen), factRow("Expected", expected), factRow("Actual", actual)].filter(Boolean);
  const cause = reason && reason !== code.toLowerCase() ? `${code} · ${reason}` : code;
  return html`<div class="failure"><p>${message} <strong>${EFFECTS[effect_state]}</strong></p>${
    facts.length > 0 && html`<dl class="facts">${facts}</dl>`
  }<p class="aside"><code>${cause}</code></p></div>`;
}

function callTitle({ tool, action }: EventOf<"call">): string {
  if (tool === "browser_interact") return sentenceCase(action ?? "several steps");
  const name = action ? `${tool} ${action}` : tool;
  return CALL_TITLES.get(name) ?? sentenceCase(name.replace(/^browser_/, "").replace(" ", ": "));
}

function outcome(error: Failure | undefined): Pick<Entry, "verdict" | "body"> {
  return { verdict: verdictOf(error), body: error && explain(error) };
}

function approvalEntry({ state, scope, site, action, record, amounts, rows }: EventOf<"approval">): Entry {
  const scopes: Record<string, string> = {
    once: "Allow once",
    control: "Allow this control for the session",
    site: "Allow this site for the session",
    flow: `Allow the flow for all its rows (${rows})`,
  };
  const title = { asked: "Ask for your approval", declined: "Decline", allowed: scopes[scope ?? ""] ?? "Allow" }[state];
  const facts = [factRow("Site", site), factRow("Beside", record), factRow("Amounts", amounts)];
  return {
    actor: state === "asked" ? "agent" : "person",
    headline: [html`<strong>${title}</strong>`, quoted(action)],
    body: state === "asked" && html`<dl class="facts">${facts}</dl>`,
  };
}

export function entryOf(event: RunEvent): Entry {
  switch (event.type) {
    case "call": {
      const { role, label, url, duration_ms, artifacts } = event;
      const headline = [callTitle(event), role && ` ${role}`, quoted(label)];
      return { actor: "agent", headline, url, duration_ms, artifacts, ...outcome(event.error) };
    }
    case "activity":
      return { actor: "person", headline: [sentenceCase(event.kind), quoted(event.name)], url: event.url };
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
      return {
        actor: "job",
        headline: [
          JOB_TITLES[event.state],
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
