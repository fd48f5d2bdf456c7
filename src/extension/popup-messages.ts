import type { Answer, ApprovalCard, GrantSummary, PersonModes, SiteMode } from "../protocol/approvals.ts";
import type { PersonRequest } from "../protocol/person.ts";
import type { SessionSummary } from "../protocol/relay.ts";

/** Messages between the worker and the popup. */

export type LinkState = "connected" | "searching" | "refused" | "mismatched";

/** An agent's request for one of the person's tabs. */
export interface AdoptionCard {
  id: number;
  who: string;
  tabId: string;
  /** The tab's place in its window, counted from 1. */
  position: number;
  title: string;
  url: string;
}

export interface PopupState {
  link: LinkState;
  name: string;
  sessions: SessionSummary[];
  adoptions: AdoptionCard[];
  approvals: ApprovalCard[];
  grants: GrantSummary[];
  /** Undefined until they have been read. */
  modes?: PersonModes;
  /** What became of the last recording. */
  recorded: string;
}

export type PopupMessage =
  | { type: "session"; session: string; tabId: string | undefined; request: PersonRequest }
  | { type: "adoption"; id: number; allow: boolean }
  | { type: "answer"; id: string; answer: Answer }
  | { type: "revoke"; id: string }
  /** Without a mode, the site leaves the list. */
  | { type: "mode"; site: string; mode: SiteMode | undefined }
  | { type: "record"; name: string }
  | { type: "show"; tabId: string };
