import {
  ADOPT_EXISTING,
  type Advice,
  advice,
  EXTRACT,
  field,
  INSPECT_ADOPTION,
  SYNC,
  TOOL_WORDING,
  tool,
  WAIT_USER,
  type Wording,
  wordAdvice,
} from "./advice.ts";

export type Phase = "request" | "control" | "observation" | "target" | "precondition" | "execution";

/** What the page received: nothing that acts, something of unknown result, or an effect not as asked. */
export type EffectState = "none" | "unknown" | "committed";

interface CodeRule {
  phase: Phase;
  /** The CLI's exit code. */
  exit: 1 | 2 | 3 | 4 | 5;
  recovery: Advice;
  /** Whether the same call can succeed unchanged. */
  retryable?: true;
}

export const ERROR_CODES = {
  INVALID_ARGUMENT: { phase: "request", exit: 2, recovery: "Correct the named field and call again." },
  LIMIT_EXCEEDED: { phase: "request", exit: 2, recovery: "Stay within the named limit and call again." },
  NOT_FOUND: { phase: "request", exit: 1, recovery: "List what exists and use an id from that list." },
  BROWSER_UNAVAILABLE: {
    phase: "request",
    exit: 3,
    recovery: "Run `pillion doctor` to find the broken link.",
    retryable: true,
  },
  VERSION_MISMATCH: {
    phase: "request",
    exit: 3,
    recovery: "Run `pillion doctor` to see which part to upgrade or reload.",
  },
  FORBIDDEN: {
    phase: "request",
    exit: 4,
    recovery: "The operator forbids this: report it and do not look for a way round.",
  },
  TAB_NOT_MANAGED: {
    phase: "control",
    exit: 4,
    recovery: advice`This is the person's tab: read it, or adopt it with ${INSPECT_ADOPTION} and ${ADOPT_EXISTING}.`,
  },
  TAB_OWNED_ELSEWHERE: {
    phase: "control",
    exit: 4,
    recovery: "Another session owns this tab: create a tab of your own.",
  },
  TAB_LOST: {
    phase: "control",
    exit: 1,
    recovery: advice`List the tabs, then call ${SYNC} with a ${field("tab_id")}, or create a tab.`,
  },
  ADOPTION_TOKEN_INVALID: {
    phase: "control",
    exit: 4,
    recovery: "Inspect the tab again for a new token and use it at once.",
  },
  ADOPTED_TAB_SUSPENDED: {
    phase: "control",
    exit: 4,
    recovery: advice`If the task still needs this tab, adopt it again with ${INSPECT_ADOPTION} and ${ADOPT_EXISTING}.`,
  },
  USER_ACTIVE: {
    phase: "control",
    exit: 4,
    recovery: advice`Call ${WAIT_USER}, then ${SYNC}, and decide again from the page as it is.`,
  },
  USER_ABORTED: {
    phase: "control",
    exit: 4,
    recovery: "The person stopped you: end the task and report what was done.",
  },
  CONTEXT_REQUIRED: { phase: "control", exit: 4, recovery: advice`Call ${SYNC} and pass its ${field("context_id")}.` },
  CONTEXT_REVOKED: {
    phase: "control",
    exit: 4,
    recovery: advice`Call ${SYNC} and decide again from the page as it is.`,
  },
  OBSERVATION_REQUIRED: {
    phase: "observation",
    exit: 4,
    recovery: advice`Call ${SYNC} and pass its ${field("observation_id")}, which is good for one action; a key pressed on a target needs none.`,
  },
  OBSERVATION_CHANGED: {
    phase: "observation",
    exit: 4,
    recovery: advice`Call ${SYNC} and decide again in the light of what changed.`,
  },
  TARGET_MISSING: {
    phase: "target",
    exit: 4,
    recovery: advice`Read the page again with ${EXTRACT} and choose a ref from it.`,
  },
  TARGET_AMBIGUOUS: { phase: "target", exit: 4, recovery: "Use a ref, or a selector that matches exactly one node." },
  TARGET_CHANGED: {
    phase: "target",
    exit: 4,
    recovery: advice`Read the page again with ${EXTRACT} and decide whether you still want this.`,
  },
  TARGET_NOT_READY: {
    phase: "target",
    exit: 4,
    recovery: "Deal with what keeps the target from being used, then try again.",
    retryable: true,
  },
  PRECONDITION_FAILED: {
    phase: "precondition",
    exit: 4,
    recovery: "The fact is not as you expected: read the page and decide again.",
  },
  DIALOG_OPEN: {
    phase: "control",
    exit: 4,
    recovery: advice`Answer the dialog with ${tool("browser_interact", "dialog")}.`,
  },
  PAGE_PAUSED: { phase: "control", exit: 4, recovery: advice`Resume the page with ${tool("js_debugger", "resume")}.` },
  ACTION_FAILED: {
    phase: "execution",
    exit: 1,
    recovery: "Read the page to see its state before you try another way.",
  },
  TIMEOUT: {
    phase: "execution",
    exit: 5,
    recovery: advice`Look at the page, then try again or raise ${field("timeout_ms")}.`,
    retryable: true,
  },
  CANCELLED: { phase: "execution", exit: 1, recovery: "Call again if you still want this.", retryable: true },
  INTERNAL: {
    phase: "execution",
    exit: 1,
    recovery: advice`Call ${SYNC} and look at the page; if this repeats, report it with daemon.log from Pillion's home.`,
  },
} as const satisfies Record<string, CodeRule>;

export type ErrorCode = keyof typeof ERROR_CODES;

const UNKNOWN_RECOVERY = "This may have taken effect: sync and look for an existing submission before you try again.";

/** What a failure says beyond its code; anything left out comes from the code's rule. */
export interface ErrorFacts {
  reason?: string;
  phase?: Phase;
  effect_state?: EffectState;
  recovery?: Advice;
  retryable?: boolean;
  [fact: string]: unknown;
}

export interface ErrorDetails {
  reason: string;
  phase: Phase;
  effect_state: EffectState;
  recovery: string;
  [fact: string]: unknown;
}

export interface ErrorBody {
  code: ErrorCode;
  message: string;
  retryable: boolean;
  details: ErrorDetails;
}

/** A failure as it crosses from the page or the extension to the daemon. */
export interface SerializedError {
  code: ErrorCode;
  message: string;
  facts: ErrorFacts;
}

const FILE_SYSTEM_FACTS: ErrorFacts = {
  reason: "file_system",
  recovery: "Check that the named path can be read and written by its owner.",
};

/** Every expected failure. The message is Pillion's own words; what a page said goes in the facts. */
export class PillionError extends Error {
  readonly code: ErrorCode;
  readonly facts: ErrorFacts;

  constructor(code: ErrorCode, message: string, facts: ErrorFacts = {}) {
    super(message);
    this.code = code;
    this.facts = facts;
  }

  static from(thrown: unknown): PillionError {
    if (thrown instanceof PillionError) return thrown;
    if (isDiskFull(thrown)) return diskFull(Reflect.get(Object(thrown), "path") ?? "a file");
    const isAboutFile = thrown instanceof Error && "syscall" in thrown && "path" in thrown;
    return new PillionError("INTERNAL", messageOf(thrown), isAboutFile ? FILE_SYSTEM_FACTS : {});
  }

  static deserialize({ code, message, facts }: SerializedError): PillionError {
    return new PillionError(code, message, facts);
  }

  get effect(): EffectState {
    return this.facts.effect_state ?? "none";
  }

  with(more: ErrorFacts): PillionError {
    return new PillionError(this.code, this.message, { ...this.facts, ...more });
  }

  serialize(): SerializedError {
    return { code: this.code, message: this.message, facts: this.facts };
  }

  toBody(wording: Wording = TOOL_WORDING): ErrorBody {
    const rule: CodeRule = ERROR_CODES[this.code];
    const { retryable = rule.retryable ?? false, reason, phase, recovery, ...facts } = this.facts;
    const lookFirst = this.effect === "unknown" && this.code !== "USER_ABORTED";
    return {
      code: this.code,
      message: this.message,
      retryable: retryable && this.effect === "none",
      details: {
        reason: reason ?? this.code.toLowerCase(),
        phase: phase ?? rule.phase,
        ...facts,
        effect_state: this.effect,
        recovery: wordAdvice(lookFirst ? UNKNOWN_RECOVERY : (recovery ?? rule.recovery), wording),
      },
    };
  }
}

export function messageOf(thrown: unknown): string {
  return thrown instanceof Error ? thrown.message : String(thrown);
}

export function hasCode(thrown: unknown, ...codes: string[]): boolean {
  return thrown instanceof Error && "code" in thrown && codes.includes(String(thrown.code));
}

export function isDiskFull(thrown: unknown): boolean {
  return hasCode(thrown, "ENOSPC", "EDQUOT", "EFBIG");
}

export function diskFull(path: string): PillionError {
  return new PillionError("LIMIT_EXCEEDED", `The disk is full: ${path} was not written.`, {
    reason: "disk_full",
    recovery: "Free some space, for example with `pillion runtime prune`, and call again.",
  });
}

/** An `INVALID_ARGUMENT` whose reason is the field at fault. */
export function invalid(field: string, message: string): PillionError {
  return new PillionError("INVALID_ARGUMENT", message, { reason: field });
}
