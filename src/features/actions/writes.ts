import type { Page } from "../../browser/page/page.ts";
import { isFromScript, isWrite, type Requests, type TrackedRequest } from "../../browser/page/requests.ts";
import { isSameSite } from "../../core/tabs/write-rules.ts";
import { PillionError } from "../../protocol/errors.ts";

/** What became of a write. Batches, flows and exports all judge requests by these. */

/** A stream that has begun counts as answered. */
export function isUnanswered({ status, endedAt }: TrackedRequest): boolean {
  return status === undefined && endedAt === undefined;
}

/** A request that the page or an ad blocker has called off has not failed. */
export function isCutOff({ error = "" }: TrackedRequest): boolean {
  return /^net::ERR_(?!ABORTED|BLOCKED)/.test(error);
}

/** The server answered with an error, or was never reached. */
export function isRejected(request: TrackedRequest): boolean {
  return request.status === undefined ? isCutOff(request) : request.status >= 400;
}

/** What becomes of a request to another site, such as an analytics service, says nothing of the work. */
export function goesToOwnSite(page: Page, { url }: TrackedRequest): boolean {
  return page.frames.documents.some(({ frame }) => isSameSite(frame.url, url));
}

/** The page or its server has turned down what was entered. */
export function turnedDown(message: string, facts: object = {}): PillionError {
  return new PillionError("ACTION_FAILED", message, { reason: "not_accepted", ...facts });
}

export function notAccepted(request: TrackedRequest): PillionError {
  return turnedDown("The server did not accept what was sent.", { rejected: describeRequest(request) });
}

/** The requests by which one step may be saving something. Make one just before the step, and dispose of it after. */
export class Writes {
  readonly #requests: Requests;
  readonly #submits: boolean;
  readonly #sent: TrackedRequest[] = [];

  /** `submits` says that earlier steps have entered values, which this one may send. */
  constructor(requests: Requests, submits: boolean) {
    this.#requests = requests;
    this.#submits = submits;
    requests.on("started", this.#onStarted);
  }

  readonly #onStarted = (request: TrackedRequest): void => {
    if (isFromScript(request) || (request.type === "Document" && isWrite(request))) this.#sent.push(request);
  };

  dispose(): void {
    this.#requests.off("started", this.#onStarted);
  }

  get all(): TrackedRequest[] {
    const own = this.#sent.filter((request) => !this.#requests.polls.includes(request));
    const writes = own.filter(isWrite);
    if (writes.length > 0 || !this.#submits) return writes;
    // Some pages save by GET. What they ask for once that is answered is only a read.
    const firstAnswer = Math.min(...own.map(({ endedAt }) => endedAt ?? Number.POSITIVE_INFINITY));
    return own.filter(({ startedAt }) => startedAt < firstAnswer);
  }

  get unanswered(): TrackedRequest[] {
    return this.all.filter(isUnanswered);
  }

  get rejected(): TrackedRequest[] {
    return this.all.filter(isRejected);
  }

  /** The request that sent the entered values, if the site took none. A page may try again, as after a new token. */
  failedSubmission(page: Page): TrackedRequest | undefined {
    const own = this.#submits ? this.all.filter((request) => goesToOwnSite(page, request)) : [];
    return own.every(isRejected) ? own[0] : undefined;
  }
}

/** Without its query, which may hold a token. */
export function describeRequest({ method, url, status, error }: TrackedRequest): string {
  return [method, new URL(url).pathname, status ?? error].filter(Boolean).join(" ");
}
