import type { Deadline } from "../../primitives/deadline.ts";
import type { Artifact, PageInfo } from "../../protocol/envelope.ts";
import { PillionError } from "../../protocol/errors.ts";
import type { NodeLabel } from "../../protocol/kernel.ts";
import type { TabInfo } from "../../protocol/relay.ts";
import type { Progress } from "../../protocol/wire.ts";
import type { Runtime } from "../runtime.ts";
import { findTab, notManaged, takeOver } from "../sessions/find-tab.ts";
import type { Session } from "../sessions/session.ts";
import type { Sessions } from "../sessions/sessions.ts";
import type { ManagedTab } from "../tabs/managed-tab.ts";

export interface Client {
  id: string;
  cwd: string;
  progress(progress: Progress): void;
}

/** The fields by which any call says what it is about. */
export interface Address {
  session?: string | undefined;
  tab_id?: string | undefined;
  context_id?: string | undefined;
}

/** One call of one tool: whom it is about, how long it may take, and what its envelope says beside the data. */
export class Call {
  readonly sessions: Sessions;
  readonly client: Client;
  readonly deadline: Deadline;
  readonly warnings: string[] = [];
  readonly artifacts: Artifact[] = [];
  /** Whether the caller asked for `output_mode: "full"`. */
  readonly full: boolean;
  /** What a failure still has to tell, such as the steps that ran. */
  partial: unknown;
  /** Set by js-reverse where the operator has allowed it; the reply is then not scrubbed. */
  revealsCredentials = false;
  /** The node acted on, for the session's record. */
  acted: NodeLabel | undefined;
  /** Names of artifacts in the session's run, for its record. */
  readonly stored: string[] = [];
  readonly #address: Address;
  #session: Session | undefined;
  #page: (() => PageInfo) | undefined;

  constructor(sessions: Sessions, client: Client, deadline: Deadline, address: Address, full: boolean) {
    this.sessions = sessions;
    this.client = client;
    this.deadline = deadline;
    this.#address = address;
    this.full = full;
  }

  get runtime(): Runtime {
    return this.sessions.runtime;
  }

  /** The session, if the call has got as far as finding it. */
  get boundSession(): Session | undefined {
    return this.#session;
  }

  get session(): Session {
    return (
      this.#session ??
      this.bind(this.#address.session === undefined ? this.#impliedSession() : this.sessions.get(this.#address.session))
    );
  }

  get page(): PageInfo | null {
    const page = this.#page?.();
    if (!page) return null;
    const hidden = page.url !== "" && !this.runtime.config.lastValid().sites.allows(page.url);
    return {
      ...page,
      ...(hidden && { title: "", url: "" }),
      resolution: this.#address.tab_id === undefined ? "pinned" : "explicit",
    };
  }

  bind(session: Session): Session {
    this.#session = session;
    session.work.add(this.deadline);
    return session;
  }

  /** Makes the envelope's `page` this tab. */
  about(tab: ManagedTab): ManagedTab {
    this.#page = () => tab.info;
    return tab;
  }

  aboutUnmanaged({ id, title, url }: TabInfo): void {
    const management = {
      managed: false,
      ownership_origin: "user_unmanaged",
      policy_status: "none",
      suspended: false,
    } as const;
    this.#page = () => ({ tab_id: id, title, url, source: this.session.mode, management });
  }

  /** The managed tab that the call names, or else the pinned one. */
  async task(): Promise<ManagedTab> {
    const found = await this.taskOrOrdinaryTab();
    if ("control" in found) return found;
    if (this.session.mode !== "cdp") throw notManaged();
    return this.about(await takeOver(this.session, found.id, this.deadline));
  }

  /** Like `task`, for the reads that the person's own tabs allow too. */
  async taskOrOrdinaryTab(): Promise<ManagedTab | TabInfo> {
    const { session } = this;
    const id = this.#address.tab_id ?? session.pinned;
    const tab = session.tabs.get(id ?? "");
    if (tab) return this.about(tab);
    if (id === undefined || this.#address.tab_id === undefined) {
      throw new PillionError("TAB_LOST", "The session's tab is gone, or has been given back.", { reason: "closed" });
    }
    const info = await findTab(this.sessions, session, id, this.deadline);
    this.aboutUnmanaged(info);
    return info;
  }

  end(): void {
    this.deadline.end();
    if (!this.#session) return;
    this.#session.work.delete(this.deadline);
    this.#session.lastUsed = this.runtime.now();
  }

  /** A context names its session; failing that, a client with one session of its own means that one. */
  #impliedSession(): Session {
    const { context_id: context } = this.#address;
    const { all } = this.sessions;
    const byContext = all.find(
      ({ tabs }) => context !== undefined && [...tabs.values()].some(({ control }) => control.contexts.knows(context)),
    );
    const own = all.filter(({ starter }) => starter === this.client.id);
    const session = byContext ?? (own.length === 1 ? own[0] : undefined);
    if (session) return session;
    throw new PillionError(
      "INVALID_ARGUMENT",
      own.length > 1
        ? "You have several sessions: say which in `session`."
        : "You have no session, and this call names none.",
      {
        reason: "session",
        ...(own.length > 1
          ? { sessions: own.map(({ id }) => id), recovery: "Name one of them, and stop those that you no longer need." }
          : { recovery: "Start one with browser_session start." }),
      },
    );
  }
}
