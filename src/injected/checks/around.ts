import { closest, contains, isElement, parentOf } from "../dom/flat-tree.ts";
import { isField, takesText } from "../dom/roles.ts";
import { type Fact, isSelected, isSelection } from "../shown/facts.ts";
import { liesIn, nearest, type Place, partOf } from "../shown/places.ts";
import {
  areAlike,
  DIALOGS,
  firstControlIn,
  firstRowOf,
  isItem,
  type RecordAround,
  recordsAround,
} from "../shown/records.ts";
import { positionOf, type ShownState } from "../shown/shown.ts";
import { submitsForm } from "./stakes.ts";

/** How a fact bears on an action: it identifies the target's record, is a heading over the target, or lies around it. */
export type Bearing = "record" | "heading" | "around";

const SECTIONS = "section,article,aside,nav,table,fieldset,figure,details,[role=region],[role=complementary]";
const PRESENT_PLACE = "[aria-current]:not([aria-current=false]),[aria-label*=breadcrumb i],[class*=breadcrumb i]";
/** A target with more text than this is a part of the page, such as an editor or a map, and not a thing in it. */
const MAX_OWN_TEXT = 300;

/**
 * What an action rests on. That is the target's record, and for an action that may commit, the headings over that. A
 * target without a record rests on its dialog, or else on the page, less navigation and the records of lists.
 */
export class Around {
  /** The target's innermost record. */
  readonly record: RecordAround | undefined;
  readonly #shown: ShownState;
  readonly #target: Element;
  readonly #commits: boolean;
  readonly #records: RecordAround[];
  readonly #firstRow: Element | undefined;
  readonly #dialog: Element | null;
  /** The form that the action sends. */
  readonly #form: Element | null;
  /** The record is all that lies around the target. */
  readonly #staysInRecord: boolean;
  #selectedRecords: Set<Element> | undefined;

  constructor(shown: ShownState, target: Element, commits: boolean) {
    this.#shown = shown;
    this.#target = target;
    this.#commits = commits;
    this.#records = recordsAround(target);
    this.record = this.#records[0];
    this.#firstRow = firstRowOf(target);
    this.#dialog = closest(target, (each) => each.matches(DIALOGS));
    const isEnter = takesText(target) || (isField(target) && !submitsForm(target));
    const form: unknown = isEnter || submitsForm(target) ? Reflect.get(target, "form") : null;
    this.#form = form instanceof HTMLFormElement ? form : null;
    // Enter in one row of a form sends all of its rows.
    const bounds = ({ element, kind }: RecordAround): boolean =>
      kind !== "similar" &&
      !(this.#form && this.#form !== element && contains(this.#form, element) && (isEnter || kind === "declared"));
    this.#staysInRecord = this.#records.some(bounds);
  }

  /** The smallest element that holds all the amounts that bear on the target. */
  get root(): Element {
    const own = this.#records.findLast(({ kind }) => kind === "repeated")?.element;
    return (this.#staysInRecord && own) || this.#dialog || document.documentElement;
  }

  /** `hasAmount` says that the fact, or what has replaced it, is an amount of money. */
  bearingOf(fact: Fact, hasAmount: boolean): Bearing | undefined {
    const { place } = fact;
    if (this.#isInRecord(place)) return "record";
    if (!this.#commits) return undefined;
    if (fact.kind === "value" && this.#form && isElement(fact.node) && this.#isSentWithForm(fact)) return "around";
    if (this.#dialog && !liesIn(place, this.#dialog)) return undefined;
    if (partOf(place, "heading") && this.#isOverTarget(fact)) return "heading";
    // A record that stands alone and names no price, such as a payment form, is paid for by the total beside it.
    if (this.#staysInRecord && !(hasAmount && this.#records.every(({ kind }) => kind !== "repeated"))) return undefined;
    return this.#dialog || this.#isInPage(fact, hasAmount) ? "around" : undefined;
  }

  /** Whether a fact lies so close that it matters even where the agent has read nothing near it. */
  isClose({ place }: Fact): boolean {
    return this.#isInRecord(place) || [this.#dialog, this.#form].some((scope) => scope && liesIn(place, scope));
  }

  #isInRecord(place: Place): boolean {
    const target = this.#target;
    if (!takesText(target) && liesIn(place, target) && target.textContent.length <= MAX_OWN_TEXT) return true;
    if (this.#firstRow && liesIn(place, this.#firstRow)) return true;
    const [own] = this.#records;
    const holder = nearest(place, ({ element }) => this.#records.some((record) => record.element === element));
    if (!holder || !own) return false;
    const record = this.#records.find(({ element }) => element === holder.element);
    if (record !== own && record?.kind !== "repeated") return false;
    // A record is not identified by the other records in it, unless it is one of a list itself or is about to be committed.
    const inner =
      place.listed && place.listed !== holder && liesIn(place.listed, holder.element) ? place.listed : undefined;
    if (!inner || contains(inner.element, target)) return true;
    return record === own && (own.kind === "repeated" || this.#commits);
  }

  #isSentWithForm({ node, place }: Fact): boolean {
    return this.#form !== null && (Reflect.get(node, "form") === this.#form || liesIn(place, this.#form));
  }

  #isInPage(fact: Fact, hasAmount: boolean): boolean {
    const { place } = fact;
    // Of the navigation, only what says where the agent is counts.
    if (partOf(place, "navigation"))
      return nearest(place, ({ element }) => element.matches(PRESENT_PLACE)) !== undefined;
    for (let record = place.listed; record; record = record.parent?.listed) {
      if (this.#isLayout(record)) continue;
      if (isSelection(fact) || this.#isSelected(record.element)) return true;
      const isPlainRow = !isItem(record.element) && record.ids === "";
      if (fact.kind === "value" && isPlainRow) continue;
      if (!record.isSummaryLine || !(hasAmount || this.#isProperty(fact, record))) return false;
    }
    return true;
  }

  /** The blocks on the way to the target are the page's layout however alike they look, and so are plain ones beside them. */
  #isLayout({ element, parent, ids }: Place): boolean {
    if (contains(element, this.#target)) return true;
    const own = parent && closest(this.#target, (each) => parentOf(each) === parent.element);
    if (!own || isItem(element) || ids !== "") return false;
    const isPlain =
      !firstControlIn(element) && (own.localName === element.localName || element.childElementCount === 0);
    return isPlain || areAlike(own, element);
  }

  /** Whether a fact is the value in a line such as "Recipient: Ada". */
  #isProperty({ node }: Fact, { element }: Place): boolean {
    const first = element.firstElementChild;
    if (first?.contains(node) && element.firstChild === first && first.matches("th,dt,label")) return false;
    if (first?.matches("th,dt,label") || /^\s*[^:：\d]{1,30}[:：]/.test(element.textContent))
      return !element.closest("[role=log]");
    return (
      element.childElementCount === 2 &&
      !element.matches("li,article") &&
      !element.closest("aside,[role=log],[role=feed]") &&
      !element.closest("table")
    );
  }

  /** "Delete selected" rests on which records the ticks stand beside. */
  #isSelected(record: Element): boolean {
    this.#selectedRecords ??= new Set(
      [...this.#shown.facts.values()].flatMap((fact) => (isSelected(fact) && fact.place.listed?.element) || []),
    );
    return this.#selectedRecords.has(record);
  }

  /** A heading is over the target if it comes before it, is not shut in a section of its own, and no peer comes between. */
  #isOverTarget(heading: Fact): boolean {
    const { facts } = this.#shown;
    const precedes = (one: Node, other: Node): boolean => {
      const [first, second] = inOneTree(one, other);
      return (first.compareDocumentPosition(second) & Node.DOCUMENT_POSITION_FOLLOWING) !== 0;
    };
    const rankOver = (fact: Fact): number | undefined => {
      const own = partOf(fact.place, "heading");
      const bound = nearest(
        own,
        (place) => place.listed === place || place.element.matches(SECTIONS) || contains(place.element, this.#target),
      );
      const isShut = bound && !contains(bound.element, this.#target) && bound.element.isConnected;
      if (!own || isShut || (bound?.listed === bound && !bound?.element.isConnected)) return undefined;
      return Number(own.element.getAttribute("aria-level") ?? own.element.localName[1]) || 6;
    };
    const rank = rankOver(heading);
    const change = facts.changeOf(heading);
    const at = change ? positionOf(change) : heading.node;
    if (rank === undefined || !precedes(at, this.#target)) return false;
    const own = partOf(heading.place, "heading")?.element;
    for (const other of facts.texts()) {
      const otherHeading = partOf(other.place, "heading")?.element;
      if (!otherHeading || otherHeading === own || facts.changeOf(other) || contains(otherHeading, at)) continue;
      if (this.record && contains(this.record.element, otherHeading)) continue;
      if ((rankOver(other) ?? 7) <= rank && precedes(at, other.node) && precedes(other.node, this.#target))
        return false;
    }
    return true;
  }
}

/** The nodes themselves, or the shadow hosts that stand for them in the innermost tree that holds both. */
function inOneTree(one: Node, other: Node): [Node, Node] {
  const withHosts = (node: Node): Node[] => {
    const chain = [node];
    for (let root = node.getRootNode(); root instanceof ShadowRoot; root = root.host.getRootNode())
      chain.push(root.host);
    return chain;
  };
  const others = withHosts(other);
  for (const first of withHosts(one)) {
    const second = others.find((each) => each.getRootNode() === first.getRootNode());
    if (second) return [first, second];
  }
  return [one, other];
}
