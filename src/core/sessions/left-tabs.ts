import { hash } from "node:crypto";
import { EventEmitter } from "eventemitter3";
import type { Link } from "../../browser/links/link.ts";
import { emulate } from "../../browser/page/emulation.ts";
import type { Page } from "../../browser/page/page.ts";
import { ignore } from "../../primitives/trace.ts";
import { approvalPending, approvalUnavailable, personDeclined } from "../../protocol/approvals.ts";
import type { Approval } from "../control/approvals.ts";
import type { ManagedTab } from "../tabs/managed-tab.ts";
import { DEFAULT_POLICIES } from "../tabs/policies.ts";
import { isPersonsEdit, type UnapprovedInput } from "../tabs/unapproved-input.ts";

const NOTE = "The agent has given this tab back. The page cannot save them until you allow it, or click or type there.";
const IF_DECLINED = {
  closes: "Decline closes the tab.",
  stays: "If you decline, reload the page to be rid of them.",
};

interface Endings {
  release(): Promise<void>;
  /** Undefined for a tab that may hold work of the person's. */
  close: (() => Promise<void>) | undefined;
}

interface LeftTab extends Endings {
  tab: ManagedTab;
  link: Link;
  page: Page;
  input: UnapprovedInput;
  card: Approval | undefined;
}

/**
 * The tabs that an agent has given back with entries that nobody has approved. A page may save those at any later time,
 * so the debugger stays and refuses its writes, until the person allows them, uses the tab, or the page is gone. No
 * session has such a tab meanwhile.
 */
export class LeftTabs extends EventEmitter<{ ended: [tab: ManagedTab, link: Link] }> {
  readonly #left = new Set<LeftTab>();
  /** A watch takes a moment to end, as a page that has just been left may still send its entries. */
  readonly #ending = new Map<LeftTab, Promise<void>>();

  get all(): ManagedTab[] {
    return [...this.#left].map(({ tab }) => tab);
  }

  watch(tab: ManagedTab, page: Page, link: Link, endings: Endings): void {
    const left: LeftTab = { ...endings, tab, page, link, input: tab.policies.writesOf(page).input, card: undefined };
    this.#left.add(left);
    tab.display.hide();
    tab.policies.change(page, DEFAULT_POLICIES).catch(ignore);
    emulate(page, {}).catch(ignore);
    page.foreground.sleep();
    page.prompts.endAgentsTurn();
    if (link.mode === "extension") left.card = ask(left);
    const check = (): void => this.#check(left);
    page.on("lost", check);
    page.frames.on("documentGone", check).on("signal", (_document, signal) => {
      // An edit in any frame counts, as no card would say why the person's own text is not saved.
      if (isPersonsEdit(signal)) left.input.noteApproved("all");
      check();
    });
    check();
  }

  /** What the agent is told of these tabs, which it has just given back. */
  warningsFor(tabIds: string[]): string[] {
    return this.all
      .filter(({ id }) => tabIds.includes(id))
      .map(
        ({ id }) =>
          `The entries in tab ${id} are not saved: its page can send them once the person allows it or uses the tab.`,
      );
  }

  /** Call this when a card has been answered, or a mode has changed. */
  checkAll(): void {
    for (const left of this.#left) this.#check(left);
  }

  /** Taking a tab attaches the debugger anew, which would end the watch. One that is ending would release the tab again. */
  async requireNotLeft(link: Link, tabId: string): Promise<void> {
    for (const [left, ended] of this.#ending) if (left.link === link && left.tab.id === tabId) await ended;
    const left = this.#find(link, tabId);
    if (!left) return;
    const why = "The tab has entries of an earlier task that the person has not approved.";
    const useAnother = { recovery: `${why} Use another tab.` };
    if (!left.card) throw approvalUnavailable(left.input.sites.join(", ")).with(useAnother);
    if (left.card.answer === "decline") throw personDeclined().with(useAnother);
    throw approvalPending().with({ recovery: `${why} Tell them, and adopt it once they have answered.` });
  }

  /** For a tab that the person has put to another use, such as recording a flow. */
  forget(link: Link | undefined, tabId: string): void {
    const left = this.#find(link, tabId);
    if (left) this.#end(left, () => left.tab.dispose());
  }

  #find(link: Link | undefined, tabId: string): LeftTab | undefined {
    return [...this.#left].find((each) => each.link === link && each.tab.id === tabId);
  }

  #check(left: LeftTab): void {
    const { tab, page, input, card, close, release } = left;
    if (!this.#left.has(left)) return;
    const isDeclined = card?.answer === "decline";
    if (isDeclined) tab.policies.writesOf(page).pause.decline();
    // After a no, a click is not enough: the person may only be on their way to undoing the entries.
    if (!isDeclined && (card?.answer || input.isSeenByPerson)) input.noteApproved("all");
    if (page.loss || input.entries().length === 0) this.#end(left, release);
    else if (isDeclined && close && !tab.control.touched) this.#end(left, close);
  }

  #end(left: LeftTab, ending: () => Promise<void>): void {
    const { tab, link, card } = left;
    this.#left.delete(left);
    tab.owner.runtime.approvals.withdraw((each) => each === card);
    const ended = ending()
      .catch(ignore)
      .then(() => {
        this.#ending.delete(left);
        this.emit("ended", tab, link);
      });
    this.#ending.set(left, ended);
  }
}

function ask({ tab, page, input, close }: LeftTab): Approval {
  const values = input.entries();
  return tab.owner.runtime.approvals.ask({
    session: tab.owner.id,
    tabId: tab.id,
    kind: "entries",
    url: page.frames.main.url,
    sites: input.sites,
    digest: hash("sha256", JSON.stringify(values)),
    question: {
      action: "Leave these entries in the page",
      values,
      note: `${NOTE} ${IF_DECLINED[close ? "closes" : "stays"]}`,
    },
  });
}
