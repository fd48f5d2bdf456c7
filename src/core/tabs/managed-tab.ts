import { Mutex } from "async-mutex";
import type { Link } from "../../browser/links/link.ts";
import type { KernelArgument, KernelResult, PageDocument } from "../../browser/page/document.ts";
import { type Loss, Page, tabLost } from "../../browser/page/page.ts";
import { ChangeNotifier } from "../../primitives/change-notifier.ts";
import { Deadline } from "../../primitives/deadline.ts";
import { ignore } from "../../primitives/trace.ts";
import type { PageInfo } from "../../protocol/envelope.ts";
import { PillionError } from "../../protocol/errors.ts";
import type { KernelMethod } from "../../protocol/kernel.ts";
import type { Claim } from "../../protocol/relay.ts";
import type { StoredTab } from "../../store/session-file.ts";
import { Adoption } from "../control/adoption.ts";
import { TabControl } from "../control/tab-control.ts";
import { HelpWatcher } from "./help-watcher.ts";
import type { TabOwner } from "./owner.ts";
import { PersonWatcher } from "./person-watcher.ts";
import { Policies } from "./policies.ts";
import type { RefMap } from "./ref-map.ts";
import { StatusDisplay } from "./status-display.ts";

const ATTACH_MS = 10_000;
const FAREWELL_MS = 500;

/** A tab that a session manages. It outlives any one attachment of the debugger. */
export class ManagedTab {
  readonly id: string;
  readonly origin: StoredTab["origin"];
  readonly owner: TabOwner;
  readonly claim: Claim;
  readonly control: TabControl;
  /** Beats for changes of control as well as of the page. */
  readonly notifier = new ChangeNotifier();
  /** Actions run one at a time. */
  readonly queue = new Mutex();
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
  #attaching: Promise<Page> | undefined;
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
    if (stored.held) this.control.hold();
    if (stored.help) this.help.begin({ message: stored.help, targets: [], until: [], ...stored.helpWatch });
    this.adoption = stored.origin === "user_adopted" && owner.mode !== "cdp" ? new Adoption(this.claim) : undefined;
    this.policies = new Policies(this, stored.policies);
    this.display = new StatusDisplay(this);
    this.person = new PersonWatcher(this);
    this.#everAttached = restored;
    if (restored) this.#disconnected();
  }

  get refs(): RefMap<PageDocument> {
    return this.owner.refs;
  }

  get info(): PageInfo {
    const main = this.page?.frames.main;
    if (main) this.#lastSeen = { title: main.document?.title ?? "", url: main.url };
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

  /** The attached tab. After a lost connection it attaches again; after the loss of the tab itself it does not. */
  async attached(deadline: Deadline): Promise<Page> {
    if (this.loss) throw tabLost(this.loss);
    return this.page && !this.#attaching ? this.page : deadline.race(this.#attachment());
  }

  /** Brings the badge and the guards ahead of the agent's next call, which is also the one to hear of a failure. */
  attachUnasked(): void {
    if (!this.loss && !this.page) this.#attachment().catch(ignore);
  }

  #attachment(): Promise<Page> {
    this.#attaching ??= Deadline.within(ATTACH_MS, (own) => this.#attach(own)).finally(() => {
      this.#attaching = undefined;
    });
    return this.#attaching;
  }

  /** The attached tab, unless the agent's use of it is suspended. */
  async usable(deadline: Deadline): Promise<Page> {
    if (this.loss !== "closed") this.adoption?.require();
    const page = await this.attached(deadline);
    this.adoption?.require();
    return page;
  }

  async #attach(deadline: Deadline): Promise<Page> {
    const link = await this.owner.link(deadline);
    if (this.#everAttached) await this.#takeUpAgain(link);
    const { disposeEventName } = this.owner.runtime;
    const channel = await link.attach(this.id, disposeEventName);
    // Loading the crashed page again could send its form again, so the tab comes back blank.
    if (this.#crashed) await channel.send("Page.navigate", { url: "about:blank" }, undefined);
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
        page.start({ disposeEventName }, deadline),
        this.policies.applyTo(page),
        ...[...this.#setups].map((setup) => setup(page)),
      ]);
    } catch (error) {
      page.lose("detached");
      throw page.loss === "detached" ? error : (page.blocker ?? error);
    }
    this.help.follow(page);
    return page;
  }

  async #takeUpAgain(link: Link): Promise<void> {
    const info = (await link.listTabs()).find(({ id }) => id === this.id);
    const ledger = info && (await link.renew(this.id, this.claim));
    if (info && !ledger) this.adoption?.compare(null);
    if (!info || ledger?.lease !== this.claim.lease) {
      this.adoption?.require();
      this.loss = info ? "detached" : "closed";
      throw info ? leaseLapsed() : tabLost(this.loss);
    }
    // Nobody watched the tab meanwhile, so the person may have used it. Only the extension can rule that out.
    if (info.seen ?? (this.owner.visible && !this.#crashed)) this.control.touched = true;
  }

  #onLost(page: Page, loss: Loss): void {
    if (this.page !== page) return;
    this.#lastSeen = { title: this.info.title, url: this.info.url };
    this.page = undefined;
    this.#crashed = loss === "crashed";
    this.control.turn.disengage();
    if (loss === "disconnected" && this.owner.mode !== "launch") {
      this.#disconnected();
    } else {
      this.loss = loss === "disconnected" ? "closed" : loss;
      this.control.contexts.revoke("reconnected");
      this.control.activity.markGap();
      if (loss === "cancelled") this.owner.command(this, "stop", "");
    }
    this.owner.changed();
    this.notifier.notify();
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

  renumbered(document: PageDocument, error: PillionError): PillionError {
    const { ref, covered_by: cover } = error.facts;
    return error.with({
      ...(typeof ref === "number" && { ref: this.refs.name(document, ref) }),
      ...(typeof cover === "string" && { covered_by: this.refs.renumber(document, cover) }),
    });
  }

  /** Takes the kernels out of the page. Detaching undoes the rest. */
  async dispose(): Promise<void> {
    const { page } = this;
    this.page = undefined;
    this.loss ??= "detached";
    this.display.end();
    if (page && !page.loss) {
      const farewells = (deadline: Deadline): Promise<unknown> =>
        Promise.allSettled([
          ...page.frames.documents.map((document) => document.call("dispose", undefined, deadline)),
          this.policies.undo(page),
        ]);
      await Deadline.within(FAREWELL_MS, farewells).catch(ignore);
      page.lose("detached");
    }
    this.notifier.notify();
  }
}

function leaseLapsed(): PillionError {
  return new PillionError("TAB_LOST", "The tab's lease has lapsed, and the browser has made it an ordinary one.", {
    reason: "detached",
    recovery: "Adopt it with inspect_adoption and adopt_existing, or create a tab.",
  });
}
