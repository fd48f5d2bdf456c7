import { isFromScript, type Requests, type TrackedRequest } from "../../browser/page/requests.ts";

const READS = /^(?:GET|HEAD|OPTIONS)$/;

/** A request that the page or an ad blocker has called off has not failed. */
const CONNECTION_FAILED = /^net::ERR_(?!ABORTED|BLOCKED)/;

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
    if (isFromScript(request) || (request.type === "Document" && !READS.test(request.method))) this.#sent.push(request);
  };

  dispose(): void {
    this.#requests.off("started", this.#onStarted);
  }

  get all(): TrackedRequest[] {
    const own = this.#sent.filter((request) => !this.#requests.polls.includes(request));
    const writes = own.filter(({ method }) => !READS.test(method));
    if (writes.length > 0 || !this.#submits) return writes;
    // Some pages save by GET. What they ask for once that is answered is only a read.
    const firstAnswer = Math.min(...own.map(({ endedAt }) => endedAt ?? Number.POSITIVE_INFINITY));
    return own.filter(({ startedAt }) => startedAt < firstAnswer);
  }

  /** A stream that has begun counts as answered. */
  get unanswered(): TrackedRequest[] {
    return this.all.filter(({ status, endedAt }) => status === undefined && endedAt === undefined);
  }

  get rejected(): TrackedRequest[] {
    return this.all.filter(
      ({ status = 0, error = "" }) => status >= 400 || (status === 0 && CONNECTION_FAILED.test(error)),
    );
  }
}

/** Without its query, which may hold a token. */
export function describeRequest({ method, url, status, error }: TrackedRequest): string {
  return [method, new URL(url).pathname, status ?? error].filter(Boolean).join(" ");
}
