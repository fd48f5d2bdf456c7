import type { ReplyFate } from "../../protocol/kernel.ts";
import type { Dom } from "../dom/dom.ts";
import { contains, isElement } from "../dom/flat-tree.ts";
import type { Described } from "../dom/names.ts";
import type { DeferredWork } from "../runtime/messages.ts";
import { Additions } from "./additions.ts";
import { type Fact, FactReader, isSelection, type Walk } from "./facts.ts";
import { type Cause, type Change, Ledger } from "./ledger.ts";
import { LiveAmounts } from "./live-amounts.ts";
import { liesIn, type Place } from "./places.ts";
import { moment, WriteLog } from "./writes.ts";

/** What the reply that is being put together will have shown, once it has been delivered. */
interface Printed {
  facts: Ledger;
  /** The changes whose places it prints as they are now, or that it reports as gone. */
  outdated: Set<Fact>;
  route?: string;
  /** A refusal never shows what it is about, whatever else its reply prints, so that a blind retry fails again. */
  withheld: Set<Node | "route">;
  /** The changes that the call has accepted. */
  accepted: { seen: Fact[]; now: Fact[] }[];
  /** The agent has asked to read, and is not only told what has changed. */
  isRead?: boolean;
}

const MAX_ENTRIES = 8;

/**
 * What the agent has been shown of this document, which the `as_seen` check compares the page with.
 *
 * Whatever prints for the agent calls `recordText`, `recordControl` and `recordImage` for each thing that it prints,
 * `recordCovered` for a stretch that it has printed whole, and `recordGone` for what it reports as gone. None of that
 * counts until the daemon says, with its next call, that the reply was delivered.
 */
export class ShownState {
  readonly reader: FactReader;
  readonly writes: WriteLog;
  readonly facts: Ledger;
  readonly additions = new Additions();
  /** The agent's latest actions that entered text. */
  readonly entries: { field: Element; text: string; replaced: string }[] = [];
  /** The address that the agent was last told. */
  route: string | undefined;
  /** The action that took the page from that address to the present one, if the reply has yet to say so. */
  routeCause: Cause | undefined;
  /** The agent's latest action, and when it ended. */
  lastAction: { cause: Cause; at: number } | undefined;
  readonly #deferred: DeferredWork;
  #printed: Printed;
  /** The action of the present call that changes are put down to. */
  #cause: Cause | undefined;
  #causes: Cause[] = [];
  #routeNow = currentRoute();
  readonly #liveAmounts: LiveAmounts;
  /** The row whose selection has just been recorded. */
  #lastRow: Place | undefined;

  constructor(dom: Dom, deferred: DeferredWork, walk: Walk) {
    this.reader = new FactReader(dom, walk);
    this.writes = new WriteLog(dom.mutations, () => this.update());
    this.facts = new Ledger(this.reader, this.writes);
    this.#liveAmounts = new LiveAmounts(this.facts);
    this.#deferred = deferred;
    this.#printed = this.#nothingPrinted();
  }

  // What is printed

  /** A read begins. Its reply gives the page's address too. */
  startRead(): void {
    this.#deferred.afterRead(() => {
      this.update();
      this.#printed.route = this.#routeNow;
    });
  }

  recordText(node: Text): void {
    this.#record(() => this.reader.text(node));
  }

  /** Takes any words that stand for an element, and keeps those of an image. */
  recordImage(element: Element, words: string): void {
    const name = /^\(image: (.*)\)$/s.exec(words)?.[1];
    if (name) this.#record(() => this.reader.image(element, name));
  }

  recordControl(described: Described): void {
    this.#record(() => this.reader.control(described));
  }

  /** For a control whose ref the agent may learn without being shown it. What it was shown earlier stands. */
  recordControlIfNew(described: Described): void {
    this.#deferred.afterRead(() => {
      const [label] = this.facts.factOf(described.element) ? [] : this.reader.control(described);
      if (label) this.facts.add(label);
    });
  }

  /** An element that a read has passed over, as it is not on show. */
  recordHidden(element: Element): void {
    this.#deferred.afterRead(() => this.additions.noteAmountsIn(element));
  }

  /** All that `root` holds from `start` up to `end` has been printed, so the agent knows what is no longer there. */
  recordCovered(root: Element, start?: Node, end?: Node): void {
    const follows = (one: Node, other: Node): boolean =>
      (other.compareDocumentPosition(one) & Node.DOCUMENT_POSITION_FOLLOWING) !== 0;
    this.#deferred.afterRead(() => {
      this.#printed.isRead = true;
      for (const change of this.facts.changes()) {
        const at = positionOf(change);
        const inStretch = (!start || at === start || follows(at, start)) && (!end || follows(end, at));
        if (inStretch && contains(root, change.holder))
          for (const fact of change.seen) this.#printed.outdated.add(fact);
      }
    });
  }

  /** The reply says that this node has gone. */
  recordGone(node: Node): void {
    const fact = this.facts.factOf(node);
    if (fact) this.#printed.outdated.add(fact);
    if (isElement(node)) {
      for (const { seen } of this.facts.changes())
        for (const each of seen) if (liesIn(each.place, node)) this.#printed.outdated.add(each);
    }
  }

  /** Whether a control has become another record's, or leads elsewhere, which its mark does not show. */
  meansSomethingElse(element: Element): boolean {
    const fact = this.facts.factOf(element);
    if (!fact) return false;
    const address = fact.address === undefined ? undefined : element.getAttribute("href");
    return (
      fact.address !== address ||
      (fact.shownPlace.allIds !== "" && fact.shownPlace.allIds !== this.reader.places.of(element).allIds)
    );
  }

  /** The reply of the daemon's last call has reached the agent with all that was printed for it, or it has not. */
  endReply(fate: ReplyFate): void {
    const { facts, outdated, route, withheld } = this.#printed;
    if (fate === "delivered") {
      // It takes a read, or a decision, to agree to an amount that keeps changing.
      const told = this.#printed.isRead ? [] : [...facts.texts(), ...outdated];
      const live = this.#liveAmounts.among(told).filter((fact) => !this.#isAccepted(fact));
      const listed = live.filter((fact) => !outdated.has(fact));
      for (const { node } of live) withheld.add(node);
      if (withheld.size > 0)
        for (const fact of [...facts.texts(), ...facts.values()]) if (withheld.has(fact.node)) facts.delete(fact);
      for (const fact of outdated) if (withheld.has(fact.node)) outdated.delete(fact);
      for (const change of this.facts.changes())
        if (change.seen.every((fact) => outdated.has(fact))) this.facts.deleteChange(change);
      for (const fact of outdated) if (this.facts.changeOf(fact)) this.facts.delete(fact);
      this.facts.absorb(facts, (fact) => withheld.has(fact.node));
      this.#liveAmounts.noteListed(listed);
      if (route !== undefined && !withheld.has("route")) this.route = route;
    } else {
      // The agent may have learned the ref of a new control, which must then be held to something.
      for (const fact of facts.texts())
        if (fact.kind === "label" && !facts.changeOf(fact) && !this.facts.factOf(fact.node)) this.facts.add(fact);
    }
    for (const cause of this.#causes.splice(0)) cause.answered = true;
    this.#printed = this.#nothingPrinted();
    this.#cause = undefined;
    this.routeCause = undefined;
  }

  /** The action is refused for these facts. */
  recordRefused(facts: Fact[], route: boolean): void {
    for (const { node } of facts) this.#printed.withheld.add(node);
    if (route) this.#printed.withheld.add("route");
  }

  /** The agent has accepted these changes, which a refusal had listed. They count as shown once the action is answered. */
  recordAccepted(seen: Fact[], now: Fact[], route: boolean): void {
    this.#printed.accepted.push({ seen, now });
    for (const fact of seen) this.#printed.outdated.add(fact);
    for (const fact of now) this.#printed.facts.add(fact);
    if (route) this.#printed.route = this.#routeNow;
  }

  // What the agent does

  /** From now until its reply, what changes in the page is put down to this action. */
  beginAction(cause: Cause): void {
    this.#cause = cause;
    this.#causes.push(cause);
    this.lastAction = { cause, at: moment() };
  }

  beginScrolling(): void {
    this.update();
    this.beginAction({ target: undefined, commits: false });
  }

  /** The agent knows what it has entered in a field, or that it has ticked it, without being told. */
  recordEntry(field: Element): void {
    // Typing comes here after each key.
    const continued = this.entries[0]?.field === field && this.#causes.length > 1 ? this.entries.shift() : undefined;
    const replaced = continued?.replaced ?? this.facts.valueFactOf(field)?.text ?? "";
    for (const fact of this.reader.value(field, this.facts.factOf(field)?.role ?? "")) {
      this.facts.add({ ...fact, entered: true });
      const printed = this.#printed.facts.valueFactOf(field);
      if (printed) this.#printed.facts.delete(printed);
      if (!isSelection(fact)) this.entries.unshift({ field, text: fact.text, replaced });
    }
    this.entries.length = Math.min(this.entries.length, MAX_ENTRIES);
  }

  /** Catches up with the page. By default, what has changed is put down to the present call's latest action, if any. */
  update(cause: Cause | undefined = this.#cause): void {
    const writes = this.writes.take();
    if (writes && !cause) this.#liveAmounts.noteUnpromptedWrites(writes.rewritten);
    this.facts.update(writes, cause);
    this.#printed.facts.update(writes, cause);
    if (writes && (this.route !== undefined || this.facts.size > 0))
      this.additions.note(writes.arrived, this.facts, cause);
    const [before, now] = [this.#routeNow, currentRoute()];
    if (now === before) return;
    this.#routeNow = now;
    this.routeCause = before === this.route || this.routeCause ? cause : undefined;
    if (this.routeCause) this.#printed.route = now;
  }

  /** Whether the address is not the one that the agent was last told. */
  get hasLeftRoute(): boolean {
    return this.route !== undefined && this.route !== this.#routeNow;
  }

  /** The page may have drawn an accepted text again, with a new node. */
  #isAccepted(fact: Fact): boolean {
    const isSame = ({ text, shownPlace }: Fact): boolean =>
      text === fact.text && shownPlace.element === fact.shownPlace.element;
    return this.#printed.accepted.some(({ seen, now }) => seen.includes(fact) || now.some(isSame));
  }

  #record(read: () => Fact[]): void {
    this.#deferred.afterRead(() => {
      for (const fact of read()) {
        const isEntered = fact.kind === "value" && this.facts.has(fact) && this.facts.valueFactOf(fact.node)?.entered;
        this.#printed.facts.add(isEntered ? { ...fact, entered: true } : fact);
        this.#recordSelection(fact.place.listed);
      }
    });
  }

  /** A row is selected by an attribute of its own, though it is no control. */
  #recordSelection(row: Place | undefined): void {
    if (!row || row === this.#lastRow) return;
    this.#lastRow = row;
    if (row.element.hasAttribute("aria-selected") || row.element.hasAttribute("aria-current"))
      for (const fact of this.reader.value(row.element, "row")) this.#printed.facts.add(fact);
  }

  #nothingPrinted(): Printed {
    return { facts: new Ledger(this.reader, this.writes), outdated: new Set(), withheld: new Set(), accepted: [] };
  }
}

/** A node in the page that stands where a change has happened. */
export function positionOf({ now, after, holder }: Change): Node {
  return [now[0]?.node, after].find((node) => node?.isConnected) ?? holder;
}

/** The address, less an anchor that only names a place in the page. */
export function currentRoute(): string {
  const { href, hash } = location;
  const name = hash.slice(1);
  const isAnchor = !/[/=!?&]/.test(name);
  return isAnchor ? (href.split("#")[0] ?? href) : href;
}
