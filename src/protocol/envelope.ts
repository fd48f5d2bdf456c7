import type { Wording } from "./advice.ts";
import type { ErrorBody, PillionError } from "./errors.ts";

const ENVELOPE_SCHEMA = "pillion.tool-outcome.v1";

export type Mode = "extension" | "launch" | "cdp";
export type OwnershipOrigin = "agent_created" | "user_adopted" | "user_unmanaged";

export interface Management {
  managed: boolean;
  ownership_origin: OwnershipOrigin;
  policy_status: "applied" | "missing" | "none";
  suspended: boolean;
}

export const UNMANAGED: Management = {
  managed: false,
  ownership_origin: "user_unmanaged",
  policy_status: "none",
  suspended: false,
};

export interface PageInfo {
  tab_id: string;
  title: string;
  url: string;
  source?: Mode;
  /** How the tab was chosen: the session's pin, or the call's `tab_id`. */
  resolution?: "pinned" | "explicit";
  management?: Management;
}

export interface Artifact {
  kind: "image" | "file";
  mime_type: string;
  path?: string;
  /** Base64. Over MCP it travels as an image block instead. */
  data?: string;
}

interface Common {
  schema: typeof ENVELOPE_SCHEMA;
  page: PageInfo | null;
  meta?: { tool: string; request_id: string; duration_ms: number };
  warnings?: string[];
  artifacts?: Artifact[];
}

export type Success<Data> = Common & { ok: true; status: "completed"; data: Data };
export type Failure = Common & { ok: false; status: "failed"; error: ErrorBody; data?: unknown };
export type Envelope<Data = unknown> = Success<Data> | Failure;

export function success<Data>(data: Data, page: PageInfo | null = null): Success<Data> {
  return { schema: ENVELOPE_SCHEMA, ok: true, status: "completed", page, data };
}

export function failure(error: PillionError, page: PageInfo | null = null, wording?: Wording): Failure {
  return { schema: ENVELOPE_SCHEMA, ok: false, status: "failed", page, error: error.toBody(wording) };
}

export function wantsFull(args: unknown): boolean {
  return Reflect.get(Object(args), "output_mode") === "full";
}

export function full(envelope: Envelope, meta: NonNullable<Common["meta"]>): Envelope {
  return { warnings: [], artifacts: [], ...envelope, meta };
}

/** The default output mode: what a model does not need is left out, and no content is shortened. */
export function compact(envelope: Envelope): Envelope {
  const { meta: _meta, warnings, artifacts, ...rest } = envelope;
  return {
    ...rest,
    page: envelope.page && compactPage(envelope.page),
    ...(warnings?.length ? { warnings } : {}),
    ...(artifacts?.length ? { artifacts } : {}),
  };
}

function compactPage({ tab_id, title, url, management }: PageInfo): PageInfo {
  const remarkable = management && (management.ownership_origin !== "agent_created" || management.suspended);
  return remarkable ? { tab_id, title, url, management } : { tab_id, title, url };
}
