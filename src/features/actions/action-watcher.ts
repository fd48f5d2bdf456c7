import type { PageDocument } from "../../browser/page/document.ts";
import type { Stage } from "../../browser/page/navigation.ts";
import type { Dialog, Page } from "../../browser/page/page.ts";
import type { Action } from "../../core/gate/action-context.ts";
import type { Call } from "../../core/gate/call-context.ts";
import { isReadable } from "../../core/tabs/documents.ts";
import { Deadline } from "../../primitives/deadline.ts";
import { ignore } from "../../primitives/trace.ts";
import { PillionError } from "../../protocol/errors.ts";
import { DEFAULTS, DURATIONS } from "../../protocol/limits.ts";
import { lastSighting, type Sync, sync } from "../views/sync.ts";

/** What an action brought about, as its reply tells it. */
export interface ActionEffects {
  /** Lines that start with `+` (new), `~` (changed) or `-` (gone). */
  changes?: string;
  /** The new document, if the action led to one. */
  sync?: Sync;
  dialog?: Dialog;
  popups?: { tab_id: string; url: string }[];
  download?: Page["latestDownload"];
}

/** Kept back from the deadline, so that a page that never finishes loading can still be shown. */
const RESERVE_MS = 700;
const POPUP_MS = 1_000;
const OTHER_FRAME_MS = 200;

/** Waits for the evidence of what an action set off, and for nothing else. Make one just before the action. */
export class ActionWatcher {
  /** The documents acted in. */
  readonly documents = new Set<PageDocument>();
  readonly #action: Action;
  readonly #main: PageDocument | undefined;
  readonly #before: Pick<Page, "windowsOpened" | "latestDownload">;
  /** Those in which a node was acted on without its changes being asked for. */
  readonly #untold = new Set<PageDocument>();
  #requestsFrom: number;
  #changes: string[] = [];
  /** The changes heard so far are all there are. */
  #current = false;

  constructor(action: Action) {
    const { page, tab } = action;
    this.#action = action;
    this.#main = page.frames.main.document;
    this.#before = { windowsOpened: page.windowsOpened, latestDownload: page.latestDownload };
    this.#requestsFrom = page.requests.latest;
    tab.policies.denied = undefined;
  }

  /** Whether the main document, or one that was acted in, has been replaced. */
  get navigated(): boolean {
    return !this.#action.page.loss && [this.#main, ...this.documents].some((document) => !document || document.gone);
  }

  heard(document: PageDocument, changes: string | undefined): void {
    this.documents.add(document);
    this.#current = changes !== undefined;
    if (changes === undefined) this.#untold.add(document);
    if (changes) this.#changes.push(this.#action.tab.refs.renumber(document, changes));
  }

  /**
   * Waits for a navigation that has begun, and briefly for requests. Without `stage`, a new document is
   * awaited until it is parsed and then only briefly until it has loaded. Returns false if time ran out.
   */
  async settle(stage?: Stage): Promise<boolean> {
    const { page, deadline } = this.#action;
    const { navigation, requests, frames } = page;
    const travelling = (): boolean =>
      navigation.isUnderWay() || [...this.documents].some(({ frame }) => navigation.isUnderWay(frame.id));
    const unready = (): boolean =>
      travelling() || (this.navigated && !(frames.main.document && navigation.hasReached(stage ?? "domcontentloaded")));
    const loading = (): boolean =>
      stage === undefined &&
      ((this.navigated && !navigation.hasReached("load")) || requests.awaitsData(this.#requestsFrom));
    const wait = (busy: () => boolean, ms: number): Promise<boolean> => {
      this.#current &&= !busy();
      return page.notifier.waitFor(
        () => page.blocker || !busy(),
        deadline,
        Math.min(ms, Math.max(deadline.remainingMs - RESERVE_MS, deadline.remainingMs / 2)),
      );
    };
    let patience: number = DURATIONS.requestsMs;
    try {
      while (!page.blocker && (unready() || (loading() && patience > 0))) {
        if (!(await wait(unready, Number.POSITIVE_INFINITY))) return false;
        const began = performance.now();
        const answered = await wait(() => !travelling() && loading(), patience);
        patience = answered ? patience - (performance.now() - began) : 0;
        // The page handles an answer after the network has reported it, and may then ask for more or navigate.
        if (answered && !this.navigated && !travelling()) await this.collect();
      }
      return true;
    } catch {
      return false;
    } finally {
      this.#requestsFrom = requests.latest;
    }
  }

  /** Asks for the changes so far, which also lets the page finish what it is doing. */
  async collect(): Promise<void> {
    const { page, deadline } = this.#action;
    const documents = new Set(this.#main ? [...this.documents, this.#main] : this.documents);
    const asked = Promise.all([...documents].map((document) => this.#changesOf(document, deadline)));
    // A navigation holds up every call into the page until it commits.
    const answered = await page.notifier
      .resultUnless(asked, () => page.navigation.isUnderWay(), deadline)
      .catch(ignore);
    this.#current = answered !== undefined;
  }

  async #changesOf(document: PageDocument, deadline: Deadline): Promise<void> {
    const changes = await document.call("changes", { maxChars: DEFAULTS.changesChars }, deadline).catch(ignore);
    if (changes) this.#changes.push(this.#action.tab.refs.renumber(document, changes));
  }

  /** The action has happened, so nothing that goes wrong here makes it a failure. */
  async report({
    view,
    alwaysSync = false,
  }: {
    view: boolean | undefined;
    alwaysSync?: boolean;
  }): Promise<ActionEffects> {
    const action = this.#action;
    const { page, tab, call, deadline } = action;
    const told: ActionEffects = {};
    action.spend();
    try {
      const opened = page.windowsOpened > this.#before.windowsOpened;
      if (opened)
        await page.notifier.waitFor(
          () => call.session.newPopups.length > 0 || page.latestDownload !== this.#before.latestDownload,
          deadline,
          POPUP_MS,
        );
      if (page.blocker && !page.dialog) call.warnings.push(page.blocker.message);
      else if (page.navigation.isUnderWay() && !page.dialog)
        call.warnings.push("A navigation is still under way: sync to see where it leads.");
      else if (this.navigated || alwaysSync)
        told.sync = await sync(call.session, tab, { view: view ?? true }, deadline);
      else if (!page.dialog) told.changes = await this.#allChanges();
      if (told.changes !== undefined && deadline.signal.aborted)
        call.warnings.push("The page did not say in time what changed: sync to see it.");
    } catch (error) {
      call.warnings.push(`The page could not be read afterwards: ${PillionError.from(error).message}`);
    }
    if (tab.policies.denied)
      call.warnings.push("The page tried to go to a site that the operator denies, and was stopped.");
    const popups = await takePopups(call);
    return {
      ...told,
      ...(page.dialog && !told.sync && { dialog: page.dialog }),
      ...(popups.length > 0 && { popups }),
      ...(page.latestDownload !== this.#before.latestDownload && { download: page.latestDownload }),
    };
  }

  async #allChanges(): Promise<string> {
    const { tab, deadline } = this.#action;
    const asked = this.#current ? [...this.documents] : [];
    if (!this.#current) await this.collect();
    const others = (lastSighting(tab)?.documents ?? []).filter(
      (document) => !document.gone && !asked.includes(document) && isReadable(tab, document.frame),
    );
    const unasked =
      asked.length > 0 ? others : others.filter((document) => document !== this.#main && !this.documents.has(document));
    if (unasked.length > 0) {
      await deadline
        .race(
          Deadline.within(OTHER_FRAME_MS, (brief) =>
            Promise.all(unasked.map((document) => this.#changesOf(document, brief))),
          ),
        )
        .catch(ignore);
    }
    for (const document of this.#untold) document.callNoWait("showActedLabels", undefined);
    for (const document of this.documents) tab.policies.mark(document);
    return this.#changes.join("\n");
  }
}

/** The popups that have joined the session since the agent was last told. */
export async function takePopups(call: Call): Promise<{ tab_id: string; url: string }[]> {
  const popups = call.session.newPopups.splice(0);
  const { sites } = call.runtime.config.lastValid();
  const addressed = popups.map((popup) =>
    popup.notifier.waitFor(() => popup.loss || !/^(?:about:blank)?$/.test(popup.info.url), call.deadline, POPUP_MS),
  );
  await Promise.allSettled(addressed);
  return popups
    .filter(({ loss }) => loss !== "closed")
    .map(({ id, info }) => ({ tab_id: id, url: sites.allows(info.url) ? info.url : "" }));
}
