import type { Page } from "../../browser/page/page.ts";
import type { TrackedRequest } from "../../browser/page/requests.ts";
import type { TabContext } from "../../core/gate/tab-context.ts";
import type { Deadline } from "../../primitives/deadline.ts";
import { clip } from "../../primitives/text.ts";
import { advice, tool } from "../../protocol/advice.ts";
import { PillionError } from "../../protocol/errors.ts";
import { DEFAULTS, DURATIONS } from "../../protocol/limits.ts";

export interface RequestLine {
  method: string;
  url: string;
  type: string;
  status?: number;
  error?: string;
  /** Left out while it is in flight. */
  duration_ms?: number;
}

export interface IdleRule {
  quietMs: number;
  maxInFlight: number;
  counts(request: TrackedRequest): boolean;
}

export interface NetworkObservation {
  idle: boolean;
  total: number;
  failed: number;
  in_flight: number;
  requests: RequestLine[];
  truncated?: string;
}

const URL_LENGTH = 500;
const MAX_LINES = 20;
const MAX_COUNTED = 10_000;

export function requestLine(request: TrackedRequest, scrub: (text: string) => string): RequestLine {
  const { method, url, type, status, error, startedAt, endedAt } = request;
  return {
    method,
    // A secret that has been cut in two is no longer known.
    url: clip(scrub(url), URL_LENGTH),
    type,
    ...(status !== undefined && { status }),
    ...(error && { error }),
    ...(endedAt !== undefined && { duration_ms: Math.round(endedAt - startedAt) }),
  };
}

function hasFailed({ status = 0, error }: Pick<RequestLine, "status" | "error">): boolean {
  return status >= 400 || (error !== undefined && error !== "abandoned");
}

export function requireNetwork({ tracksNetwork }: Page, field: string): void {
  if (tracksNetwork) return;
  throw new PillionError("INVALID_ARGUMENT", "This tab's network policy is off, so its requests are not seen.", {
    reason: field,
    recovery: advice`Turn it on with ${tool("browser_tab_lifecycle", "set_policy")}.`,
  });
}

/** True once few enough requests have been in flight for long enough; false after `ms`, or if the page is blocked. */
export async function waitForIdle(
  page: Page,
  { quietMs, maxInFlight, counts }: IdleRule,
  deadline: Deadline,
  ms: number = Number.POSITIVE_INFINITY,
): Promise<boolean> {
  const { requests, notifier } = page;
  const endsAt = performance.now() + ms;
  const isBusy = (): boolean => requests.inFlight.filter(counts).length > maxInFlight;
  // A request may begin and end between two looks.
  let disturbed = false;
  const notice = (): void => {
    disturbed ||= isBusy();
  };
  requests.on("started", notice);
  try {
    while (await notifier.waitFor(() => page.blocker || !isBusy(), deadline, endsAt - performance.now())) {
      if (page.blocker) return false;
      const left = endsAt - performance.now();
      disturbed = isBusy();
      if (!(await notifier.waitFor(() => page.blocker || disturbed, deadline, Math.min(quietMs, left))))
        return left >= quietMs;
    }
    return false;
  } finally {
    requests.off("started", notice);
  }
}

/** If it is `wanted`, adds to the data of `work` a summary of the requests that began meanwhile. */
export async function observeNetwork<Data extends object>(
  { page, deadline, runtime }: TabContext,
  wanted: boolean | undefined,
  work: () => Promise<Data>,
): Promise<Data & { network_observation?: NetworkObservation }> {
  if (!wanted) return work();
  requireNetwork(page, "network_observation");
  const seen = new Set<TrackedRequest>();
  const note = (request: TrackedRequest): unknown => seen.size < MAX_COUNTED && seen.add(request);
  page.requests.on("started", note);
  try {
    const data = await work();
    const rule: IdleRule = { quietMs: DEFAULTS.quietMs, maxInFlight: 0, counts: (request) => seen.has(request) };
    const ms = Math.min(DURATIONS.observeNetworkMs, deadline.waitBudgetMs);
    const idle = await waitForIdle(page, rule, deadline, ms).catch(() => false);
    const all = [...seen];
    const isNotable = (request: TrackedRequest): boolean =>
      hasFailed(request) || request.endedAt === undefined || /^(?:Document|XHR|Fetch)$/.test(request.type);
    const chosen = [...all.filter(isNotable), ...all.filter((request) => !isNotable(request))].slice(0, MAX_LINES);
    const network_observation: NetworkObservation = {
      idle,
      total: all.length,
      failed: all.filter(hasFailed).length,
      in_flight: all.filter(({ endedAt }) => endedAt === undefined).length,
      requests: chosen
        .sort((a, b) => a.serial - b.serial)
        .map((it) => requestLine(it, (url) => runtime.scrubber.text(url))),
      ...(all.length > MAX_LINES && { truncated: "browser_logs has the rest." }),
    };
    return { ...data, network_observation };
  } finally {
    page.requests.off("started", note);
  }
}
