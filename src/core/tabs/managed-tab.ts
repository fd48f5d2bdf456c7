import { randomUUID } from "node:crypto";
import { Mutex } from "async-mutex";
import type { Link } from "../../browser/links/link.ts";
import type { KernelArgument, KernelResult, PageDocument } from "../../browser/page/document.ts";
import { type Loss, loadBlankPage, Page, tabLost } from "../../browser/page/page.ts";
import { ChangeNotifier } from "../../primitives/change-notifier.ts";
import { Deadline } from "../../primitives/deadline.ts";
import { ignore } from "../../primitives/trace.ts";
import type { Mode, PageInfo } from "../../protocol/envelope.ts";
import { PillionError } from "../../protocol/errors.ts";
import type { KernelMethod, ReplyFate } from "../../protocol/kernel.ts";
import type { ControlStatus, Corner, PersonRequest } from "../../protocol/person.ts";
import type { Claim } from "../../protocol/relay.ts";
import type { NewEvent } from "../../store/runs/events.ts";
import type { BrowserSpec, StoredTab } from "../../store/session-file.ts";
import { Adoption } from "../control/adoption.ts";
import type { SessionClipboard } from "../control/clipboard.ts";
import { TabControl } from "../control/tab-control.ts";
import type { Runtime } from "../runtime.ts";
import { HelpWatcher } from "./help-watcher.ts";
import { PersonWatcher } from "./person-watcher.ts";
import { Policies } from "./policies.ts";
import type { RefMap } from "./ref-map.ts";
import { Seen } from "./seen.ts";
import { StatusDisplay } from "./status-display.ts";

const ATTACH_MS = 10_000;
const DISPOSE_MS = 500;
/** How long giving a tab up waits for an attachment that is under way. */
const PENDING_ATTACH_MS = 2_000;

/** What a tab needs of its session. */
export interface TabOwner {
  readonly id: string;
  readonly starter: string;
  readonly mode: Mode;
  readonly browser: BrowserSpec;
  readonly runtime: Runtime;
  readonly refs: RefMap<PageDocument>;
  readonly clipboard: SessionClipboard;
  /** Whether anybody can see the browser. */
  readonly visible: boolean;
  /** The agent and its task, as the person is told. */
  readonly label: string;
  readonly openTabs: ManagedTab[];
  readonly held: boolean;
  readonly stopped: boolean;
  readonly refusesNewSessions: "until_resume" | "briefly" | undefined;
  readonly note: ControlStatus["note"];
  readonly badgeCorner: Corner | undefined;
  readonly liveLink: Link | undefined;
  link(deadline: Deadline): Promise<Link>;
  onPersonRequest(tab: ManagedTab | undefined, request: PersonRequest): void;
  record(event: NewEvent): void;
  /** Something that must outlive the daemon has changed. */
  changed(): void;
  /** What the popup shows has changed. */
  statusChanged(): void;
}

/** A tab that a session manages. It outlives any one attachment of the debugger. */
export class ManagedTab {
  readonly id: string;
  readonly origin: StoredTab["origin"];
  readonly owner: TabOwner;
  readonly claim: Claim;
  readonly control: TabControl;
  readonly seen: Seen;
  /** Notifies of changes of control as well as of the page. */
  readonly notifier = new ChangeNotifier();

  readonly policies: Policies;
  readonly display: StatusDisplay;
  readonly person: PersonWatcher;
  readonly help = new HelpWatcher(this);
  /** Only for a tab that the person opened, on a link where that takes adoption. */
  readonly adoption: Adoption | undefined;
  keep: boolean;
  /** Set from the tab's loss until the agent names it again. */
  loss: Loss | undefined;
  /** The attachment, while there is one. */
  page: Page | undefined;
  /** No navigation has been made in it yet. */
  blank = false;
  /** Actions run one at a time. */
  readonly #queue = new Mutex();
  #attaching: Promise<Page> | undefined;
  /** `waiting` while `dispose` waits for an attachment that was under way. */
  #disposal: "waiting" | "done" | undefined;
  #everAttached: boolean;
  #crashed = false;
  #lastSeen = { title: "", url: "" };
  readonly #setups = new Set<(page: Page) => unknown>();

  /** `restored` is for a tab that an earlier daemon managed. */
  constructor(owner: TabOwner, stored: StoredTab, restored = false) {
    this.id = stored.id;
    this.origin = stored.origin;
    this.owner = owner;
    this.claim = { owner: owner.id, lease: stored.lease };
    this.keep = stored.keep;
    this.control = new TabControl(owner.runtime.now, owner.runtime.ids);
    this.control.touched = stored.touched;
    this.seen = new Seen(this.control);
    if (stored.held) this.control.hold();
    if (stored.help) this.help.begin({ message: stored.help, targets: [], until: [], ...stored.helpWatch });
    const needsAdoption = stored.origin === "user_adopted" && owner.mode !== "cdp";
    this.adoption = needsAdoption ? new Adoption(this.claim, () => this.display.refresh()) : undefined;
    this.policies = new Policies(this, stored.policies);
    this.display = new StatusDisplay(this);
    this.person = new PersonWatcher(this);
    this.#everAttached = restored;
    if (restored) this.#disconnected();
  }

  get refs(): RefMap<PageDocument> {
    return this.owner.refs;
  }

  /** The page for the session's record, which says no more of a denied site than a reply does. */
  get recordedPage(): { url: string; title: string } {
    const { url, title } = this.info;
    return url === "" || this.owner.runtime.mayShow(url) ? { url, title } : { url: "", title: "" };
  }

  get info(): PageInfo {
    const main = this.page?.frames.main;
    // Where the person goes after Stop is no business of the agent's.
    if (main && !this.owner.stopped) this.#lastSeen = { title: main.document?.title ?? "", url: main.url };
    const suspension = this.adoption?.suspension;
    return {
      tab_id: this.id,
      ...this.#lastSeen,
      source: this.owner.mode,
      management: {
        managed: true,
        ownership_origin: this.origin,
        policy_status: suspension === "policy_missing" ? "missing" : "applied",
        suspended: suspension !== undefined,
      },
    };
  }

  toStored(): StoredTab {
    const { touched, heldByHand } = this.control;
    return {
      id: this.id,
      origin: this.origin,
      lease: this.claim.lease,
      keep: this.keep,
      touched,
      held: heldByHand,
      ...this.help.toStored(),
      policies: this.policies.values,
    };
  }

  /** Runs `setup` for the present attachment and each later one. */
  onAttach(setup: (page: Page) => unknown): void {
    this.#setups.add(setup);
    if (this.page) setup(this.page);
  }

  /** Whether an action is under way. */
  get acting(): boolean {
    return this.#queue.isLocked();
  }

  /** Waits until no other action is under way. Resolves to the function that ends this one's turn. */
  takeTurn(deadline: Deadline): Promise<() => void> {
    const turn = this.#queue.acquire();
    return deadline.race(turn).catch((error: unknown) => {
      void turn.then((release) => release());
      throw error;
    });
  }

  /** The attached page. After a lost connection it attaches again; after the loss of the tab itself it does not. */
  async attached(deadline: Deadline): Promise<Page> {
    if (this.loss) throw tabLost(this.loss);
    return this.page && !this.#attaching ? this.page : deadline.race(this.#attachment());
  }

  /** Attaches without waiting for a call, so that the badge and the guards work. The next call hears of any failure. */
  attachInBackground(): void {
    if (!this.loss && !this.page) this.#attachment().catch(ignore);
  }

  #attachment(): Promise<Page> {
    this.#attaching ??= Deadline.within(ATTACH_MS, (own) => this.#attach(own)).finally(() => {
      this.#attaching = undefined;
    });
    return this.#attaching;
  }

  async #attach(deadline: Deadline): Promise<Page> {
    const link = await this.owner.link(deadline);
    if (this.#everAttached) await this.#renewAfterGap(link);
    const { disposeEventName } = this.owner.runtime;
    const channel = await link.attach(this.id, disposeEventName);
    if (this.#disposal) {
      // Whoever gave the tab up has detached it already if it stopped waiting for this.
      if (this.#disposal === "done") await link.release(this.id);
      throw tabLost("detached");
    }
    // Loading the crashed page again could send its form again, so the tab comes back blank.
    if (this.#crashed) await loadBlankPage(channel);
    this.blank ||= this.#crashed;
    this.#crashed = false;
    const page = new Page(channel, this.notifier);
    this.#everAttached = true;
    this.page = page;
    page.on("lost", (loss) => this.#onLost(page, loss));
    this.person.watch(page);
    this.display.follow(page);
    try {
      await Promise.all([
        page.start(
          { disposeEventName, bridgeName: randomUUID(), portName: randomUUID(), hasWindow: !link.headless },
          deadline,
        ),
        this.policies.applyTo(page),
        ...[...this.#setups].map((setup) => setup(page)),
      ]);
    } catch (error) {
      page.lose("detached");
      throw page.loss === "detached" ? error : (page.blocker ?? error);
    }
    this.help.follow(page);
    this.display.refresh();
    return page;
  }

  async #renewAfterGap(link: Link): Promise<void> {
    const info = (await link.listTabs()).find(({ id }) => id === this.id);
    const lease = info && (await link.renew(this.id, this.claim));
    if (info && !lease) this.adoption?.compare(null);
    if (!info || lease?.lease !== this.claim.lease) {
      const suspended = this.adoption?.refusal();
      if (suspended) throw suspended;
      const loss = info ? "released" : "closed";
      this.#lose(loss);
      throw tabLost(loss);
    }
    // Nobody watched the tab meanwhile, so the person may have used it. Only the extension can rule that out.
    if (info.seen ?? (this.owner.visible && !this.#crashed)) this.control.touched = true;
  }

  #onLost(page: Page, loss: Loss): void {
    if (this.page !== page) return;
    this.#lastSeen = { title: this.info.title, url: this.info.url };
    this.page = undefined;
    this.#crashed = loss === "crashed";
    this.control.turn.clearOngoingInput();
    if (loss === "disconnected" && this.owner.mode !== "launch") {
      this.#disconnected();
    } else {
      this.#lose(loss === "disconnected" ? "closed" : loss);
      this.control.contexts.revoke("reconnected");
      this.control.activity.markGap();
      if (loss === "cancelled") this.owner.onPersonRequest(this, { type: "command", command: "stop" });
    }
    this.owner.changed();
    this.notifier.notify();
  }

  #lose(loss: Loss): void {
    this.loss = loss;
    // Nobody can help in a tab that has gone.
    if (loss === "closed" && this.control.help !== undefined) this.control.endRequest();
    this.display.refresh();
    this.owner.statusChanged();
  }

  #disconnected(): void {
    this.control.contexts.revoke("reconnected");
    this.control.activity.markGap();
    this.adoption?.suspend("connection_changed");
  }

  /** Calls a kernel, and gives the refs in a refusal their session numbers. */
  async callKernel<Method extends KernelMethod>(
    document: PageDocument,
    method: Method,
    argument: KernelArgument<Method>,
    deadline: Deadline,
  ): Promise<KernelResult<Method>> {
    try {
      return await document.call(method, argument, deadline);
    } catch (error) {
      throw error instanceof PillionError ? this.renumbered(document, error) : error;
    }
  }

  /**
   * A call has ended, and the kernels may count what they printed for it as shown. If an action is under way or waiting,
   * the agent sent it without having read this reply, so they hear of both when that ends.
   */
  endReply(fate: ReplyFate): void {
    if (!this.acting) for (const document of this.page?.frames.documents ?? []) document.lastReply ??= fate;
  }

  renumbered(document: PageDocument, error: PillionError): PillionError {
    const { ref, covered_by: cover, candidates } = error.facts;
    return error.with({
      ...(typeof ref === "number" && { ref: this.refs.name(document, ref) }),
      ...(Array.isArray(candidates) && { candidates: candidates.map((line) => this.refs.renumber(document, line)) }),
      ...(typeof cover === "string" && { covered_by: this.refs.renumber(document, cover) }),
    });
  }

  /** Takes the kernels out of the page. Detaching undoes the rest. */
  async dispose(): Promise<void> {
    const attaching = this.page ? undefined : this.#attaching;
    this.#disposal = "waiting";
    if (attaching) await Deadline.within(PENDING_ATTACH_MS, () => attaching).catch(ignore);
    this.#disposal = "done";
    const { page } = this;
    this.page = undefined;
    this.loss ??= "detached";
    this.display.end();
    if (page && !page.loss) {
      const disposeKernels = (deadline: Deadline): Promise<unknown> =>
        Promise.allSettled([
          ...page.frames.documents.map((document) => document.call("dispose", undefined, deadline)),
          this.policies.undo(page),
        ]);
      await Deadline.within(DISPOSE_MS, disposeKernels).catch(ignore);
      page.lose("detached");
    }
    this.notifier.notify();
  }
}
