import QuickLRU from "quick-lru";
import { PillionError } from "../../protocol/errors.ts";
import { DURATIONS } from "../../protocol/limits.ts";
import type { Clock } from "./turn.ts";

/** What a token is good for. */
export interface TokenScope {
  purpose: "adopt" | "close";
  browser: string;
  tabId: string;
  workspace: string | undefined;
  task: string | undefined;
}

type TokenProblem = "expired" | "used" | "scope_mismatch" | "document_changed";

const WHY: Record<TokenProblem, string> = {
  expired: "The token is more than a minute old.",
  used: "The token has been used.",
  scope_mismatch: "The token was not issued for this tab, purpose, workspace and task.",
  document_changed: "The tab shows another document than when it was inspected.",
};

const MAX_REMEMBERED = 1_000;

export function tokenInvalid(reason: TokenProblem): PillionError {
  return new PillionError("ADOPTION_TOKEN_INVALID", WHY[reason], { reason });
}

/** One-use tokens that make the agent look at a tab before it adopts or closes it. */
export class Tokens {
  readonly #now: Clock;
  readonly #random: () => string;
  readonly #issued = new QuickLRU<string, { scope: string; document: string; expires: number; used: boolean }>({
    maxSize: MAX_REMEMBERED,
  });

  constructor(now: Clock, random: () => string) {
    this.#now = now;
    this.#random = random;
  }

  issue(scope: TokenScope, document: string): string {
    const token = this.#random();
    this.#issued.set(token, { scope: scopeOf(scope), document, expires: this.#now() + DURATIONS.tokenMs, used: false });
    return token;
  }

  /** Uses a token up, and returns the document that it is bound to. */
  redeem(token: string, scope: TokenScope): string {
    const issued = this.#issued.get(token);
    if (issued?.scope !== scopeOf(scope)) throw tokenInvalid("scope_mismatch");
    if (issued.used) throw tokenInvalid("used");
    if (this.#now() > issued.expires) throw tokenInvalid("expired");
    issued.used = true;
    return issued.document;
  }

  /** A token that was redeemed for something that has not happened yet can be made good again, for the rest of its time. */
  setUsed(token: string, used: boolean): void {
    const issued = this.#issued.get(token);
    if (issued) issued.used = used;
  }
}

function scopeOf({ purpose, browser, tabId, workspace, task }: TokenScope): string {
  return JSON.stringify([purpose, browser, tabId, workspace, task]);
}
