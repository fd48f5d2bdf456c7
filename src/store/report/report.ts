import { createHash } from "node:crypto";
import type { RunEvent } from "../runs/events.ts";
import type { RunHistory } from "../runs/reader.ts";
import type { RunRecord } from "../runs/records.ts";
import { type Entry, entryOf, type Verdict } from "./entries.ts";
import { type Content, Html, html } from "./html.ts";
import { InlineImages } from "./images.ts";
import { STYLES } from "./styles.ts";

export interface ReportOptions {
  /** An IANA name. The default is this machine's zone. */
  timeZone?: string;
  /** How many bytes of images to put in the page. Later ones are only named. */
  maxImageBytes?: number;
}

const ACTORS: Record<Entry["actor"], string> = { agent: "Agent", person: "You", job: "Job" };

const VERDICTS: Record<Verdict, string> = {
  refused: "Refused",
  failed: "Failed",
  unknown: "Outcome unknown",
  partial: "Not as asked",
};

const STATES: Record<RunRecord["state"], string> = {
  open: "Not finished",
  completed: "Completed",
  failed: "Failed",
  cancelled: "Cancelled",
};

const POLICY = [
  "default-src 'none'",
  "img-src data:",
  `style-src 'sha256-${createHash("sha256").update(STYLES).digest("base64")}'`,
  "base-uri 'none'",
  "form-action 'none'",
].join("; ");

function duration(ms: number): string {
  if (ms < 1000) return `${Math.round(ms)} ms`;
  if (ms < 60_000) return `${(ms / 1000).toFixed(1)} s`;
  const minutes = Math.round(ms / 60_000);
  return minutes < 60 ? `${minutes} min` : `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
}

function formatter(options: Intl.DateTimeFormatOptions): (at: string) => string {
  const format = new Intl.DateTimeFormat("en-GB", options);
  return (at) => format.format(new Date(at));
}

function header({ run }: RunHistory, timeZone: string | undefined): Html {
  const started = formatter({ dateStyle: "medium", timeStyle: "long", timeZone })(run.created_at);
  const lasted = run.finished_at && ` after ${duration(Date.parse(run.finished_at) - Date.parse(run.created_at))}`;
  return html`<header><p class="aside">Pillion report</p><h1>${titleOf(run)}</h1>
<p class="aside">${started} · ${STATES[run.state]}${lasted} · Workspace <bdi>${run.workspace_key}</bdi></p>
${run.summary && html`<p class="summary">${run.summary}</p>`}</header>`;
}

function titleOf(run: RunRecord): string {
  return run.title || run.task_id || "Browser session";
}

/** The counts at the top. Each leads to the first entry that it counts. */
function tally(events: RunEvent[], entries: Entry[]): Html {
  const counters: [string, string, (entry: Entry, index: number) => boolean][] = [
    ["Agent calls", "agent", (_, index) => events[index]?.type === "call"],
    ["By you", "person", ({ actor }) => actor === "person"],
    ["Refused", "refused", ({ verdict }) => verdict === "refused"],
    ["Failed", "failed", ({ verdict }) => verdict === "failed"],
    ["To check", "unknown", ({ verdict }) => verdict === "unknown" || verdict === "partial"],
  ];
  const cells = counters.map(([title, tone, counts]) => {
    const count = entries.filter(counts).length;
    const cell = html`<b>${count}</b> ${title}`;
    return count > 0
      ? html`<a class="${tone}" href="#e${entries.findIndex(counts)}">${cell}</a>`
      : html`<a>${cell}</a>`;
  });
  return html`<nav aria-label="Summary">${cells}</nav>`;
}

function timeline(events: RunEvent[], images: InlineImages, timeZone: string | undefined): Html {
  if (events.length === 0) return html`<p class="aside">Nothing was recorded in this run.</p>`;
  const dayOf = formatter({ dateStyle: "full", timeZone });
  const timeOf = formatter({ timeStyle: "medium", timeZone });
  const severalTabs = new Set(events.flatMap(({ tab_id }) => tab_id ?? [])).size > 1;
  let lastDay = "";
  let lastPlace = "";
  const rows = events.map((event, index): Content => {
    const { actor, headline, verdict, body, url, duration_ms, artifacts = [] } = entryOf(event);
    const day = dayOf(event.at);
    const place = url && severalTabs && event.tab_id ? `Tab ${event.tab_id} · ${url}` : url;
    // The day and the address are shown where they change, so that the eye finds the changes.
    const row = html`${day !== lastDay && html`<li class="day"><h2>${day}</h2></li>`}
<li id="e${index}" class="entry ${actor} ${verdict}"><time datetime="${event.at}">${timeOf(event.at)}</time>
<span class="actor">${ACTORS[actor]}</span><div class="what"><p class="headline"><span>${headline}${
      verdict && html` <span class="verdict">${VERDICTS[verdict]}</span>`
    }</span>${duration_ms !== undefined && html`<span class="aside took">${duration(duration_ms)}</span>`}</p>
${place && place !== lastPlace && html`<p class="aside"><bdi>${place}</bdi></p>`}${body}${artifacts.map((name) => images.show(name))}</div></li>`;
    lastDay = day;
    lastPlace = place || lastPlace;
    return row;
  });
  return html`<ol>${rows}</ol>`;
}

/** The call that wrote a note says nothing that the note does not. */
function isEcho(event: RunEvent): boolean {
  return event.type === "call" && event.action === "record_event" && !event.error;
}

/** A run as one HTML page that needs no network and runs no script. */
export function renderReport(history: RunHistory, { timeZone, maxImageBytes }: ReportOptions = {}): string {
  const { run, artifacts, problems } = history;
  // The person's activity can reach the journal after a call that it came before.
  const events = history.events
    .filter((event) => !isEcho(event))
    .toSorted((a, b) => Date.parse(a.at) - Date.parse(b.at));
  const images = new InlineImages(history.readArtifact, maxImageBytes);
  const rows = timeline(events, images, timeZone);
  const others = artifacts.filter((name) => !images.has(name)).map((name) => images.show(name));
  return html`<!doctype html>
<html lang="en"><head><meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${POLICY}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>${titleOf(run)} · Pillion report</title><style>${new Html(STYLES)}</style></head>
<body>${header(history, timeZone)}${tally(events, events.map(entryOf))}
${problems.map(({ message }) => html`<p class="problem"><strong>This record has a gap.</strong> ${message}</p>`)}
<main>${rows}${others.length > 0 && html`<h2>Other files</h2>${others}`}</main>
<footer class="aside"><code>${run.run_id}</code> · Text in quotation marks came from the page.</footer></body></html>
`.source;
}
