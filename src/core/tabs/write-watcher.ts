import { hash } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import QuickLRU from "quick-lru";
import type { PageDocument } from "../../browser/page/document.ts";
import type { Initiator } from "../../browser/page/navigation.ts";
import type { Page } from "../../browser/page/page.ts";
import type { PausedWrite } from "../../browser/page/site-filter.ts";
import { Sockets } from "../../browser/page/sockets.ts";
import { Deadline } from "../../primitives/deadline.ts";
import { ignore } from "../../primitives/trace.ts";
import { advice, field } from "../../protocol/advice.ts";
import {
  approvalRequired,
  approvalUnavailable,
  isStricter,
  personDeclined,
  type SiteMode,
  siteReadOnly,
  wouldEndWatch,
} from "../../protocol/approvals.ts";
import type { PillionError } from "../../protocol/errors.ts";
import type { Approval } from "../control/approvals.ts";
import type { ManagedTab } from "./managed-tab.ts";
import { AFTER_LEAVING_MS, type Concern, EDITS, UnapprovedInput } from "./unapproved-input.ts";
import { WritePause } from "./write-pause.ts";
import { addressesAround, isGraphqlQuery, siteOf } from "./write-rules.ts";

const DISCARD_MS = 1_500;
/** How long a request that the page has just sent may take to be reported. */
const IN_FLIGHT_MS = 200;
const MAX_HELD = 50;
const HELD_NOTE = "It is held until you answer, but Cancel on the browser's debugging bar would let it go.";

export interface RefusedWrite {
  error: PillionError;
  /** It was a form, or the person said no, so the action that led to it has failed. */
  failsAction: boolean;
  /** What was stopped is a document, and no write. */
  isDocument?: true;
}

/**
 * Markup cannot say whether a field saves itself, or whether a link also sends something. So on a site that is not open,
 * the requests that may write and that follow input which nobody has approved are held back, and the person is asked.
 * The same goes for those that a page sends to a site with a stricter mode than its own.
 */
export class WriteWatcher {
  /** What the agent did last, in the words of a card. */
  lastAction: { action: string; record: string } | undefined;
  /** The person has approved the agent's navigation that is under way. */
  isNavigationApproved = false;
  readonly input: UnapprovedInput;
  readonly pause: WritePause;
  readonly #tab: ManagedTab;
  readonly #page: Page;
  /** The writes that the page has sent before anybody touched it, such as a heartbeat. */
  readonly #pagesOwn = new QuickLRU<string, true>({ maxSize: 200 });
  /** Until when code of the agent's may be what sends a write. */
  #scriptUntil = 0;
  /** The tab is being closed or given back, so no card could be answered in time. */
  #isEnding = false;
  #sockets: Sockets | undefined;
  #held: (Concern & { write: PausedWrite })[] = [];
  #approval: Approval | undefined;
  #refused: RefusedWrite | undefined;

  constructor(tab: ManagedTab, page: Page) {
    this.#tab = tab;
    this.#page = page;
    this.input = new UnapprovedInput(tab, page);
    this.pause = new WritePause(page, tab.policies, this.input);
    // A yes to the card as it was would cover a new entry too.
    this.input.on("entry", () => this.isHolding && this.#ask());
    page.frames.on("documentGone", ({ frame }) => frame === page.frames.main && this.#onPageLeft());
    page.frames.on("signal", (_document, signal) => {
      if (signal.type === "window_stopped") this.#onWindowStopped(siteOf(signal.address), signal.mode);
    });
    page.on("lost", () => void this.refuseHeld());
    // The browser has sent them by now, so a card must no longer say that they are held.
    page.on("debuggerLeft", () => void this.refuseHeld());
  }

  get isHolding(): boolean {
    return this.#held.length > 0;
  }

  get mayStillWrite(): boolean {
    return this.isHolding || this.input.mayBeSaved;
  }

  /** Starts following sockets. It is called along with the filter, so that an open site pays nothing. */
  start(): void {
    this.#sockets ??= new Sockets(this.#page);
  }

  /** While requests are not tracked, no socket is reported. */
  forgetSockets(): void {
    this.#sockets?.forget();
  }

  /** Whether a document could save an entry in a way that cannot be held back. */
  async mayMissWrites(document: PageDocument, deadline: Deadline): Promise<boolean> {
    const page = this.#page;
    return page.fallback.active || !page.tracksNetwork || (this.#sockets?.existIn(document, deadline) ?? true);
  }

  /** Call this before code of the agent's runs. It can wait for the person's input, and then send what it likes. */
  noteScript(): void {
    this.#scriptUntil = Number.POSITIVE_INFINITY;
  }

  /** Why a write was last refused, once. */
  takeRefused(): RefusedWrite | undefined {
    const refused = this.#refused;
    this.#refused = undefined;
    return refused;
  }

  decide(write: PausedWrite): void {
    const { owner, control } = this.#tab;
    const concern = this.#concernOf(write);
    const mode = concern ? this.input.modeOf(concern) : "open";
    if (!concern || mode === "open") {
      if (this.input.isUntouched && write.body !== undefined) this.#pagesOwn.set(fingerprintOf(write), true);
      return void write.release();
    }
    const [site = ""] = concern.sites;
    if (mode === "ask" && owner.runtime.approvals.isGranted({ ...concern, session: owner.id }))
      return void write.release();
    // Nobody waits for a beacon's answer, and nearly all of them are statistics. Nor does a page that has been left.
    if (write.type === "Ping" || concern.isFromLeftPage) return void write.refuse();
    if (control.state === "stopped" || this.#isEnding || this.#held.length >= MAX_HELD) return void write.refuse();
    const error = this.#refusalOf(write, mode, site);
    if (error) {
      this.#refused = { error, failsAction: write.type === "Document" || this.input.mayBeSaved };
      return void write.refuse();
    }
    this.#held.push({ write, ...concern });
    this.#ask();
  }

  /** Call this when a mode has changed. No card may release a write to a site that has become read-only. */
  refuseIfReadOnly(): void {
    const { modes } = this.#tab.policies;
    const barred = this.#held.find((each) => [this.input.modeOf(each), modes.of(each.write.url)].includes("read_only"));
    if (!barred) return;
    this.#refused = { error: siteReadOnly(barred.sites.join(", ")), failsAction: true };
    void this.refuseHeld();
  }

  /** Why the person cannot be asked about a write, if they cannot. */
  #refusalOf(write: PausedWrite, mode: SiteMode, site: string): PillionError | undefined {
    if (mode === "read_only") return siteReadOnly(site);
    if (this.#tab.owner.mode !== "extension") return approvalUnavailable(site);
    const recovery = "If you mean to write, use the site's own link or button, or go to that very address.";
    return this.#navigatorOf(write) === "agent" ? approvalRequired(site, recovery) : undefined;
  }

  /** Takes the person's answer, if it is to this tab's card. */
  onAnswer(approval: Approval): void {
    if (approval !== this.#approval) return;
    this.#approval = undefined;
    if (approval.answer === "decline") {
      this.#refused = { error: personDeclined(), failsAction: true };
      void this.refuseHeld();
      return;
    }
    this.#tab.owner.runtime.approvals.use(approval);
    this.input.noteApproved("all");
    for (const { write } of this.#held.splice(0)) void write.release();
  }

  /** From now on no card is shown for a write, as the tab is being closed or given back. */
  async refuseFromNowOn(): Promise<void> {
    this.#isEnding = true;
    await this.refuseHeld();
  }

  /** What a page sends as its tab closes cannot be held, so one with entries that nobody has approved is emptied first. */
  async prepareToClose(): Promise<void> {
    if (this.#page.loss || !this.mayStillWrite) return;
    const discarded = Deadline.within(DISCARD_MS, () => this.#page.discard()).catch(ignore);
    await Promise.all([this.refuseFromNowOn(), discarded, sleep(IN_FLIGHT_MS), this.input.outwaitLeftPages()]);
  }

  /** Whether a document that would put the debugger out must be kept from loading. The person may go anywhere. */
  get needsDebugger(): boolean {
    const isPersons = this.#page.navigation.initiator === "browser" || this.#tab.person.hasJustActed;
    return this.mayStillWrite && this.#tab.owner.mode === "extension" && !isPersons;
  }

  noteKeptOut(isMainFrame: boolean): void {
    const error = wouldEndWatch("Loading a PDF, an app link or a certificate warning in this tab");
    this.#refused = { error, failsAction: isMainFrame, isDocument: true };
  }

  /** The browser lets a paused request go on when the debugger leaves, so this must come first. */
  async refuseHeld(): Promise<void> {
    const refusals = this.#held.splice(0).map(({ write }) => write.refuse());
    const approval = this.#approval;
    this.#approval = undefined;
    this.#tab.owner.runtime.approvals.withdraw((each) => each === approval);
    await Promise.all(refusals);
  }

  /** Undefined for a write that no mode has a say in. */
  #concernOf(write: PausedWrite): Concern | undefined {
    const { person, policies } = this.#tab;
    const { modes } = policies;
    const destination = { addresses: [write.url], sites: [siteOf(write.url)], flow: undefined };
    const isLooser = (sender: string): boolean => isStricter(modes.of(write.url), modes.of(sender));
    const senders = this.#sendersOf(write);
    const navigator = this.#navigatorOf(write);
    // A redirect may lead to an address that writes, and going back to the answer to a form sends that form again.
    if (navigator === "agent") return this.isNavigationApproved ? undefined : destination;
    // A form or link of another window that is aimed at this tab is reported like the address bar.
    if (navigator === "browser") {
      const { origin, referer } = write.headers;
      const sender = origin && origin !== "null" ? origin : referer;
      return (sender ? isLooser(sender) : write.method !== "GET") ? destination : undefined;
    }
    // A script that has gone with its document may still have sent a last request, but no form.
    const mayBeScript =
      write.type === "Document"
        ? this.#scriptUntil === Number.POSITIVE_INFINITY
        : performance.now() < this.#scriptUntil;
    if (senders.some(isLooser))
      return !mayBeScript && (person.hasJustActed || person.holdsOwnPage) ? undefined : destination;
    if (person.hasJustActed) return undefined;
    if (isGraphqlQuery(write) || (write.body !== undefined && this.#pagesOwn.has(fingerprintOf(write))))
      return undefined;

    return this.input.concernOf(write, senders);
  }

  /** Who has started it, if it is a navigation of the tab. The person's own come from the browser. */
  #navigatorOf({ type, frameId }: PausedWrite): Initiator | undefined {
    const { frames, navigation } = this.#page;
    return type === "Document" && frameId === frames.main.id ? navigation.initiator : undefined;
  }

  /** The addresses that a write may have come from. The frame of a form is the one that it loads into, not the sender. */
  #sendersOf({ frameId, headers: { origin } }: PausedWrite): string[] {
    const { frames } = this.#page;
    const own = frames.get(frameId) ?? frames.main;
    if (origin && origin !== "null") return own.url.startsWith("about:") && !own.parentId ? [own.url] : [origin];
    return addressesAround(this.#page, own);
  }

  #ask(): void {
    const { owner, id: tabId, notifier } = this.#tab;
    const { url } = this.#page.frames.main;
    const values = this.input.entries();
    const sites = [...new Set(this.#held.flatMap((each) => each.sites))];
    const writes = this.#held.map(({ write }) => write);
    const cause = this.#held.findLast(({ flow }) => flow);
    const approval = owner.runtime.approvals.ask({
      session: owner.id,
      tabId,
      kind: "writes",
      url,
      sites,
      control: this.#held.every(({ control }) => control) ? EDITS : undefined,
      flow: cause?.flow,
      digest: hash("sha256", JSON.stringify([url, values, writes.map(fingerprintOf), this.lastAction])),
      question: {
        action: values.length > 0 ? "Let the page save these changes" : "Let the page send data",
        record: values.length > 0 ? "" : (this.lastAction?.record ?? ""),
        values,
        code: owner.runtime.scrubber.text(listRequests(writes)),
        note:
          values.length > 0 || !this.lastAction
            ? `The page sends this without a button being pressed. ${HELD_NOTE}`
            : `${HELD_NOTE} The agent's last step: ${this.lastAction.action}`,
      },
    });
    this.#approval = approval;
    if (approval.answer) this.onAnswer(approval);
    notifier.notify();
  }

  #onWindowStopped(site: string, mode: SiteMode): void {
    const recovery = advice`It goes to a new window, where it cannot be held. If you mean to write, send the step again with ${field("confirm", true)}.`;
    this.#refused = {
      error: mode === "ask" ? approvalRequired(site, recovery) : siteReadOnly(site),
      failsAction: true,
    };
  }

  #onPageLeft(): void {
    this.#scriptUntil = Math.min(this.#scriptUntil, performance.now() + AFTER_LEAVING_MS);
    this.#pagesOwn.clear();
    void this.refuseHeld();
  }
}

/** One line for each address, with the number of requests that go there. */
function listRequests(writes: PausedWrite[]): string {
  const counts = new Map<string, number>();
  for (const { method, url } of writes) counts.set(`${method} ${url}`, (counts.get(`${method} ${url}`) ?? 0) + 1);
  const lines = [...counts].map(([line, count]) => (count > 1 ? `${count} × ${line}` : line));
  return [...(lines.length > 1 ? [`${writes.length} requests:`] : []), ...lines].join("\n");
}

function fingerprintOf({ method, url, body }: PausedWrite): string {
  return hash("sha256", `${method} ${url} ${body}`);
}
