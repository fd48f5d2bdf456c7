import type { PageDocument } from "../../browser/page/document.ts";
import type { Initiator } from "../../browser/page/navigation.ts";
import type { Page } from "../../browser/page/page.ts";
import { clip } from "../../primitives/text.ts";
import type { KernelSignal } from "../../protocol/kernel.ts";
import { LIMITS } from "../../protocol/limits.ts";
import { commandFor, type PersonCommand } from "../../protocol/person.ts";
import type { Activity } from "../control/activity.ts";
import { TabDocuments } from "./documents.ts";
import type { ManagedTab } from "./managed-tab.ts";

/** A navigation that the page starts this soon after the person's input is their doing. */
const FOLLOWS_INPUT_MS = 3_000;

/** Turns what a tab reports into changes of control and of context. */
export class PersonWatcher {
  /** Frames that the agent has acted in: a new document in one of them revokes its context. */
  readonly actedIn = new Set<string>();
  /** The agent's own answer to a dialog is on its way. */
  answering = false;
  /** A popup's first navigation was started by its opener, before anything watched. */
  awaitsFirstDocument = false;
  readonly #tab: ManagedTab;
  /** Where the person acted last, unless the agent has acted since. */
  #lastUsed: PageDocument | undefined;
  /** The person has opened the browser's context menu, which tells the page nothing of how it ends. */
  #menuMayBeOpen = false;
  /** The person has led the tab to its present page, and the agent has not acted since. */
  #isOwnPage = false;
  #failedUrl: string | undefined;

  constructor(tab: ManagedTab) {
    this.#tab = tab;
  }

  /** Whether what the page does now follows from the person's input. */
  get causedByPerson(): boolean {
    return this.#tab.control.turn.held || this.hasJustActed;
  }

  /** Unlike a hold, which the agent gets by asking for help, this takes real input. */
  get hasJustActed(): boolean {
    return this.#lastUsed !== undefined && this.#tab.control.turn.sinceInput() < FOLLOWS_INPUT_MS;
  }

  /** The pages of a sign-in pass the person on by themselves, and may take any time over it. */
  get holdsOwnPage(): boolean {
    return this.#tab.control.turn.held && this.#isOwnPage;
  }

  /**
   * Whether a tab that this one has just opened may be the person's. They can take any time over a menu or a slow
   * page, and a tab that is wrongly kept costs less than one that is wrongly closed.
   */
  claimsPopup(): boolean {
    const claims = this.#tab.control.turn.held || this.#lastUsed !== undefined || this.#menuMayBeOpen;
    this.#menuMayBeOpen = false;
    return claims;
  }

  agentActs(frameId: string): void {
    this.actedIn.add(frameId);
    this.#lastUsed = undefined;
    this.#isOwnPage = false;
  }

  /** The agent may have taken the focus from another frame just before it learned that the person was using it. */
  restoreFocus(from: PageDocument): void {
    if (this.#lastUsed !== from) this.#lastUsed?.callNoWait("restoreFocus", undefined);
  }

  /** Applies to this tab a button that the person has pressed. */
  applyCommand(command: PersonCommand, activity: Omit<Activity, "at">): void {
    const { control, page, notifier } = this.#tab;
    control.applyCommand(command);
    if (command === "hand_back" || command === "done") endOngoingInputs(page);
    else {
      page?.foreground.sleep();
      page?.prompts.endAgentsTurn();
    }
    control.activity.add({ ...activity, at: new Date().toISOString() });
    notifier.notify();
  }

  watch(page: Page): void {
    page.frames.on("signal", (document, signal) => this.#onSignal(page, document, signal));
    page.frames.on("documentGone", (document) => this.#onDocumentGone(page, document));
    page.navigation.on("committed", (initiator, requestedAt) => this.#onCommit(page, initiator, requestedAt));
    page.navigation.on("traversed", () => this.#intervene(page, { kind: "navigation" }));
    page.on("download", (notice) => {
      const isRepeat = page.downloads.some(({ url, name }) => url === notice.url && !name && !notice.name);
      if (!this.causedByPerson && !isRepeat && page.downloads.length < LIMITS.listItems) page.downloads.push(notice);
    });
    page.on("dialog", () => this.#tab.control.turn.clearOngoingInput());
    page.on("dialogClosed", ({ type }) => {
      endOngoingInputs(page);
      if (!this.answering && !page.loss) this.#intervene(page, { kind: "click", name: `${type} dialog` });
      this.answering = false;
    });
  }

  #onSignal(page: Page, document: PageDocument, signal: KernelSignal): void {
    const { control, owner, display } = this.#tab;
    switch (signal.type) {
      case "delivery":
        document.deliveryReport = signal.report;
        break;
      case "intervention":
        document.interventions = signal.count;
        this.#lastUsed = document;
        this.#menuMayBeOpen = false;
        control.turn.setOngoingInput(document.serial, signal.ongoing);
        this.#intervene(
          page,
          { kind: signal.kind, ...(signal.name && { name: signal.name }) },
          this.#mayRecord(page, document) ? signal.record : undefined,
        );
        break;
      case "ongoing_input":
        control.turn.setOngoingInput(document.serial, signal.ongoing);
        display.refresh();
        break;
      case "copied":
        if (!new TabDocuments(this.#tab, page).refusal(document.frame))
          owner.clipboard.put(signal.content, document.frame.url);
        break;
      case "context_menu":
        this.#menuMayBeOpen = true;
        break;
      case "scrolling":
        control.turn.scroll();
        break;
      case "command":
        this.#onButton(signal.command);
        break;
      case "note":
      case "corner":
        owner.onPersonRequest(this.#tab, signal);
        break;
      case "shortcut":
        this.#onButton(commandFor(signal.shortcut, display.status));
        break;
      case "sensitive":
        owner.runtime.scrubber.learn(signal.value, page.frames.ownerUrl(document.frame));
        break;
    }
  }

  /** Whoever presses Stop in a tab is looking at it, so it must not close under them when the agent ends its task. */
  #onButton(command: PersonCommand | undefined): void {
    this.#tab.control.touched = true;
    if (command) this.#tab.owner.onPersonRequest(this.#tab, { type: "command", command });
  }

  /** The agent can read the record, which therefore gets no text from a document that the agent may not read. */
  #mayRecord(page: Page, { frame }: PageDocument): boolean {
    const { adoption, control } = this.#tab;
    // What the person does during a help request is often about a code.
    return !adoption?.suspension && !control.help && !new TabDocuments(this.#tab, page).refusal(frame);
  }

  #intervene(page: Page, activity: Omit<Activity, "at">, record?: string): void {
    const { control, owner, display, id, notifier } = this.#tab;
    const untouched = !control.touched;
    control.intervene();
    page.foreground.sleep();
    page.prompts.endAgentsTurn();
    // A stopped agent can still read its record.
    if (control.activity.add({ ...activity, at: new Date().toISOString() }) && !owner.stopped)
      owner.record({ type: "activity", tab_id: id, ...activity, record });
    if (untouched) owner.changed();
    display.refresh();
    notifier.notify();
  }

  #onDocumentGone(page: Page, { serial, frame }: PageDocument): void {
    const { control, display } = this.#tab;
    control.turn.setOngoingInput(serial, null);
    const main = frame === page.frames.main;
    if (main || this.actedIn.delete(frame.id)) {
      control.contexts.revoke(
        main && page.navigation.initiator === "browser" ? "human_intervention" : "document_changed",
      );
    }
    if (main) this.actedIn.clear();
    display.refresh();
  }

  #onCommit(page: Page, initiator: Initiator, requestedAt: number): void {
    const tab = this.#tab;
    const { url, failed } = page.frames.main;
    // The browser loads a new tab's blank page, and retries an error page, all by itself.
    const automatic = this.awaitsFirstDocument || (tab.blank && url === "about:blank") || url === this.#failedUrl;
    const inputAge = tab.control.turn.sinceInput() - (performance.now() - requestedAt);
    const afterInput = initiator === "page" && this.#lastUsed !== undefined && inputAge < FOLLOWS_INPUT_MS;
    this.#failedUrl = failed ? url : undefined;
    if (url !== "about:blank") this.awaitsFirstDocument = tab.blank = false;
    if (!(initiator === "browser" && !automatic) && !afterInput) return;
    this.#isOwnPage = true;
    tab.adoption?.suspend("out_of_band_navigation");

    this.#intervene(page, { kind: "navigation", ...(tab.owner.runtime.mayShow(url) && { name: clip(url, 200) }) });
  }
}

function endOngoingInputs(page: Page | undefined): void {
  for (const document of page?.frames.documents ?? []) document.callNoWait("endOngoingInput", undefined);
}
