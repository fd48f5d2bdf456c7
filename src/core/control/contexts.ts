import QuickLRU from "quick-lru";
import { PillionError } from "../../protocol/errors.ts";

export type Policy = "target" | "strict";
export type Revocation = "human_intervention" | "document_changed" | "unknown_outcome" | "spent" | "reconnected";

export interface ContextIds {
  context_id: string;
  observation_id: string;
}

const WHY: Record<Revocation, string> = {
  human_intervention: "The person has used the tab since this context was issued.",
  document_changed: "The page of this context has been replaced.",
  unknown_outcome: "An action in this context had an unknown outcome.",
  spent: "This context has been used; under strict each is good for one action.",
  reconnected: "This context is from before the connection to the browser was made anew.",
};

const MAX_REMEMBERED = 64;

/** Issues ids that no earlier daemon has issued, so that a stale one can never be taken for a live one. */
export class IdSource {
  readonly #daemonTag: string;
  #count = 0;

  constructor(daemonTag: string) {
    this.#daemonTag = daemonTag;
  }

  next(kind: string): string {
    return `${kind}${this.#daemonTag}${++this.#count}`;
  }

  isFromEarlierDaemon(kind: string, id: string): boolean {
    return (
      new RegExp(`^${kind}[a-z]{${this.#daemonTag.length}}\\d+$`).test(id) && !id.startsWith(kind + this.#daemonTag)
    );
  }
}

/** The one live context of a tab, its observation, and why the earlier ones ended. */
export class Contexts {
  readonly #ids: IdSource;
  readonly #revoked = new QuickLRU<string, Revocation>({ maxSize: MAX_REMEMBERED });
  #live: string | undefined;
  #observation: string | undefined;
  #generation = 0;

  constructor(ids: IdSource) {
    this.#ids = ids;
  }

  /** Differs after anything that revokes. A sync compares it before and after it looks. */
  get generation(): number {
    return this.#generation;
  }

  knows(id: string): boolean {
    return id === this.#live || this.#revoked.has(id);
  }

  issue(policy: Policy): ContextIds {
    if (policy === "strict") this.#end("spent");
    this.#live ??= this.#ids.next("c");
    this.#observation = this.#ids.next("o");
    return { context_id: this.#live, observation_id: this.#observation };
  }

  revoke(reason: Revocation): void {
    this.#generation++;
    this.#end(reason);
  }

  #end(reason: Revocation): void {
    if (this.#live) this.#revoked.set(this.#live, reason);
    this.#live = this.#observation = undefined;
  }

  /** Why an action may not use this context, unless it is the live one. */
  refusal(id: string | undefined): PillionError | undefined {
    if (id === undefined)
      return new PillionError("CONTEXT_REQUIRED", "An action needs a context_id.", { reason: "missing" });
    if (id === this.#live) return undefined;
    const reason = this.#revoked.get(id) ?? (this.#ids.isFromEarlierDaemon("c", id) ? "reconnected" : undefined);
    if (reason) return new PillionError("CONTEXT_REVOKED", WHY[reason], { reason });
    return new PillionError("CONTEXT_REQUIRED", "This is not a context of this tab.", { reason: "unknown" });
  }

  requireObservation(id: string | undefined): void {
    if (id !== undefined && id === this.#observation) return;
    throw id === undefined
      ? new PillionError("OBSERVATION_REQUIRED", "An action without a target needs the sync's observation_id.", {
          reason: "missing",
        })
      : new PillionError("OBSERVATION_REQUIRED", "This observation has been used, or is not the latest sync's.", {
          reason: "spent",
        });
  }

  spendObservation(): void {
    this.#observation = undefined;
  }
}
