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
import {
  approvalRequired,
  approvalUnavailable,
  type FieldValue,
  isStricter,
  personDeclined,
  type SiteMode,
  siteReadOnly,
  strictest,
} from "../../protocol/approvals.ts";
import type { PillionError } from "../../protocol/errors.ts";
import type { Approval, Control, FlowApproval } from "../control/approvals.ts";
import type { ManagedTab } from "./managed-tab.ts";
import { addressesAround, hasCredentials, isGraphqlQuery, isSameSite, siteOf } from "./write-rules.ts";

/** Allowing this lets the agent's entries on a site save themselves. Buttons still ask. */
export const EDITS: Control = { key: "edits", label: "changes to fields" };

/** How long after a hover, a link or the opening of a menu a write is put down to it. */
const AFTER_INPUT_MS = 2_000;
/** A page that is left may send its unsaved entries just after the next one has come. */
const AFTER_LEAVING_MS = 1_000;
/** Most pages that save by themselves do so within three seconds of an entry. */
const AUTOSAVE_MARGIN_MS = 1_000;
const DISCARD_MS = 1_500;
/** How long a request that the page has just sent may take to be reported. */
const IN_FLIGHT_MS = 200;
const MAX_HELD = 50;
const HELD_NOTE = "It is held until you answer, but Cancel on the browser's debugging bar would let it go.";

/** The places whose mode calls for approval. The mode itself is looked up when it is needed, as it may change. */
export interface Restricted {
  addresses: string[];
  sites: string[];
  flow: FlowApproval | undefined;
}

/** A field that the agent changes, with its ref. */
export type Edit = FieldValue & { ref: number };

/** The entries that an approval covers: all, as its card has listed them, or those of one control's form or record. */
export type CoveredEdits = "all" | { document: PageDocument; refs: number[] } | undefined;

/** Input of the agent's that nobody has approved, in one document. */
interface Unapproved extends Restricted {
  url: string;
  /** The fields that were changed, by ref. A page may save those at any later time. */
  edits: Map<number, FieldValue>;
  /** Until when a write counts although no field was changed, or the document has gone. */
  until: number;
  /** Until when a write may follow from input that has nothing to do with a field, such as a click on a link. */
  otherInputUntil: number;
}

/** Why a write needs approval. It has a `control` if it follows from nothing but the agent's entries. */
type Concern = Restricted & { control?: Control | undefined };

export interface RefusedWrite {
  error: PillionError;
  /** It was a form, or the person said no, so the action that led to it has failed. */
  failsAction: boolean;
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
  readonly #tab: ManagedTab;
  readonly #page: Page;
  readonly #unapproved = new Map<PageDocument, Unapproved>();
  /** The writes that the page has sent before anybody touched it, such as a heartbeat. */
  readonly #pagesOwn = new QuickLRU<string, true>({ maxSize: 200 });
  #isUntouched = true;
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
    page.frames.on("documentGone", (document) => this.#onGone(document));
    page.frames.on("signal", (document, signal) => {
      if (signal.type !== "intervention") return;
      this.#isUntouched = false;
      // The person has taken the form over, and their own entries must be able to save themselves.
      if (/^(?:edit|paste|select)$/.test(signal.kind)) this.#unapproved.delete(document);
    });
    page.on("lost", () => void this.refuseHeld());
  }

  get isHolding(): boolean {
    return this.#held.length > 0;
  }

  get mayStillWrite(): boolean {
    return this.isHolding || this.#edited.length > 0;
  }

  /** The documents with entries that nobody has approved, and that can still be sent. */
  get #edited(): [PageDocument, Unapproved][] {
    return [...this.#unapproved].filter(
      ([{ gone }, { edits, until }]) => edits.size > 0 && (!gone || performance.now() < until),
    );
  }

  /** Starts following sockets. It is called along with the filter, so that an open site pays nothing. */
  start(): void {
    this.#sockets ??= new Sockets(this.#page);
  }

  /** Whether a document could save an entry in a way that cannot be held back. */
  async mayMissWrites(document: PageDocument, deadline: Deadline): Promise<boolean> {
    const page = this.#page;
    return page.fallback.active || !page.tracksNetwork || (this.#sockets?.existIn(document, deadline) ?? true);
  }

  /** Call this before input that nobody has approved: an entry, other input to a field, or any other input. */
  noteUnapproved(
    document: PageDocument,
    { addresses, sites, flow }: Restricted,
    input: Edit | "field" | "other",
  ): void {
    const { edits = new Map<number, FieldValue>(), otherInputUntil = 0 } = this.#unapproved.get(document) ?? {};
    const edit = typeof input === "string" ? undefined : input;
    if (edit) edits.set(edit.ref, { name: edit.name, value: edit.value, secret: edit.secret });
    const until = performance.now() + AFTER_INPUT_MS;
    this.#unapproved.set(document, {
      addresses,
      sites,
      flow,
      url: this.#page.frames.ownerUrl(document.frame),
      edits,
      until,
      otherInputUntil: input === "other" ? until : otherInputUntil,
    });
    this.#isUntouched = false;
    // A yes to the card as it was would cover this entry too.
    if (edit && this.isHolding) this.#ask();
  }

  /** Call this before input that the person has approved. The entries that their yes does not cover stay unapproved. */
  noteApproved(covered: CoveredEdits): void {
    const { id: session, runtime } = this.#tab.owner;
    for (const [document, input] of this.#unapproved) {
      if (covered === "all" || runtime.approvals.isGranted({ ...input, session })) input.edits.clear();
      else if (covered?.document === document) for (const ref of covered.refs) input.edits.delete(ref);
      input.otherInputUntil = 0;
      if (input.edits.size === 0) this.#unapproved.delete(document);
    }
    this.#isUntouched = false;
  }

  /** Call this before code of the agent's runs. It can wait for the person's input, and then send what it likes. */
  noteScript(): void {
    this.#scriptUntil = Number.POSITIVE_INFINITY;
  }

  /** The entries that nobody has approved, without those that a card has from the page itself. */
  unapprovedEdits(except?: { document: PageDocument; refs: number[] }): FieldValue[] {
    return this.#edited.flatMap(([document, { edits }]) =>
      document.gone
        ? []
        : [...edits].flatMap(([ref, edit]) => (document === except?.document && except.refs.includes(ref) ? [] : edit)),
    );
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
    const mode = concern ? this.#modeOf(concern) : "open";
    if (!concern || mode === "open") {
      if (this.#isUntouched && write.body !== undefined) this.#pagesOwn.set(fingerprintOf(write), true);
      return void write.release();
    }
    const [site = ""] = concern.sites;
    if (mode === "ask" && owner.runtime.approvals.isGranted({ ...concern, session: owner.id }))
      return void write.release();
    // Nobody waits for a beacon's answer, and nearly all of them are statistics.
    if (write.type === "Ping" || control.state === "stopped" || this.#isEnding || this.#held.length >= MAX_HELD)
      return void write.refuse();
    const error = this.#refusalOf(write, mode, site);
    if (error) {
      this.#refused = { error, failsAction: write.type === "Document" || this.#edited.length > 0 };
      return void write.refuse();
    }
    this.#held.push({ write, ...concern });
    this.#ask();
  }

  #modeOf({ addresses }: Restricted): SiteMode {
    const { modes } = this.#tab.policies;
    return strictest(addresses.map((address) => modes.of(address)));
  }

  /** Call this when a mode has changed. No card may release a write to a site that has become read-only. */
  refuseIfReadOnly(): void {
    const { modes } = this.#tab.policies;
    const barred = this.#held.find((each) => [this.#modeOf(each), modes.of(each.write.url)].includes("read_only"));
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
    this.noteApproved("all");
    for (const { write } of this.#held.splice(0)) void write.release();
  }

  /** Waits until the page has had the time to save the agent's last entry, so that this is stopped before the debugger leaves. */
  async prepareToRelease(): Promise<void> {
    const ends = this.#edited.map(([{ gone }, { until }]) => until + (gone ? 0 : AUTOSAVE_MARGIN_MS));
    await this.#refuseUntil(Math.max(0, ...ends));
  }

  /** What a page sends as its tab closes cannot be held, so one with entries that nobody has approved is emptied first. */
  async prepareToClose(): Promise<void> {
    if (this.#page.loss || !this.mayStillWrite) return;
    const ends = this.#edited.map(([{ gone }, { until }]) => (gone ? until : performance.now() + IN_FLIGHT_MS));
    const discarded = Deadline.within(DISCARD_MS, () => this.#page.discard()).catch(ignore);
    await Promise.all([this.#refuseUntil(Math.max(0, ...ends)), discarded]);
  }

  async #refuseUntil(time: number): Promise<void> {
    this.#isEnding = true;
    await this.refuseHeld();
    if (time > performance.now()) await sleep(time - performance.now());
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
    const { frames } = this.#page;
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

    const causes = [...this.#unapproved].flatMap(([document, input]) => {
      const isRecent = performance.now() < input.until;
      const isLive = document.gone
        ? isRecent && (write.type === "Ping" || write.headers.referer === input.url.split("#")[0])
        : isRecent || input.edits.size > 0;
      // A frame may hand an entry to the page around it.
      const isItsSender = senders.some(
        (sender) => isSameSite(sender, input.url) || isSameSite(sender, frames.main.url),
      );
      const reachesSite =
        write.type === "Document" ||
        isSameSite(write.url, input.url) ||
        modes.names(write.url) ||
        hasCredentials(write);
      return isLive && isItsSender && reachesSite ? input : [];
    });
    if (causes.length === 0) return undefined;
    const followsOnlyEdits =
      causes.some(({ edits }) => edits.size > 0) &&
      causes.every(({ otherInputUntil }) => performance.now() >= otherInputUntil);
    return {
      addresses: [...new Set(causes.flatMap(({ addresses }) => addresses))],
      sites: [...new Set(causes.flatMap(({ sites }) => sites))],
      flow: causes.at(-1)?.flow,
      control: followsOnlyEdits ? EDITS : undefined,
    };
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
    const values = this.#edited.flatMap(([, { edits }]) => [...edits.values()]);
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

  #onGone(document: PageDocument): void {
    const input = this.#unapproved.get(document);
    for (const [other, { until }] of this.#unapproved)
      if (other.gone && other !== document && performance.now() > until) this.#unapproved.delete(other);
    if (input && input.edits.size > 0) input.until = performance.now() + AFTER_LEAVING_MS;
    else this.#unapproved.delete(document);
    if (document.frame !== this.#page.frames.main) return;
    this.#isUntouched = true;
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
