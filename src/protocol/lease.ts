import type { Protocol } from "devtools-protocol";
import { PillionError } from "./errors.ts";
import type { Claim, LeaseState } from "./relay.ts";

/** What the extension or a direct link records about a managed tab. It is plain data, so that the extension can store it. */
export interface Lease extends LeaseState {
  origin: string;
  permitUntil: number;
}

export function newLease({ owner, lease }: Claim, url: string): Lease {
  return { owner, lease, generation: 0, outOfBand: false, origin: originOf(url), permitUntil: 0 };
}

export function leaseStateOf({ owner, lease, generation, outOfBand }: Lease): LeaseState {
  return { owner, lease, generation, outOfBand };
}

export function documentChanged(): PillionError {
  return new PillionError("ADOPTION_TOKEN_INVALID", "The tab shows another document than when it was inspected.", {
    reason: "document_changed",
  });
}

/** Addresses that have no origin, such as `about:blank` and files, all give "null". */
export function originOf(url: string): string {
  return URL.canParse(url) ? new URL(url).origin : "null";
}

/** Counts a tab's documents from its CDP events, and uses up permits. */
export class NavigationTracker {
  /** When each frame's navigation began. A permit covers one that began in time, however slow its redirects are. */
  readonly #started = new Map<string, number>();

  /** Returns whether the event brought a new main document. */
  observe(lease: Lease, method: string, params: unknown, now: number = Date.now()): boolean {
    if (method === "Page.frameStartedLoading")
      this.start((params as Protocol.Page.FrameStartedLoadingEvent).frameId, now);
    if (method === "Page.frameStoppedLoading")
      this.#started.delete((params as Protocol.Page.FrameStoppedLoadingEvent).frameId);
    if (method !== "Page.frameNavigated") return false;
    const { frame } = params as Protocol.Page.FrameNavigatedEvent;
    if (frame.parentId) return false;
    this.commit(lease, frame.id, frame.unreachableUrl ?? frame.url, now);
    return true;
  }

  /** The frame whose navigation began last. It stands for the main one where the debugger cannot say which that is. */
  get latestFrameId(): string {
    return [...this.#started.keys()].at(-1) ?? "";
  }

  start(frameId: string, now: number = Date.now()): void {
    this.#started.set(frameId, now);
  }

  commit(lease: Lease, frameId: string, url: string, now: number = Date.now()): void {
    const origin = originOf(url);
    if ((this.#started.get(frameId) ?? now) > lease.permitUntil && origin !== lease.origin) lease.outOfBand = true;
    this.#started.clear();
    lease.permitUntil = 0;
    lease.origin = origin;
    lease.generation++;
  }
}
