import type { PageDocument } from "../../browser/page/document.ts";
import type { Dialog } from "../../browser/page/page.ts";
import { isWrite, type TrackedRequest } from "../../browser/page/requests.ts";
import type { Session } from "../../core/sessions/session.ts";
import type { ManagedTab } from "../../core/tabs/managed-tab.ts";
import { Deadline } from "../../primitives/deadline.ts";
import { ignore } from "../../primitives/trace.ts";
import type { NotedStep, PageText } from "../../protocol/flows.ts";
import type { KernelSignal } from "../../protocol/kernel.ts";
import { canCommit, isEntry } from "./commits.ts";
import type { FlowStep } from "./format.ts";
import { eventsOf } from "./session-events.ts";

/** One step as it was taken, with what the page did about it before the next one. */
export interface TakenStep extends Pick<NotedStep, "target" | "to" | "amounts"> {
  step: FlowStep;
  tab: string;
  inPopup: boolean;
  /** The tab's address and main document when the step began. */
  url: string;
  page: number | undefined;
  /** The address of the frame that its target is in. */
  frameUrl?: string;
  /** The lines that were on show before it. */
  before: string[];
  /** The latest look at the page after it, which may be in the tab that a popup went back to. */
  after?: PageText & { url: string; tab: string };
  /** It was followed by a write, or by any other request. */
  wrote: boolean;
  asked: boolean;
  /** The name of a file that it downloaded. */
  download?: string | undefined;
}

interface Latest {
  taken: TakenStep;
  tab: ManagedTab;
  document?: PageDocument | undefined;
  /** How many of the requests since have been answered. */
  answers: number;
}

const MAX_STEPS = 1_000;
/** Only this many of the latest steps keep the text of their pages. */
const MAX_WITH_TEXT = 100;
/** A page draws its answer a moment after the server has given it. */
const DRAWN_AFTER_MS = [250, 1_500];
/** The requests that come after this many are the page's own business. */
const MAX_ANSWERS = 5;
const LOOK_MS = 1_000;

/** The steps that the agent, or the person, has taken in a session. It is kept in memory only. */
export class Trail {
  steps: TakenStep[] = [];
  /** The person has stepped into the agent's work, and what they did is not among its steps. */
  hasGaps = false;
  readonly #session: Session;
  readonly #actor: "agent" | "person";
  readonly #popups = new WeakSet<ManagedTab>();
  readonly #looks = new Set<Promise<unknown>>();
  #latest: Latest | undefined;
  /** Steps that are not the actor's own, such as those of a flow, are under way. */
  #isPaused = false;

  constructor(session: Session, actor: "agent" | "person") {
    this.#session = session;
    this.#actor = actor;
    eventsOf(session)
      .on("popup", this.#onPopup, this)
      .on("requested", this.#onRequest, this)
      .on("answered", this.#onAnswer, this)
      .on("signal", this.#onSignal, this)
      .on("download", this.#onDownload, this)
      .on("dialog", this.#onDialog, this)
      .on("navigating", this.#onNavigation, this);
  }

  dispose(): void {
    eventsOf(this.#session)
      .off("popup", this.#onPopup, this)
      .off("requested", this.#onRequest, this)
      .off("answered", this.#onAnswer, this)
      .off("signal", this.#onSignal, this)
      .off("download", this.#onDownload, this)
      .off("dialog", this.#onDialog, this)
      .off("navigating", this.#onNavigation, this);
  }

  pause(isPaused: boolean): void {
    this.#endLatest();
    this.#isPaused = isPaused;
  }

  /** Notes a step that is about to be taken. It joins `steps` once `confirm` is called. */
  begin(tab: ManagedTab, step: FlowStep, pageBefore?: PageText): { confirm(): void } {
    if (this.#isPaused) return { confirm: () => undefined };
    this.#endLatest(pageBefore);
    const main = tab.page?.frames.main;
    const where = { tab: tab.id, inPopup: this.#popups.has(tab), url: main?.url ?? "", page: main?.document?.serial };
    const taken: TakenStep = { step, ...where, before: [], wrote: false, asked: false };
    this.#latest = { taken, tab, answers: 0 };
    return {
      confirm: () => {
        this.steps.push(taken);
        this.steps.splice(0, this.steps.length - MAX_STEPS);
        if (this.#actor === "agent" && this.#latest?.taken === taken && this.#expectsAnswer()) this.#look();
        Object.assign(this.steps.at(-MAX_WITH_TEXT) ?? {}, { before: [], after: undefined });
      },
    };
  }

  /** Takes a last look at the page, once it has answered, and gives the steps. */
  async finish(deadline: Deadline): Promise<TakenStep[]> {
    const { tab, taken } = this.#latest ?? {};
    const page = tab?.page;
    const isBusy = (): unknown =>
      page &&
      !page.blocker &&
      (page.navigation.isUnderWay() ||
        !page.navigation.hasReached("domcontentloaded") ||
        page.requests.inFlight.some((each) => isWrite(each) && !page.requests.polls.includes(each)));
    if (taken?.wrote) await tab?.notifier.waitFor(() => !isBusy(), deadline, 5 * LOOK_MS);
    if (taken && canCommit(taken.step)) this.#look();
    await Promise.all(this.#looks);
    return this.steps;
  }

  #endLatest(pageNow?: PageText): void {
    const latest = this.#latest;
    if (latest && this.#expectsAnswer() && pageNow) this.#noteAnswer(latest.taken, latest.tab, [pageNow]);
    else if (this.#expectsAnswer()) this.#look();
    this.#latest = undefined;
  }

  #onDownload(name: string): void {
    const taken = this.#latest?.taken;
    // One that follows a dialog belongs to the click that opened that.
    const cause = taken?.step.action === "dialog" ? this.steps.findLast(({ step }) => step.action !== "dialog") : taken;
    if (cause) cause.download = name;
  }

  /** Most steps send nothing, and the page is not read after those. */
  #expectsAnswer(): boolean {
    const taken = this.#latest?.taken;
    if (!taken || !canCommit(taken.step)) return false;
    return taken.wrote || (!taken.target?.isLink && this.steps.slice(-4).some(({ step }) => isEntry(step)));
  }

  #look(): void {
    if (!this.#latest) return;
    const { taken, document } = this.#latest;
    const tab = this.#latest.tab.loss ? this.#session.openTabs.findLast(({ loss }) => !loss) : this.#latest.tab;
    const documents = new Set([document?.frame.document, tab?.page?.frames.main.document]);
    const url = tab?.info.url;
    this.#read([...documents], (texts) => tab && this.#noteAnswer(taken, tab, texts, url));
  }

  #read(documents: (PageDocument | undefined)[], use: (texts: PageText[]) => unknown): void {
    const allowed = documents.flatMap((each) => (each && this.#session.runtime.mayShow(each.frame.url) ? each : []));
    const reading = Deadline.within(LOOK_MS, async (deadline) => {
      const texts = await Promise.all(allowed.map((each) => each.call("pageText", undefined, deadline).catch(ignore)));
      use(texts.filter((text) => text !== undefined));
    }).catch(ignore);
    this.#looks.add(reading);
    void reading.then(() => this.#looks.delete(reading));
  }

  #noteAnswer(taken: TakenStep, tab: ManagedTab, texts: PageText[], url: string = tab.info.url): void {
    if (texts.length === 0) return;
    const all = (part: keyof PageText): string[] => texts.flatMap((text) => text[part]);
    const marked = (part: "notices" | "headings"): string[] => [
      ...new Set([...all(part), ...(taken.after?.[part] ?? [])]),
    ];
    taken.after = { lines: all("lines"), notices: marked("notices"), headings: marked("headings"), url, tab: tab.id };
  }

  #onPopup(tab: ManagedTab): void {
    this.#popups.add(tab);
  }

  #onRequest(tab: ManagedTab, request: TrackedRequest): void {
    const taken = this.#latest?.taken;
    if (!taken) return;
    // What the next page sends as it loads, such as a heartbeat, is not what the step saved.
    const isFromNextPage = tab.id === taken.tab && tab.page?.frames.main.document?.serial !== taken.page;
    taken.asked = true;
    taken.wrote ||= isWrite(request) && (request.type === "Document" || !isFromNextPage);
  }

  /** The page may be left before anything else looks at it, and a page that is being left answers no more. */
  #onAnswer(): void {
    const latest = this.#latest;
    if (!latest?.taken.wrote || !canCommit(latest.taken.step) || latest.answers++ >= MAX_ANSWERS) return;
    for (const ms of DRAWN_AFTER_MS) setTimeout(() => this.#latest === latest && this.#look(), ms).unref();
  }

  #onSignal(tab: ManagedTab, document: PageDocument, signal: KernelSignal): void {
    if (signal.type === "intervention" && this.#actor === "agent") {
      this.hasGaps ||= this.steps.length > 0;
      this.#endLatest();
    }
    if (signal.type !== "step" || !this.#session.runtime.mayShow(document.frame.url)) return;
    const { input, target, to, page, amounts, replacesClicks = 0, dropped } = signal.step;
    const last = this.steps.at(-1);
    if (dropped && this.#actor === "person") {
      // The drop may have opened a dialog.
      const drag = this.steps.findLast(({ step }) => step.action === "drag");
      if (drag) Object.assign(drag, { to: dropped.to, step: { ...drag.step, side: dropped.side } });
    }
    if (dropped) return;
    if ((input !== undefined) !== (this.#actor === "person")) return;
    if (input) {
      const isSameNode = this.#latest?.document === document && last?.target?.ref === target?.ref;
      // Each key sends the field's whole value.
      if (input.action === "fill" && isSameNode && last?.step.action === "fill") this.steps.pop();
      // An upload takes the place only of a click on the node that names it.
      const clicks = isSameNode || input.action === "click" ? replacesClicks : 0;
      for (let left = clicks; left > 0 && this.steps.at(-1)?.step.action === "click"; left--) this.steps.pop();
      this.begin(tab, input, this.#latest?.tab === tab && !document.frame.parentId ? page : undefined).confirm();
    }
    const latest = this.#latest;
    if (!latest || latest.tab !== tab) return;
    const { taken } = latest;
    taken.to ??= to;
    // An action may go on to other nodes, as select does to an option.
    if (!target || (taken.target && taken.target.ref !== target.ref)) return;
    Object.assign(taken, {
      target: taken.target ?? target,
      amounts,
      before: page?.lines ?? [],
      frameUrl: document.frame.url,
    });
    latest.document = document;
    if (page && document.frame.parentId)
      this.#read([tab.page?.frames.main.document], ([main]) => taken.before.push(...(main?.lines ?? [])));
  }

  #onDialog(tab: ManagedTab, { type, message }: Dialog, accept: boolean, value: string): void {
    if (type === "beforeunload") return;
    const { document, taken } = this.#latest ?? {};
    // An agent's download fails where a dialog comes first, and is finished by the answer.
    if (taken?.step.action === "download" && this.steps.at(-1) !== taken) this.steps.push(taken);
    this.begin(tab, { action: "dialog", message, accept, ...(type === "prompt" && accept && { value }) }).confirm();
    if (this.#latest) this.#latest.document = document;
  }

  #onNavigation(tab: ManagedTab, url: string, by: "agent" | "person"): void {
    if (by === this.#actor) this.begin(tab, { action: "goto", url }).confirm();
  }
}
