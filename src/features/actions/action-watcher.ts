import type { KernelArgument, PageDocument } from "../../browser/page/document.ts";
import type { Stage } from "../../browser/page/navigation.ts";
import type { Dialog, Page } from "../../browser/page/page.ts";
import type { ActionContext } from "../../core/gate/action-context.ts";
import type { SessionContext } from "../../core/gate/call-context.ts";
import type { ManagedTab } from "../../core/tabs/managed-tab.ts";
import { Deadline } from "../../primitives/deadline.ts";
import { ignore } from "../../primitives/trace.ts";
import { advice, SYNC } from "../../protocol/advice.ts";
import { messageOf, type PillionError } from "../../protocol/errors.ts";
import { DEFAULTS, DURATIONS } from "../../protocol/limits.ts";
import type { Sync } from "../views/index.ts";
import { sync } from "../views/index.ts";
import { takeCopied } from "./clipboard.ts";
import { type ReportedDownloads, takeDownloads } from "./downloads.ts";
import { SIMULATED_INPUT } from "./input-route.ts";
import { mergeChanges } from "./merge-changes.ts";
import { warnOfPrompts } from "./prompts.ts";

/** What an action brought about, as its reply says it. */
export interface ActionEffects extends ReportedDownloads {
  /** Lines that start with `+` (new), `~` (changed) or `-` (gone). */
  changes?: string;
  /** The new document, if the action led to one. */
  sync?: Sync;
  dialog?: Dialog;
  popups?: { tab_id: string; url: string }[];
  /** The text that a key or a button has put on the session's clipboard. */
  copied?: string;
}

export interface ReportOptions {
  view: boolean | undefined;
  /** Syncs even if the document is the same. */
  alwaysSync?: boolean;
}

type ChangesOptions = Omit<KernelArgument<"changes">, "maxChars">;

/** After the other failures the page is the person's, cannot answer, or must be synced anyway. */
const FAILURES_WITH_CHANGES = /^(?:TARGET_|PRECONDITION_FAILED|ACTION_FAILED)/;
const FAILURE_MS = 500;
const LEAST_FAILURE_MS = 100;
const POPUP_MS = 1_000;
const OTHER_FRAME_MS = 200;

/** Waits for the navigations and requests that an action starts, and reports its effects. Make one just before it. */
export class ActionWatcher {
  readonly #action: ActionContext;
  readonly #main: PageDocument | undefined;
  readonly #before: Pick<Page, "windowsOpened" | "downloadsBegun">;
  readonly #simulatedBefore: number;
  readonly #actedIn = new Set<PageDocument>();
  readonly #changes: string[] = [];
  /** Requests with a higher serial are the action's. */
  #lastRequest: number;
  /** Whether the changes collected so far are all there are. */
  #upToDate = false;
  #hasAskedMain = false;
  /** The last confirmation came without changes, as one does while the page has work pending. */
  #mayHaveLateWork = false;
  /** The caller has said how far a page must have loaded, and wants no more waiting than that. */
  #hasStage = false;

  constructor(action: ActionContext) {
    const { page, tab } = action;
    this.#action = action;
    this.#main = page.frames.main.document;
    this.#before = { windowsOpened: page.windowsOpened, downloadsBegun: page.downloadsBegun };
    this.#lastRequest = page.requests.latest;
    this.#simulatedBefore = page.fallback.simulatedCommands;
    tab.policies.denied = undefined;
  }

  /** Whether the main document, or one that was acted in, has been replaced. */
  get navigated(): boolean {
    return !this.#action.page.loss && [this.#main, ...this.#actedIn].some((document) => !document || document.gone);
  }

  /** The page goes on changing during a step that sends it nothing, such as a `wait`. */
  beginStep(): void {
    this.#upToDate = false;
  }

  /** `changes` are those that came with the confirmation, if they were asked for. */
  actedIn(document: PageDocument, changes: string | undefined): void {
    this.#actedIn.add(document);
    this.#upToDate = changes !== undefined;
    this.#hasAskedMain = false;
    this.#mayHaveLateWork = changes === undefined;
    if (changes) this.#changes.push(this.#action.tab.refs.renumber(document, changes));
  }

  /**
   * Waits for a navigation that has begun, and briefly for requests. Without `stage`, a new document is
   * awaited until it is parsed and then only briefly until it has loaded. Returns false if time ran out.
   */
  async settle(stage?: Stage): Promise<boolean> {
    const action = this.#action;
    const { page } = action;
    const { navigation, requests, frames } = page;
    this.#hasStage ||= stage !== undefined;
    const navigating = (): boolean =>
      navigation.isUnderWay() || [...this.#actedIn].some(({ frame }) => navigation.isUnderWay(frame.id));
    const unparsed = (): boolean =>
      navigating() ||
      (this.navigated &&
        !frames.obstacle &&
        !(frames.main.document && navigation.hasReached(stage ?? "domcontentloaded")));
    const loading = (): boolean =>
      stage === undefined &&
      ((this.navigated && !navigation.hasReached("load")) || requests.awaitsData(this.#lastRequest));
    const waitWhile = (busy: () => boolean, what: string, ms: number): Promise<boolean> => {
      this.#upToDate &&= !busy();
      return action.waitingFor(
        what,
        action.waitUpTo(ms, () => page.blocker || !busy()),
      );
    };

    let requestsMs: number = DURATIONS.requestsMs;
    try {
      while (!page.blocker && (unparsed() || (loading() && requestsMs > 0))) {
        if (!(await waitWhile(unparsed, "the navigation", Number.POSITIVE_INFINITY))) return false;
        const began = performance.now();
        const answered = await waitWhile(() => !navigating() && loading(), "requests", requestsMs);
        requestsMs = answered ? requestsMs - (performance.now() - began) : 0;
        // The page handles an answer after the network has reported it, and may then ask for more or navigate.
        if (answered && !this.navigated && !navigating()) await this.collectChanges();
      }
      return true;
    } catch (error) {
      ignore(error);
      return false;
    } finally {
      this.#lastRequest = requests.latest;
    }
  }

  /** Asks for the changes so far, which also lets the page finish what it is doing. */
  async collectChanges(options: ChangesOptions = {}): Promise<void> {
    const { page, deadline } = this.#action;
    const documents = new Set(this.#main ? [...this.#actedIn, this.#main] : this.#actedIn);
    const asked = Promise.all([...documents].map((document) => this.#collectFrom(document, deadline, options)));
    // A navigation holds up every call into the page until it commits.
    const answered = await page.notifier
      .resultUnless(asked, () => page.navigation.isUnderWay(), deadline)
      .catch(ignore);
    this.#upToDate = this.#hasAskedMain = answered !== undefined;
  }

  async #collectFrom(document: PageDocument, deadline: Deadline, options?: ChangesOptions): Promise<void> {
    const changes = await document
      .call("changes", { maxChars: DEFAULTS.changesChars, ...options }, deadline)
      .catch(ignore);
    if (changes) this.#changes.push(this.#action.tab.refs.renumber(document, changes));
  }

  /** The action has happened, so nothing that goes wrong here makes it a failure. */
  async report({ view, alwaysSync = false }: ReportOptions): Promise<ActionEffects> {
    const action = this.#action;
    const { page, tab, session, response, deadline } = action;
    const downloaded = (): boolean => page.downloadsBegun > this.#before.downloadsBegun;
    const effects: ActionEffects = {};
    action.spendContext();
    try {
      await this.awaitLateWork();
      if (page.windowsOpened > this.#before.windowsOpened)
        await action.waitUpTo(POPUP_MS, () => session.newPopups.length > 0 || downloaded());
      if (page.blocker && !page.dialog) response.warn(page.blocker.message);
      else if (page.navigation.isUnderWay() && !page.dialog)
        response.warn(advice`A navigation is still under way: call ${SYNC} to see where it leads.`);
      else if (this.navigated || alwaysSync)
        effects.sync = await sync(action, {
          view: view ?? true,
          folds: this.navigated,
          awaitsStartup: !this.#hasStage,
          contextOnly: action.isUnattended,
        });
      else if (!page.dialog) effects.changes = await this.#allChanges();
      if (effects.changes !== undefined && deadline.signal.aborted)
        response.warn(advice`The page did not say in time what changed: call ${SYNC} to see it.`);
    } catch (error) {
      response.warn("The page could not be read afterwards:", messageOf(error));
    }
    await warnOfPrompts(action);
    if (page.fallback.simulatedCommands > this.#simulatedBefore) response.warn(SIMULATED_INPUT);
    if (tab.policies.denied) response.warn("The page tried to go to a site that the operator denies, and was stopped.");
    return {
      ...effects,
      ...(page.dialog && !effects.sync && { dialog: page.dialog }),
      ...takeCopied(action),
      ...(await takeNewPopups(action)),
      ...(await takeDownloads(action)),
    };
  }

  /** What the page has put off, as it may a menu or a search, is part of the action. It may lead to requests or a navigation. */
  async awaitLateWork(): Promise<void> {
    const { page } = this.#action;
    if (!this.#mayHaveLateWork || this.navigated || page.blocker || page.navigation.isUnderWay()) return;
    this.#mayHaveLateWork = false;
    await this.collectChanges({ late: true });
    await this.settle();
  }

  /** What has changed by the time that an action has failed, which often says why. */
  async reportFailure({ code, effect }: PillionError): Promise<Pick<ActionEffects, "changes"> | undefined> {
    const action = this.#action;
    const { page, tab, deadline } = action;
    const isReadable =
      !this.navigated && !page.blocker && !page.navigation.isUnderWay() && !tab.control.turn.obstacle();
    if (!FAILURES_WITH_CHANGES.test(code) || !isReadable) return undefined;
    // The error must not be lost to a timeout for the sake of what comes with it.
    if (deadline.remainingMs < LEAST_FAILURE_MS) return undefined;
    const documents = new Set([this.#main, ...(tab.seen.lastSync?.documents ?? [])]);
    const readable = [...documents].flatMap((each) => (each && !each.gone && action.mayRead(each.frame) ? each : []));
    const collected = Deadline.within(Math.ceil(Math.min(FAILURE_MS, deadline.remainingMs / 3)), (brief) =>
      Promise.all(readable.map((document) => this.#collectFrom(document, brief, { refusal: effect === "none" }))),
    );
    await deadline.race(collected).catch(ignore);
    const changes = mergeChanges(this.#changes);
    return changes ? { changes } : undefined;
  }

  async #allChanges(): Promise<string> {
    const action = this.#action;
    const { tab, deadline } = action;
    if (!this.#upToDate) await this.collectChanges();
    const asked = new Set(this.#hasAskedMain ? [...this.#actedIn, this.#main] : this.#actedIn);
    const others = (tab.seen.lastSync?.documents ?? []).filter(
      (document) => !document.gone && !asked.has(document) && action.mayRead(document.frame),
    );
    if (others.length > 0) {
      const collected = Deadline.within(OTHER_FRAME_MS, (brief) =>
        Promise.all(others.map((document) => this.#collectFrom(document, brief))),
      );
      await deadline.race(collected).catch(ignore);
    }
    for (const document of this.#actedIn) tab.policies.mark(document);
    return mergeChanges(this.#changes);
  }
}

/** The popups that have joined the session since a reply last listed any. */
export async function takeNewPopups({
  session,
  runtime,
  deadline,
}: SessionContext): Promise<Pick<ActionEffects, "popups">> {
  const joined = session.newPopups.splice(0);
  const hasAddress = (popup: ManagedTab): unknown => popup.loss || !/^(?:about:blank)?$/.test(popup.info.url);
  await Promise.all(
    joined.map((popup) => popup.notifier.waitFor(() => hasAddress(popup), deadline, POPUP_MS).catch(ignore)),
  );
  const popups = joined
    .filter(({ loss }) => loss !== "closed")
    .map(({ id, info }) => ({ tab_id: id, url: runtime.mayShow(info.url) ? info.url : "" }));
  return popups.length > 0 ? { popups } : {};
}
