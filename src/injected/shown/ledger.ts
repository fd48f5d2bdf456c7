import { isElement, isText, parentOf } from "../dom/flat-tree.ts";
import { isField } from "../dom/roles.ts";
import { isRendered } from "../dom/visibility.ts";
import { align, inPageOrder, type Replacement } from "./align.ts";
import { FactIndex } from "./fact-index.ts";
import { type Fact, type FactReader, isSelection, stateOf } from "./facts.ts";
import { gapsIn, type Loss, lossFinder } from "./losses.ts";
import { nearest } from "./places.ts";
import type { WriteLog, Writes } from "./writes.ts";

/** An action of the agent's, as the cause of a change. */
export interface Cause {
  target: Element | undefined;
  commits: boolean;
  /** It changes nothing that lasts. */
  isHarmless?: boolean;
  /** It puts a value or a tick of the agent's choice in its target. */
  setsValue?: boolean;
  /** The text that it enters. */
  entry?: string | undefined;
  /** It enters the first text of a field, which an editor may call empty until then, or text into a cell, which that names. */
  mayRenameTarget?: boolean;
  /** The agent has had the reply of the call that it belonged to. */
  answered?: boolean;
}

/** Facts that no longer hold, with what stands in their place. */
export interface Change extends Replacement {
  /** The nearest element around them that is still on show. */
  holder: Element;
  /** The node in the page that they came after, if any. */
  after: Node | null;
  /** Undefined if the page changed by itself. */
  cause: Cause | undefined;
}

const MAX_CHANGED = 10_000;
/** So few changes are looked at again whenever anything near them is written. */
const FEW = 60;

/**
 * A set of facts, and which of them no longer hold. It follows the page's writes rather than walking the page. Where the
 * page draws the same text with new nodes, the facts pass to those.
 */
export class Ledger {
  /** The text or label of each node. */
  #texts = new Map<Node, Fact>();
  #values = new Map<Node, Fact>();
  readonly #changes = new Map<Fact, Change>();
  readonly #disputed = new Set<Fact>();
  readonly #reader: FactReader;
  readonly #log: WriteLog;
  #builtIndex: FactIndex | undefined;

  constructor(reader: FactReader, log: WriteLog) {
    this.#reader = reader;
    this.#log = log;
  }

  get size(): number {
    return this.#texts.size + this.#values.size;
  }

  /** The text of a text node or an image, or the label of a control. */
  factOf(node: Node): Fact | undefined {
    return this.#texts.get(node);
  }

  valueFactOf(node: Node): Fact | undefined {
    return this.#values.get(node);
  }

  texts(): IterableIterator<Fact> {
    return this.#texts.values();
  }

  values(): IterableIterator<Fact> {
    return this.#values.values();
  }

  changeOf(fact: Fact): Change | undefined {
    return this.#changes.get(fact);
  }

  changes(): Change[] {
    return [...new Set(this.#changes.values())];
  }

  within(element: Element): Fact[] {
    return [...this.#index.within([element])];
  }

  /** Notes the other figure that an amount has been listed with, or that there is none. */
  dispute(fact: Fact, listed: Fact | undefined): void {
    fact.listedAs = listed && { text: listed.text, before: listed.before, after: listed.after };
    if (listed) this.#disputed.add(fact);
    else this.#disputed.delete(fact);
  }

  /** The amounts that are as they were shown, each as a change from the other figure that it was listed with. */
  disputes(): Change[] {
    return [...this.#disputed]
      .filter((fact) => !this.#changes.has(fact))
      .map(({ listedAs, ...fact }) => ({
        seen: [{ ...fact, ...listedAs }],
        now: [fact],
        holder: fact.place.element,
        after: null,
        cause: undefined,
      }));
  }

  /** Whether the ledger has this very fact. */
  has(fact: Fact): boolean {
    return this.#mapFor(fact).get(fact.node)?.text === fact.text;
  }

  add(fact: Fact): void {
    const facts = this.#mapFor(fact);
    const earlier = facts.get(fact.node);
    if (earlier) this.delete(earlier);
    facts.set(fact.node, fact);
    this.#builtIndex?.add(fact);
    if (fact.listedAs) this.#disputed.add(fact);
  }

  delete(fact: Fact): void {
    if (this.#mapFor(fact).get(fact.node) === fact) this.#mapFor(fact).delete(fact.node);
    this.#builtIndex?.delete(fact);
    this.#disputed.delete(fact);
    const change = this.#changes.get(fact);
    this.#changes.delete(fact);
    const [first, ...rest] = change?.seen.filter((other) => other !== fact) ?? [];
    if (change && first) change.seen = [first, ...rest];
  }

  /** Forgets all the facts of a change. */
  deleteChange({ seen }: Change): void {
    for (const fact of seen) this.#changes.delete(fact);
    for (const fact of seen) this.delete(fact);
  }

  /** Takes over the facts of another ledger, and forgets those whose replacements are all among them. The other is used up. */
  absorb(newer: Ledger, mustStay: (fact: Fact) => boolean): void {
    // A control that showed words beside its name may now have them as its name.
    const labelAround = ({ place }: Fact): Fact | undefined =>
      newer.factOf(nearest(place, ({ element }) => Boolean(newer.factOf(element)?.role))?.element ?? document);
    for (const change of this.changes()) {
      const isReplaced = change.now.length > 0 && change.now.every((fact) => newer.has(fact)) && replacesInKind(change);
      const isInLabel =
        change.now.length > 0 &&
        change.now.every((fact) => isText(fact.node) && labelAround(fact)?.text.includes(fact.text));
      if ((isReplaced || isInLabel) && !change.seen.some(mustStay)) this.deleteChange(change);
    }
    if (this.size === 0)
      [this.#texts, this.#values, this.#builtIndex] = [newer.#texts, newer.#values, newer.#builtIndex];
    else for (const fact of [...newer.texts(), ...newer.values()]) this.add(fact);
    for (const [fact, change] of newer.#changes) this.#changes.set(fact, change);
    for (const change of this.changes()) {
      if (this.#changes.size <= MAX_CHANGED) break;
      // These are the rows that a long list has dropped.
      if (change.seen.every(({ place }) => place.listed?.element.isConnected === false)) this.deleteChange(change);
    }
  }

  /** Catches up with the page. Whatever has newly changed is put down to `cause`. */
  update(writes: Writes | undefined, cause: Cause | undefined): void {
    if (writes && this.size > 0) {
      const writtenIn = elementsAround(writes);
      this.#retest(this.#affectedBy(writes, writtenIn), cause, writtenIn);
    }
    // A field's value changes without a mutation record.
    for (const fact of this.#values.values())
      if (isElement(fact.node) && isField(fact.node) && fact.node.isConnected)
        this.#retestValue(fact, fact.node, cause);
  }

  /**
   * Finds the texts that a style sheet or a pseudo-class has hidden or brought back, which leaves no record either. Of the
   * records of lists it looks only at `record`.
   */
  updateVisibility(record: Element | undefined, causeOf: (fact: Fact) => Cause | undefined): void {
    const isInDoubt = (fact: Fact): boolean =>
      fact.kind === "text" && fact.node.isConnected && this.#changes.has(fact) === isRendered(fact.place.element);
    const doubtful = [...this.#index.unlistedTexts, ...this.#index.within(record ? [record] : [])].filter(isInDoubt);
    for (const [cause, facts] of Map.groupBy(doubtful, causeOf)) this.#retest(facts, cause, new Set());
  }

  /** Reads a control's label again, as styles and labels elsewhere can change it. */
  updateLabel(fact: Fact, cause: Cause | undefined): void {
    const now = this.#reader.labelNow(fact);
    const holds = !now || (now.text === fact.text && now.role === fact.role);
    this.#note(fact, holds ? undefined : now, cause);
  }

  #mapFor({ kind }: Fact): Map<Node, Fact> {
    return kind === "value" ? this.#values : this.#texts;
  }

  /** The facts of most replies are absorbed before the page has written anything, and need no index of their own. */
  get #index(): FactIndex {
    this.#builtIndex ??= new FactIndex([...this.texts(), ...this.values()]);
    return this.#builtIndex;
  }

  #affectedBy({ rewritten, restyled }: Writes, writtenIn: Set<Node>): Fact[] {
    const inside = this.#index.within([...rewritten.keys(), ...restyled]);
    const around = [...writtenIn].flatMap((node) => [this.factOf(node) ?? [], this.valueFactOf(node) ?? []].flat());
    const isFew = this.#changes.size <= FEW;
    const changed = [...this.#changes].flatMap(([fact, { holder }]) => {
      const isAffected = fact.node.isConnected
        ? writtenIn.has(holder) || inside.has(fact)
        : rewritten.has(holder) || !holder.isConnected || (isFew && writtenIn.has(holder));
      return isAffected ? fact : [];
    });
    return [...[...inside, ...around].filter((fact) => !this.#changes.has(fact)), ...changed];
  }

  /** Labels and images are read again only if they are among `writtenIn`. */
  #retest(facts: Fact[], cause: Cause | undefined, writtenIn: Set<Node>): void {
    const lossOf = lossFinder(this.#log);
    const losses: Loss[] = [];
    // The facts of one change are paired with their replacements together.
    const whole = new Set(facts.map((fact) => this.#changes.get(fact) ?? fact));
    for (const fact of [...whole].flatMap((each) => ("seen" in each ? each.seen : each))) {
      const { node, kind } = fact;
      const loss = lossOf(fact);
      const isInDoubt = writtenIn.has(node) || this.#changes.has(fact);
      if (loss) losses.push(loss);
      else if (!isElement(node)) this.#changes.delete(fact);
      else if (kind === "value") this.#retestValue(fact, node, cause);
      else if (isInDoubt && kind === "label") this.updateLabel(fact, cause);
      else if (isInDoubt) this.#retestImage(fact, node, cause);
    }
    for (const [holder, group] of Map.groupBy(losses, (loss) => loss.holder)) this.#pairUp(holder, group, cause);
  }

  #retestImage(fact: Fact, image: Element, cause: Cause | undefined): void {
    const now = this.#reader.within([image]).find(({ node, kind }) => node === image && kind === "text");
    this.#note(fact, now?.text === fact.text ? undefined : now, cause);
  }

  #retestValue(fact: Fact, element: Element, cause: Cause | undefined): void {
    const value = stateOf(element) ?? (isSelection(fact) ? "not selected" : fact.text);
    const change = this.#changes.get(fact);
    if (value === (change?.now[0] ?? fact).text && change?.now.length !== 0) return;
    // A value that the agent's action has changed, and the page then changes again, is the page's doing.
    this.#changes.delete(fact);
    if (value !== fact.text) this.#note(fact, { ...fact, text: value, place: this.#reader.places.of(element) }, cause);
  }

  /** Notes that a control says something else, or with `now` undefined, that it says what it did. */
  #note(fact: Fact, now: Fact | undefined, cause: Cause | undefined): void {
    const earlier = this.#changes.get(fact);
    if (!now) this.#changes.delete(fact);
    else if (earlier?.now[0]?.text !== now.text || earlier.now[0].node !== fact.node)
      this.#changes.set(fact, { seen: [fact], now: [now], holder: fact.place.element, after: null, cause });
  }

  /** Pairs the facts that have left an element with what has come into the same gaps. */
  #pairUp(holder: Element, losses: Loss[], cause: Cause | undefined): void {
    const since = losses.reduce((earliest, { fact }) => Math.min(earliest, fact.shownAt), Infinity);
    const isKnown = (child: Element): boolean => this.#holdsFact(child);
    for (const { after, lost, arrivals } of gapsIn(holder, losses, { log: this.#log, since, isKnown })) {
      const nodes = new Set(lost.map(({ node }) => node));
      // What has only moved here is accounted for by its own fact.
      const now = this.#reader.within(arrivals).filter((fact) => {
        const own = this.#mapFor(fact).get(fact.node);
        return !own || nodes.has(fact.node) || this.#changes.has(own) || own.shownAt > since;
      });
      const { kept, replaced } = align(inPageOrder(lost), now);
      for (const replacement of replaced) {
        // The first cause stays: what the agent's own action has taken away is not news when it changes again.
        const causes = replacement.seen.map((fact) => (this.#changes.get(fact) ?? { cause }).cause);
        const change = { ...replacement, holder, after, cause: causes.includes(undefined) ? undefined : causes[0] };
        for (const fact of replacement.seen) this.#changes.set(fact, change);
      }
      this.#passToNewNodes(kept);
    }
  }

  #passToNewNodes(kept: [old: Fact, fresh: Fact][]): void {
    for (const [old] of kept) this.#changes.delete(old);
    for (const [old] of kept) this.delete(old);
    for (const [{ shownPlace, address, entered, listedAs }, fresh] of kept) {
      // The agent may have been shown the new node itself.
      if (!this.#mapFor(fresh).has(fresh.node))
        this.add({ ...fresh, shownPlace, address, ...(entered && { entered }), ...(listedAs && { listedAs }) });
    }
  }

  /** Whether the first thing in an element is a fact that still holds. */
  #holdsFact(element: Element): boolean {
    const walker = document.createTreeWalker(element, NodeFilter.SHOW_ELEMENT | NodeFilter.SHOW_TEXT);
    let node: Node | null = element;
    for (let count = 0; node && count < 40; count++, node = walker.nextNode()) {
      const fact = this.#texts.get(node);
      if (fact) return !this.#changes.has(fact);
    }
    return false;
  }
}

/** A read of controls alone does not say what became of the text that stood among them. */
function replacesInKind({ seen, now }: Change): boolean {
  return now.some(({ kind }) => kind === "text") || seen.every(({ kind }) => kind !== "text");
}

/** The elements in which something was written, and the fields whose labels those are. */
function elementsAround({ rewritten, restyled }: Writes): Set<Node> {
  const around = new Set<Node>();
  const fields: Element[] = [];
  for (const element of [...rewritten.keys(), ...restyled]) {
    for (let each: Element | null = element; each && !around.has(each); each = parentOf(each)) {
      around.add(each);
      if (each instanceof HTMLLabelElement && each.control) fields.push(each.control);
    }
  }
  for (const field of fields) around.add(field);
  return around;
}
