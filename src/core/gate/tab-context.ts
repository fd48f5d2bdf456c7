import type { KernelArgument, KernelResult, PageDocument } from "../../browser/page/document.ts";
import type { Frame } from "../../browser/page/frames.ts";
import { type Page, tabLost } from "../../browser/page/page.ts";
import type { Deadline } from "../../primitives/deadline.ts";
import type { Condition, KernelMethod } from "../../protocol/kernel.ts";
import { heldByPerson, userAborted } from "../control/tab-control.ts";
import type { Runtime } from "../runtime.ts";
import type { Session } from "../sessions/session.ts";
import type { Sessions } from "../sessions/sessions.ts";
import { type Located, type StatedCondition, TabDocuments } from "../tabs/documents.ts";
import type { ManagedTab } from "../tabs/managed-tab.ts";
import { type Access, requireAccess, type StateProbes } from "./access.ts";
import type { Client, ManagedTabContext } from "./call-context.ts";
import type { Response } from "./response.ts";
import { WordTargets } from "./word-targets.ts";

/** How each state in the access table is told. Those of a tab need the tab, and those of its page an attached one. */
export function probesFor(session: Session, tab?: ManagedTab, contextId?: string): StateProbes {
  return {
    stopped: () => (session.stopped ? userAborted() : undefined),
    held: () => (session.held ? heldByPerson() : undefined),
    ...(tab && {
      suspended: () => (tab.loss === "closed" ? undefined : tab.adoption?.refusal()),
      help: () => tab.control.helpRefusal(),
      person_active: () => tab.control.turnRefusal(),
      stale_context: () => tab.control.contexts.refusal(contextId),
      site_denied: () => tab.page && session.runtime.siteRefusal(tab.page.frames.main.url),
      dialog: () => tab.page?.blockedBy("dialog"),
      paused: () => tab.page?.blockedBy("paused"),
    }),
  };
}

/** An operation's way into an attached page. It hands out only the documents that the site lists allow. */
export class TabContext implements ManagedTabContext {
  readonly runtime: Runtime;
  readonly sessions: Sessions;
  readonly client: Client;
  readonly deadline: Deadline;
  readonly response: Response;
  readonly session: Session;
  readonly tab: ManagedTab;
  readonly page: Page;
  access: Access;
  readonly words: WordTargets = new WordTargets(this);
  protected readonly probes: StateProbes;
  readonly #documents: TabDocuments;

  constructor(context: ManagedTabContext, page: Page, access: Access, contextId?: string) {
    this.runtime = context.runtime;
    this.sessions = context.sessions;
    this.client = context.client;
    this.deadline = context.deadline;
    this.response = context.response;
    this.session = context.session;
    this.tab = context.tab;
    this.page = page;
    this.access = access;
    this.probes = probesFor(this.session, this.tab, contextId);
    this.#documents = new TabDocuments(this.tab, page, (target) => this.words.documentOf(target));
  }

  /** Applies the operation's row of the access table. The gate has done so once; do it again after any wait. */
  checkAccess(): void {
    this.deadline.signal.throwIfAborted();
    if (this.page.loss && !this.session.stopped) throw this.page.blocker;
    // A tab that has been given back may still be attached, to watch its writes.
    if (!this.page.loss && this.session.tabs.get(this.tab.id) !== this.tab) throw tabLost("detached");
    try {
      requireAccess(this.access, this.probes);
    } catch (refusal) {
      this.tab.display.noteRefusal(refusal);
      throw refusal;
    }
  }

  /** The main document, waiting out the moment between two. */
  mainDocument(): Promise<PageDocument> {
    return this.#documents.main(this.deadline);
  }

  /** The present documents of all the frames that the agent may read, the main one included. */
  get documents(): PageDocument[] {
    return this.page.frames.documents.filter(({ frame }) => this.mayRead(frame));
  }

  mayRead(frame: Frame): boolean {
    return !this.#documents.refusal(frame);
  }

  requireReadable(frame: Frame): void {
    const refusal = this.#documents.refusal(frame);
    if (refusal) throw refusal;
  }

  /** The document and node that a target means. Call it inside `words.using`, or words mean the main document only. */
  locate(main: PageDocument, target: string): Located {
    return this.#documents.locate(main, target);
  }

  /** Like `locate`, and undefined for a ref whose document has gone. */
  tryLocate(main: PageDocument, target: string): Located | undefined {
    return this.#documents.tryLocate(main, target);
  }

  conditionsByDocument(
    main: PageDocument,
    stated: StatedCondition[],
    fallback?: PageDocument,
  ): Map<PageDocument, Condition[]> {
    return this.#documents.conditionsByDocument(main, stated, fallback);
  }

  /** Calls a document's kernel, by default within the call's deadline. */
  callKernel<Method extends KernelMethod>(
    document: PageDocument,
    method: Method,
    argument: KernelArgument<Method>,
    deadline: Deadline = this.deadline,
  ): Promise<KernelResult<Method>> {
    return this.tab.callKernel(document, method, argument, deadline);
  }

  /** Waits until the condition holds, and returns false if `ms` or the call's time for waiting runs out first. */
  waitUpTo(ms: number, condition: () => unknown): Promise<boolean> {
    return this.tab.notifier.waitFor(condition, this.deadline, Math.min(ms, this.deadline.waitBudgetMs));
  }
}
