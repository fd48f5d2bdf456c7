import { type Advice, advice, REQUEST_HELP, WAIT_USER } from "./advice.ts";
import type { PauseState } from "./bridge.ts";
import { PillionError } from "./errors.ts";

/** Site modes, and the cards on which the person approves an action. */

/** From the loosest to the strictest. */
export const SITE_MODES = ["open", "ask", "read_only"] as const;
export type SiteMode = (typeof SITE_MODES)[number];

export function isStricter(one: SiteMode, other: SiteMode): boolean {
  return SITE_MODES.indexOf(one) > SITE_MODES.indexOf(other);
}

export function strictest(modes: SiteMode[]): SiteMode {
  return modes.reduce((found, mode) => (isStricter(mode, found) ? mode : found), "open");
}

/** The modes that the person has set in the popup, by host. `ALL_SITES` stands for every site that is not listed. */
export type PersonModes = Record<string, SiteMode>;
export const ALL_SITES = "*";

/** The operator's part of the modes. */
export interface ModeLists {
  read_only_sites: string[];
  ask_sites: string[];
}
export type ModeSettings = [operators: ModeLists, ...persons: PersonModes[]];

/** What a card shows in place of a secret. */
export const HIDDEN_VALUE = "••••••";

export interface FieldValue {
  name: string;
  value: string;
  /** The yes is bound to this value too, but no card shows it. */
  secret?: boolean | undefined;
}

/** What the page says about an action, besides the name of its control. */
export interface PageFacts {
  heading: string;
  record: string;
  values: FieldValue[];
  /** Each amount with its line, such as "Total $20". */
  amounts: string[];
}

/** What an armed gesture can do. `link` follows a plain link, and `edit` changes a field. */
export type Reach = "none" | "link" | "edit" | "commit";

/** The kernel's account of a gesture that may need approval. Where it has `facts`, the guard holds the gesture to them. */
export interface Proposal {
  reach: Reach;
  /** The name of the control that gets the input. */
  name: string;
  record: string;
  /** Where a link leads. */
  address?: string | undefined;
  facts?: PageFacts | undefined;
  /** With `facts`, the refs of the changed fields that are still on the page, and of those in the control's form or record. */
  edits?: { onPage: number[]; own: number[] } | undefined;
}

/** For which gestures the kernel reads the facts. */
export type Review = "commits" | "all";

export interface ApprovalsApi {
  /** Has the page's writes wait in the page, until this is turned off or the person steps in. */
  pauseWrites(state: PauseState): void;
  /** The person has approved a script, so the windows that the page opens next are covered too. */
  approveNewWindows(): void;
  /** The amounts that bear on a child frame, or without one on the whole document. */
  amountsAround(frameId: string | null): string[];
}

/** What the card of a flow says about the whole run. */
export interface FlowSummary {
  name: string;
  rows: number;
  steps: string[];
  /** The values of the first rows. */
  firstRows: string[];
}

/** What the person is asked. Any text in it may have come from a page or an agent. */
export interface Question extends Partial<PageFacts> {
  /** Such as: Click “Buy”. */
  action: string;
  /** A script, or the requests that are held. */
  code?: string | undefined;
  /** Pillion's own words on why it asks. */
  note?: string | undefined;
}

export interface ApprovalCard extends Question {
  id: string;
  agent: string;
  tabId: string;
  site: string;
  url: string;
  /** What the answer `control` allows, if it is on offer. */
  control?: string | undefined;
  flow?: FlowSummary | undefined;
  /** The person allowed this control a moment ago, with other facts. */
  hasChanged: boolean;
  /** The agent has given the tab back, so there is no session to allow anything for. */
  isForLeftTab: boolean;
}

export const ANSWERS = ["decline", "once", "control", "site", "flow"] as const;
export type Answer = (typeof ANSWERS)[number];

/** Something that the person has allowed for the rest of a session. */
export interface GrantSummary {
  id: string;
  agent: string;
  site: string;
  /** Undefined if the whole site is allowed. */
  control?: string | undefined;
}

export interface ApprovalsState {
  cards: ApprovalCard[];
  grants: GrantSummary[];
}

/** What the person does about approvals in the extension. */
export type ApprovalEvent =
  | { event: "answer"; card: string; answer: Answer }
  | { event: "revoke"; grant: string }
  | { event: "modes"; modes: PersonModes };

export function siteReadOnly(site: string): PillionError {
  return new PillionError("FORBIDDEN", "This site is read-only for agents.", {
    reason: "site_read_only",
    site,
    recovery: "You may read, scroll and go to addresses here. Report what is left to do, and look for no way round.",
  });
}

export function personDeclined(): PillionError {
  return new PillionError("FORBIDDEN", "The person has declined this.", {
    reason: "person_declined",
    phase: "control",
    recovery: "Do not try it again, or in another way: report what was declined.",
  });
}

export function approvalPending(): PillionError {
  return new PillionError(
    "USER_ACTIVE",
    "The person has been asked in Pillion's toolbar popup, and has not answered.",
    {
      reason: "approval_pending",
      retryable: true,
      recovery: advice`Tell the person, call ${WAIT_USER}, and then send this action again unchanged.`,
    },
  );
}

export function approvalUnavailable(site: string): PillionError {
  return new PillionError("FORBIDDEN", "This needs the person's approval, and only the extension can ask for one.", {
    reason: "approval_unavailable",
    site,
    recovery: advice`Have the person do this step with ${REQUEST_HELP}, or work in their browser after \`pillion setup\`.`,
  });
}

/** For a way to a site that shows no card. */
export function approvalRequired(site: string, recovery: Advice): PillionError {
  return new PillionError(
    "FORBIDDEN",
    "This may write to a site that needs the person's approval, and they have not been asked.",
    {
      reason: "approval_required",
      site,
      recovery,
    },
  );
}

/** For a step after which the page could save, unseen, the entries that nobody has approved. */
export function wouldEndWatch(subject: string): PillionError {
  return new PillionError("FORBIDDEN", `${subject} would let the page save entries that the person has not approved.`, {
    reason: "approval_required",
    recovery: "Do this in another tab, or finish the form first. A file can still be downloaded.",
  });
}
