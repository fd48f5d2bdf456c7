import { setTimeout as sleep } from "node:timers/promises";
import { EventEmitter } from "eventemitter3";
import type { PageDocument } from "../../browser/page/document.ts";
import type { Page } from "../../browser/page/page.ts";
import type { PausedWrite } from "../../browser/page/site-filter.ts";
import { type FieldValue, type SiteMode, strictest } from "../../protocol/approvals.ts";
import type { KernelSignal } from "../../protocol/kernel.ts";
import type { Control, FlowApproval } from "../control/approvals.ts";
import type { ManagedTab } from "./managed-tab.ts";
import { hasCredentials, isSameSite } from "./write-rules.ts";

/** Allowing this lets the agent's entries on a site save themselves. Buttons still ask. */
export const EDITS: Control = { key: "edits", label: "changes to fields" };

/** How long after a hover, a link or the opening of a menu a write is put down to it. */
const AFTER_INPUT_MS = 2_000;
/** A page that is left may send its unsaved entries just after the next one has come. */
export const AFTER_LEAVING_MS = 1_000;
/** More than the browser keeps alive for Back and Forward. */
const MAX_LEFT_PAGES = 20;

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
export type Concern = Restricted & { control?: Control | undefined; isFromLeftPage?: boolean };

export function isPersonsEdit(signal: KernelSignal): boolean {
  return signal.type === "intervention" && /^(?:edit|paste|select)$/.test(signal.kind);
}

/** The agent's input to one tab that nobody has approved, and the writes that may follow from it. */
export class UnapprovedInput extends EventEmitter<{ entry: []; changed: [] }> {
  /** Neither the agent nor the person has acted in the present page. */
  isUntouched = true;
  /** The person has pressed or typed in the tab since the agent's last entry. */
  isSeenByPerson = false;
  readonly #tab: ManagedTab;
  readonly #page: Page;
  readonly #inputs = new Map<PageDocument, Unapproved>();

  constructor(tab: ManagedTab, page: Page) {
    super();
    this.#tab = tab;
    this.#page = page;
    // A page that comes back from the browser's cache makes itself known before its address is.
    page.frames.on("document", (document) => page.navigation.isUnderWay() || this.#onDocument(document));
    page.navigation.on("committed", () => {
      for (const document of page.frames.documents) this.#onDocument(document);
    });
    page.frames.on("documentGone", (document) => this.#onGone(document));
    page.frames.on("signal", (document, signal) => {
      if (signal.type !== "intervention") return;
      this.isUntouched = false;
      this.isSeenByPerson = true;
      // The person has taken the form over, and their own entries must be able to save themselves.
      if (isPersonsEdit(signal)) this.#inputs.delete(document);
      this.emit("changed");
    });
  }

  /** Whether there are entries that can still be sent, if only by a page that has just been left. */
  get mayBeSaved(): boolean {
    return this.#edited.some(
      ([{ gone }, input]) => (!gone || performance.now() < input.until) && !this.#isGranted(input, EDITS),
    );
  }

  /** Whether the page has entries that the person has neither allowed nor taken over. */
  get awaitsPerson(): boolean {
    return !this.isSeenByPerson && this.#edited.some(([{ gone }, input]) => !gone && !this.#isGranted(input, EDITS));
  }

  /** The sites of the entries that are still in the page. */
  get sites(): string[] {
    return [...new Set(this.#edited.flatMap(([{ gone }, { sites }]) => (gone ? [] : sites)))];
  }

  get #edited(): [PageDocument, Unapproved][] {
    return [...this.#inputs].filter(([, input]) => input.edits.size > 0 && this.modeOf(input) !== "open");
  }

  modeOf({ addresses }: Restricted): SiteMode {
    const { modes } = this.#tab.policies;
    return strictest(addresses.map((address) => modes.of(address)));
  }

  /** The entries that are still in the page, without those that a card has from the page itself. */
  entries(except?: { document: PageDocument; refs: number[] }): FieldValue[] {
    return this.#edited.flatMap(([document, { edits }]) =>
      document.gone
        ? []
        : [...edits].flatMap(([ref, edit]) => (document === except?.document && except.refs.includes(ref) ? [] : edit)),
    );
  }

  /** Call this before input that nobody has approved: an entry, other input to a field, or any other input. */
  note(document: PageDocument, { addresses, sites, flow }: Restricted, input: Edit | "field" | "other"): void {
    const { edits = new Map<number, FieldValue>(), otherInputUntil = 0 } = this.#inputs.get(document) ?? {};
    const until = performance.now() + AFTER_INPUT_MS;
    this.#inputs.set(document, {
      addresses,
      sites,
      flow,
      url: this.#page.frames.ownerUrl(document.frame),
      edits,
      until,
      otherInputUntil: input === "other" ? until : otherInputUntil,
    });
    this.isUntouched = false;
    if (typeof input === "string") return;
    edits.set(input.ref, { name: input.name, value: input.value, secret: input.secret });
    this.isSeenByPerson = false;
    this.emit("entry");
    this.emit("changed");
  }

  /** Call this before input that the person has approved. The entries that their yes does not cover stay unapproved. */
  noteApproved(covered: CoveredEdits): void {
    for (const [document, input] of this.#inputs) {
      // No card lists the entries of a page that has been left.
      if ((covered === "all" && !document.gone) || this.#isGranted(input)) input.edits.clear();
      else if (covered !== "all" && covered?.document === document)
        for (const ref of covered.refs) input.edits.delete(ref);
      input.otherInputUntil = 0;
      if (input.edits.size === 0) this.#inputs.delete(document);
    }
    this.isUntouched = false;
    this.emit("changed");
  }

  /** What the person has allowed for the session ends with it, but the entries that it has covered stay allowed. */
  forgetGranted(): void {
    for (const [document, input] of this.#inputs) if (this.#isGranted(input, EDITS)) this.#inputs.delete(document);
  }

  #isGranted(input: Restricted, control?: Control): boolean {
    const { id: session, runtime } = this.#tab.owner;
    return runtime.approvals.isGranted({ ...input, session, control });
  }

  /** Resolves once no page that has been left can send its entries any more. */
  async outwaitLeftPages(): Promise<void> {
    const ms = Math.max(0, ...this.#edited.map(([{ gone }, { until }]) => (gone ? until - performance.now() : 0)));
    if (ms > 0) await sleep(ms);
  }

  /** Undefined for a write that follows from none of this input. */
  concernOf(write: PausedWrite, senders: string[]): Concern | undefined {
    const { modes } = this.#tab.policies;
    const found = [...this.#inputs].filter(([document, input]) => {
      const isRecent = performance.now() < input.until;
      const isLive = document.gone
        ? isRecent && (write.type === "Ping" || write.headers.referer === input.url.split("#")[0])
        : isRecent || input.edits.size > 0;
      // A frame may hand an entry to the page around it.
      const isItsSender = senders.some(
        (sender) => isSameSite(sender, input.url) || isSameSite(sender, this.#page.frames.main.url),
      );
      const reachesSite =
        write.type === "Document" ||
        isSameSite(write.url, input.url) ||
        modes.names(write.url) ||
        hasCredentials(write);
      return isLive && isItsSender && reachesSite;
    });
    if (found.length === 0) return undefined;
    const causes = found.map(([, input]) => input);
    const followsOnlyEdits =
      causes.some(({ edits }) => edits.size > 0) &&
      causes.every(({ otherInputUntil }) => performance.now() >= otherInputUntil);
    return {
      addresses: [...new Set(causes.flatMap(({ addresses }) => addresses))],
      sites: [...new Set(causes.flatMap(({ sites }) => sites))],
      flow: causes.at(-1)?.flow,
      control: followsOnlyEdits ? EDITS : undefined,
      isFromLeftPage: found.every(([{ gone }]) => gone),
    };
  }

  /** Back and Forward can bring a page back as it was, with its entries and its timers. */
  #onDocument(document: PageDocument): void {
    if (!this.#page.navigation.isFromHistory) return;
    for (const [earlier, input] of this.#inputs) {
      if (!earlier.gone || input.url !== this.#page.frames.ownerUrl(document.frame)) continue;
      this.#inputs.delete(earlier);
      this.#inputs.set(document, input);
      this.isUntouched = false;
    }
  }

  #onGone(document: PageDocument): void {
    const input = this.#inputs.get(document);
    if (input && input.edits.size > 0) input.until = performance.now() + AFTER_LEAVING_MS;
    else this.#inputs.delete(document);
    const left = [...this.#inputs.keys()].filter(({ gone }) => gone);
    for (const oldest of left.slice(0, -MAX_LEFT_PAGES)) this.#inputs.delete(oldest);
    if (document.frame === this.#page.frames.main) this.isUntouched = true;
  }
}
