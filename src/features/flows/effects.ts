import { isWrite, type TrackedRequest } from "../../browser/page/requests.ts";
import type { Session } from "../../core/sessions/session.ts";
import type { ManagedTab } from "../../core/tabs/managed-tab.ts";
import type { KernelSignal } from "../../protocol/kernel.ts";
import { goesToOwnSite, isRejected, isUnanswered } from "../actions/index.ts";
import { canCommit, isEntry, isPersonsInput } from "./commits.ts";
import type { PlannedStep } from "./plan.ts";
import { eventsOf } from "./session-events.ts";

interface Write {
  tab: ManagedTab;
  request: TrackedRequest;
}

/** Follows one attempt at one row, to say at any moment whether the site may have saved anything of it. */
export class RowEffects {
  /** Whether the person has done more than hold the tab. */
  personActed = false;
  /** A step has failed after it had sent something, so it cannot simply be run again. */
  wasCutShort = false;
  readonly #session: Session;
  readonly #steps: PlannedStep[];
  readonly #onRisk: () => void;
  /** The steps that may commit, and that have sent something or are about to. */
  readonly #sent = new Set<number>();
  readonly #writes: Write[] = [];
  /** Those that uploads have sent, whether or not they count as saving the row. */
  readonly uploads: Write[] = [];
  #current: PlannedStep | undefined;
  #hasEntries = false;
  #personMayHaveSent = false;

  /** `onRisk` is called before a step that may commit, and as soon as anything else shows that the row may be saved. */
  constructor(session: Session, steps: PlannedStep[], onRisk: () => void) {
    this.#session = session;
    this.#steps = steps;
    this.#onRisk = onRisk;
    eventsOf(session)
      .on("requested", this.#onRequest)
      .on("signal", this.#onSignal)
      .on("navigating", this.#onNavigation);
  }

  dispose(): void {
    eventsOf(this.#session)
      .off("requested", this.#onRequest)
      .off("signal", this.#onSignal)
      .off("navigating", this.#onNavigation);
  }

  begin(index: number): void {
    const step = this.#steps[index];
    this.#current = step;
    this.#hasEntries ||= step !== undefined && isEntry(step.source);
    if (!step?.mayCommit) return;
    this.#onRisk();
    this.#sent.add(index);
  }

  failed(index: number, hasSentNothing: boolean): void {
    if (hasSentNothing) this.#sent.delete(index);
    else this.wasCutShort = true;
  }

  /** The tab is the person's from now on, and they can send whatever of the row is in its form. */
  leaveToPerson(): void {
    if (this.#hasEntries) this.#notePerson();
  }

  /** `watched` says that every request since the row began was seen. */
  mayBeSaved(watched: boolean): boolean {
    if (this.#personMayHaveSent || this.#writes.length > 0) return true;
    return [...this.#sent].some((index) => !(watched && this.#onlyLeadsToTheForm(index)));
  }

  /** A click that sent no write, before any value was entered and with a commit still to come, has saved nothing. */
  #onlyLeadsToTheForm(index: number): boolean {
    const firstEntry = this.#steps.findIndex(({ source }) => isEntry(source));
    const lastCommit = this.#steps.findLastIndex(({ mayCommit }) => mayCommit);
    return index < firstEntry && index < lastCommit && this.#steps[index]?.source.commit === undefined;
  }

  get unanswered(): Write | undefined {
    // A page hands an upload to its form only once it has the whole answer.
    const isOpen = (write: Write): boolean =>
      this.uploads.includes(write) ? write.request.endedAt === undefined : isUnanswered(write.request);
    return [...this.uploads, ...this.#writes.filter(isOwn)].find((write) => write.tab.page && isOpen(write));
  }

  /** A write that the site refused, or that never reached it. A page may say "Saved" all the same. */
  get rejected(): TrackedRequest | undefined {
    const all = [...this.uploads, ...this.#writes];
    const own = all.filter(isOwn);
    if (own.length > 0) return own.find(({ request }) => isRejected(request))?.request;
    // An application may keep its data on another site. One that cannot be reached is more likely a blocked tracker.
    return all.find(({ request: { status = 0 } }) => status >= 400)?.request;
  }

  readonly #onRequest = (tab: ManagedTab, request: TrackedRequest): void => {
    if (this.personActed && (isWrite(request) || (this.#hasEntries && request.type !== "Document"))) this.#notePerson();
    const source = this.#current?.source;
    if (!source || !isWrite(request)) return;
    if (source.action === "upload") this.uploads.push({ tab, request });
    // A page may send its write a moment after the click, when the wait for it has begun.
    const followsCommit = this.#sent.size > 0 && !isEntry(source) && source.action !== "goto";
    const isStatedSafe = source.commit === false && source.action === "upload";
    if (isStatedSafe || !(followsCommit || canCommit(source) || source.commit)) return;
    this.#writes.push({ tab, request });
    this.#onRisk();
  };

  /** Once the row's values are in the form, the person can send them, now or later. */
  readonly #onSignal = (_tab: ManagedTab, _document: unknown, signal: KernelSignal): void => {
    if (signal.type !== "intervention") return;
    this.personActed = true;
    if (this.#hasEntries && isPersonsInput(signal)) this.#notePerson();
  };

  readonly #onNavigation = (_tab: ManagedTab, _url: string, by: "agent" | "person"): void => {
    this.personActed ||= by === "person";
  };

  #notePerson(): void {
    this.#personMayHaveSent = true;
    this.#onRisk();
  }
}

function isOwn({ tab: { page }, request }: Write): boolean {
  return !page || goesToOwnSite(page, request);
}
