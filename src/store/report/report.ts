import { createHash } from "node:crypto";
import type { RunEvent } from "../runs/events.ts";
import { DEFAULT_WORKSPACE } from "../runs/names.ts";
import type { RunHistory } from "../runs/reader.ts";
import type { RunRecord } from "../runs/records.ts";
import type { Entry, Verdict } from "./entries.ts";
import { type Content, Html, html } from "./html.ts";
import { InlineImages } from "./images.ts";
import { FILTERS, STYLES } from "./styles.ts";
import { type Row, type Visit, visitsOf } from "./timeline.ts";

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

/** That a session has ended says nothing about its task, so only a prepared run is called completed. */
function stateOf(run: RunRecord, events: RunEvent[]): string {
  if (run.kind === "prepared") return STATES[run.state];
  const last = events.findLast((each) => each.type === "control" && /^(?:stop|resume)$/.test(each.change));
  if (run.state === "cancelled" || (last?.type === "control" && last.change === "stop")) return "Stopped by you";
  return run.state === "completed" ? "Session ended" : STATES[run.state];
}

function header({ run, events }: RunHistory, began: string, timeZone: string | undefined): Html {
  const started = formatter({ dateStyle: "medium", timeStyle: "long", timeZone })(began);
  const lasted = run.finished_at && duration(Date.parse(run.finished_at) - Date.parse(began));
  const facts = [
    ["Agent", run.agent],
    ["Began", started],
    ["Lasted", lasted],
    ["Workspace", run.workspace_key !== DEFAULT_WORKSPACE && run.workspace_key],
  ];
  return html`<header><p class="aside">Pillion report</p><h1>${titleOf(run)}</h1>
<p class="about"><strong>${stateOf(run, events)}</strong>${facts.map(
    ([title, text]) => text && html` <span><span class="aside">${title}</span> <bdi>${text}</bdi></span>`,
  )}</p>${run.summary && html`<p class="summary">${run.summary}</p>`}</header>`;
}

function titleOf(run: RunRecord): string {
  return run.title || run.task_id || "Browser session";
}

function classesOf({ actor, isAction, verdict }: Row): string[] {
  return [actor, isAction ? "action" : "", verdict === "partial" ? "unknown" : (verdict ?? "")].filter(Boolean);
}

/** The counts at the top are radio buttons. The stylesheet shows only the rows of the one that is chosen. */
function filters(rows: Row[]): Html {
  const choices = Object.entries({ all: "Everything", ...FILTERS }).map(([name, title]) => {
    const count = rows.filter((row) => name === "all" || classesOf(row).includes(name)).length;
    const state = name === "all" ? html` checked` : count === 0 && html` disabled`;
    return html`<label class="${name}"><input type="radio" name="show" id="show-${name}"${state}><b>${count}</b> ${title}</label>`;
  });
  return html`<div class="filters" role="radiogroup" aria-label="Show">${choices}</div>`;
}

function visitHeading({ tab, page }: Visit, tabs: string[]): Content {
  if (!page) return undefined;
  const title = page.title || page.url || "A page that is not recorded";
  const number = tabs.length > 1 && tab && `Tab ${tabs.indexOf(tab) + 1}`;
  const address = page.url !== title && page.url;
  return html`<h2><bdi>${title}</bdi> <span class="aside">${number}${number && address && " · "}<bdi>${address}</bdi></span></h2>`;
}

function timeline(visits: Visit[], began: string, images: InlineImages, timeZone: string | undefined): Content {
  if (visits.length === 0) return html`<p class="aside">Nothing was recorded in this run.</p>`;
  const dayOf = formatter({ dateStyle: "full", timeZone });
  const timeOf = formatter({ timeStyle: "medium", timeZone });
  const tabs = [...new Set(visits.flatMap(({ tab, page }) => (page && tab) || []))];
  let lastDay = dayOf(began);
  const item = (row: Row): Html => {
    const { at, actor, headline, verdict, body, ledTo, duration_ms, artifacts = [] } = row;
    const newDay = dayOf(at) !== lastDay && html`<li class="day">${dayOf(at)}</li>`;
    lastDay = dayOf(at);
    const mark = verdict && html` <span class="verdict">${VERDICTS[verdict]}</span>`;
    const took = duration_ms ? html`<span class="aside took">${duration(duration_ms)}</span>` : undefined;
    const arrival = ledTo && html`<p class="aside">Led to <bdi class="given">${ledTo}</bdi></p>`;
    return html`${newDay}
<li class="entry ${classesOf(row).join(" ")}"><time datetime="${at}">${timeOf(at)}</time>
<span class="actor">${ACTORS[actor]}</span><div class="what"><p class="headline"><span>${headline}${mark}</span>${took}</p>
${body}${arrival}${artifacts.map((name) => images.show(name))}</div></li>`;
  };
  return visits.map((visit) => html`<section>${visitHeading(visit, tabs)}<ol>${visit.rows.map(item)}</ol></section>`);
}

/** A run as one HTML page that needs no network and runs no script. */
export function renderReport(history: RunHistory, { timeZone, maxImageBytes }: ReportOptions = {}): string {
  const { run, artifacts, problems } = history;
  const visits = visitsOf(history.events);
  // A session's run is made when its first step or call has ended.
  const [began = run.created_at] = [run.created_at, visits[0]?.rows[0]?.at].sort();
  const images = new InlineImages(history.readArtifact, maxImageBytes);
  const sections = timeline(visits, began, images, timeZone);
  const others = artifacts.filter((name) => !images.has(name)).map((name) => images.show(name));
  return html`<!doctype html>
<html lang="en"><head><meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${POLICY}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>${titleOf(run)} · Pillion report</title><style>${new Html(STYLES)}</style></head>
<body>${header(history, began, timeZone)}
${problems.map(({ message }) => html`<p class="problem"><strong>This record has a gap.</strong> ${message}</p>`)}
<main>${filters(visits.flatMap(({ rows }) => rows))}${sections}${
    others.length > 0 && html`<section><h2>Other files</h2>${others}</section>`
  }</main>
<footer class="aside"><p>Text in quotation marks came from the page. What you typed into a page is not recorded, nor is what
the agent entered in a sensitive field or never got to enter.</p><code>${run.run_id}</code></footer></body></html>
`.source;
}
