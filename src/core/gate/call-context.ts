import type { Deadline } from "../../primitives/deadline.ts";
import { advice, field, START } from "../../protocol/advice.ts";
import { invalid } from "../../protocol/errors.ts";
import type { TabInfo } from "../../protocol/relay.ts";
import type { Progress } from "../../protocol/wire.ts";
import type { FlowApproval } from "../control/approvals.ts";
import type { Runtime } from "../runtime.ts";
import type { Session } from "../sessions/session.ts";
import type { Sessions } from "../sessions/sessions.ts";
import type { ManagedTab } from "../tabs/managed-tab.ts";
import type { Response } from "./response.ts";

export interface Client {
  id: string;
  /** What an MCP client calls itself. */
  name?: string | undefined;
  cwd: string;
  /** Set for the steps of a flow, which the person can approve as a whole. */
  flow?: FlowApproval;
  progress(progress: Progress): void;
}

/** The fields by which any call says which session and tab it means. */
export interface Address {
  session?: string | undefined;
  tab_id?: string | undefined;
  context_id?: string | undefined;
}

/** What every operation gets. Those with a wider scope get one of the types that extend it. */
export interface CallContext {
  readonly runtime: Runtime;
  readonly sessions: Sessions;
  readonly client: Client;
  readonly deadline: Deadline;
  readonly response: Response;
}

export interface SessionContext extends CallContext {
  readonly session: Session;
}

/** A managed tab whose page the operation does not need, or attaches itself. */
export interface ManagedTabContext extends SessionContext {
  readonly tab: ManagedTab;
}

/** One of the person's own tabs, which can only be read. */
export interface UnmanagedTabContext extends SessionContext {
  readonly unmanaged: TabInfo;
}

/** Makes the call part of a session's work: Stop ends it, and the session's record lists it. */
export function joinSession(call: CallContext, session: Session): SessionContext {
  const { runtime, sessions, client, deadline, response } = call;
  session.beginWork(deadline);
  response.session = session;
  return { runtime, sessions, client, deadline, response, session };
}

/** The named session, or else the one that issued the context, or else the client's only one. */
export function resolveSession(call: CallContext, { session: id, context_id: context }: Address): SessionContext {
  const { sessions, client } = call;
  if (id !== undefined) return joinSession(call, sessions.get(id, client.id));
  const byContext = sessions
    .visibleTo(client.id)
    .find(
      ({ tabs }) => context !== undefined && [...tabs.values()].some(({ control }) => control.contexts.knows(context)),
    );
  const own = sessions.all.filter(({ starter }) => starter === client.id);
  const session = byContext ?? own.find((only) => own.length === 1 && !sessions.mustBeNamed(only));
  if (session) return joinSession(call, session);
  if (own.length === 0) {
    throw invalid("session", "You have no session, and this call names none.").with({
      recovery: advice`Start one with ${START}.`,
    });
  }
  if (own.length === 1) {
    throw invalid("session", "Several conversations may share this connection: say which session in `session`.").with({
      recovery: advice`Pass the ${field("session")} that your own ${START} returned.`,
    });
  }
  throw invalid("session", "You have several sessions: say which in `session`.").with({
    sessions: own.map((each) => each.id),
    recovery: advice`Name one of them in ${field("session")}, and stop those that you no longer need.`,
  });
}
