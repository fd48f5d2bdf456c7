import { diffArrays } from "diff";
import { Children, contains, isElement, isText, parentOf } from "../dom/flat-tree.ts";
import { isField } from "../dom/roles.ts";
import { hidesContent, isRendered } from "../dom/visibility.ts";
import { type Fact, type FactReader, isSelection, stateOf } from "./facts.ts";
import { nearest, type Place } from "./places.ts";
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
export interface Change {
  seen: [Fact, ...Fact[]];
  now: Fact[];
  /** The nearest element around them that is still on show. */
  holder: Element;
  /** The node in the page that they came after, if any. */
  after: Node | null;
  /** Undefined if the page changed by itself. */
  cause: Cause | undefined;
}

/** Where a fact has left the page: `root` is the outermost node that went or was hidden with it. */
interface Loss {
  holder: Element;
  root: Node;
}

/** Beyond this many edits, two lists of facts are taken to have nothing in common. */
const MAX_EDITS = 300;
const MAX_CHANGED = 10_000;
/** So few changes are looked at again whenever anything near them is written. */
const FEW = 60;

/**
 * A set of facts, and which of them no longer hold. It follows the page's writes rather than walking the page. Where the
 * page draws the same text with new nodes, the facts pass to those.
 */
export class Ledger {
  /** The text or label of each node. */
  readonly #texts = new Map<Node, Fact>();
  readonly #values = new Map<Node, Fact>();
  readonly #changes = new Map<Fact, Change>();
  readonly #reader: FactReader;
  readonly #log: WriteLog;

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

  /** Whether the ledger has this very fact. */
  has(fact: Fact): boolean {
    return this.#mapFor(fact).get(fact.node)?.text === fact.text;
  }

  add(fact: Fact): void {
    const earlier = this.#mapFor(fact).get(fact.node);
    if (earlier) this.delete(earlier);
    this.#mapFor(fact).set(fact.node, fact);
  }

  delete(fact: Fact): void {
    if (this.#mapFor(fact).get(fact.node) === fact) this.#mapFor(fact).delete(fact.node);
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

  /** Takes over the facts of another ledger, and forgets those whose replacements are all among them. */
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
    for (const fact of [...newer.texts(), ...newer.values()]) this.add(fact);
    for (const [fact, change] of newer.#changes) this.#changes.set(fact, change);
    for (const change of this.changes()) {
      if (this.#changes.size <= MAX_CHANGED) break;
      // These are the rows that a long list has dropped.
      if (change.seen.every(({ place }) => place.listed?.element.isConnected === false)) this.deleteChange(change);
    }
  }

  /** Catches up with the page. Whatever has newly changed is put down to `cause`. */
  update(writes: Writes | undefined, cause: Cause | undefined): void {
    if (writes) this.#retest(this.#affectedBy(writes), cause);
    // A field's value changes without a mutation record.
    for (const fact of this.#values.values())
      if (isElement(fact.node) && isField(fact.node) && fact.node.isConnected)
        this.#retestValue(fact, fact.node, cause);
  }

  /** Finds the facts that a style sheet or a pseudo-class has hidden or brought back, which leaves no record either. */
  updateVisibility(matters: (fact: Fact) => boolean, causeOf: (fact: Fact) => Cause | undefined): void {
    const isInDoubt = (fact: Fact): boolean =>
      fact.kind === "text" &&
      matters(fact) &&
      fact.node.isConnected &&
      this.#changes.has(fact) === isRendered(fact.place.element);
    for (const [cause, facts] of Map.groupBy([...this.#texts.values()].filter(isInDoubt), causeOf))
      this.#retest(facts, cause);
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

  #affectedBy({ rewritten, restyled }: Writes): Fact[] {
    const around = new Set<Node>();
    for (const element of [...rewritten.keys(), ...restyled]) {
      for (let each: Element | null = element; each && !around.has(each); each = parentOf(each)) {
        around.add(each);
        if (each instanceof HTMLLabelElement && each.control) around.add(each.control);
      }
    }
    this.#writtenIn = around;
    const isWritten = inherited(({ element }) => rewritten.has(element) || restyled.has(element));
    const isFew = this.#changes.size <= FEW;
    return [...this.#texts.values(), ...this.#values.values()].filter((fact) => {
      const change = this.#changes.get(fact);
      if (!change) return around.has(fact.node) || isWritten(fact.place);
      if (fact.node.isConnected) return around.has(change.holder) || isWritten(fact.place);
      return rewritten.has(change.holder) || !change.holder.isConnected || (isFew && around.has(change.holder));
    });
  }

  /** The elements in which the latest writes were made, whose labels may have changed. */
  #writtenIn = new Set<Node>();

  #retest(facts: Fact[], cause: Cause | undefined): void {
    const lossOf = this.#lossFinder();
    const lost = new Map<Fact, Loss>();
    // The facts of one change are paired with their replacements together.
    for (const fact of new Set(facts.flatMap((each) => this.#changes.get(each)?.seen ?? each))) {
      const { node, kind } = fact;
      const loss = lossOf(fact);
      if (loss) lost.set(fact, loss);
      else if (kind === "value" && isElement(node)) this.#retestValue(fact, node, cause);
      else if (kind === "label" && (this.#writtenIn.has(node) || this.#changes.has(fact)))
        this.updateLabel(fact, cause);
      else if (kind === "text" && isElement(node) && this.#writtenIn.has(node)) this.#retestImage(fact, node, cause);
      else if (!isElement(node) || this.#changes.get(fact)?.now[0]?.node !== node) this.#changes.delete(fact);
    }
    for (const [holder, group] of Map.groupBy(lost, ([, loss]) => loss.holder)) this.#pairUp(holder, group, cause);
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

  /** Gives a function that says where a fact has left the page, or undefined if it is still there. */
  #lossFinder(): (fact: Fact) => Loss | undefined {
    const log = this.#log;
    const isHiddenHere = (element: Element): boolean =>
      !isRendered(element) || (log.wasRestyledSince(element, 0) && hidesContent(element, getComputedStyle(element)));
    const outermostGone = outermost(({ element }) => !element.isConnected);
    // Nothing inside an element that is not displayed is rendered, so its ancestors need no look if it is rendered itself.
    const outermostHidden = outermost(({ element }) => element.isConnected && isHiddenHere(element));
    return (fact) => {
      const { node, place, kind } = fact;
      // A field that is hidden is sent all the same.
      const mayHide = kind !== "value" && !(isElement(node) && isField(node));
      let gone: Place | undefined;
      if (!place.element.isConnected) gone = outermostHidden(place) ?? outermostGone(place);
      else if (mayHide && this.#wasHidden(fact, outermostHidden(place))) gone = outermostHidden(place);
      if (gone) return { holder: gone.parent?.element ?? document.documentElement, root: gone.element };
      if (!isText(node)) return undefined;
      if (log.hasArrivedSince(node, fact.shownAt) || parentOf(node) !== place.element)
        return { holder: place.element, root: node };
      // Two words that have swapped places say something else. A record that has moved is the same record.
      const hasMoved =
        log.hasArrivedSince(place.element, fact.shownAt) && !place.listed && place.element.childElementCount === 0;
      return hasMoved && place.parent?.element === parentOf(place.element) && place.parent
        ? { holder: place.parent.element, root: place.element }
        : undefined;
    };
  }

  /** An ancestor that has no box may still hold something that is on show, and a node may have been moved out of it. */
  #wasHidden({ place }: Fact, hidden: Place | undefined): boolean {
    if (!hidden || !contains(hidden.element, place.element)) return false;
    return !isRendered(place.element) || isRendered(hidden.element);
  }

  /** Pairs the facts that have left an element with what has come into the same gaps. */
  #pairUp(holder: Element, lost: [Fact, Loss][], cause: Cause | undefined): void {
    const since = lost.reduce((earliest, [{ shownAt }]) => Math.min(earliest, shownAt), Infinity);
    const roots = new Set(lost.map(([, { root }]) => root));
    const { arrivals, anchors } = this.#gapsOf(holder, roots, since);
    const anchorOf = (root: Node): Node | null => {
      const passed = new Set<Node>();
      let node: Node | null | undefined = root;
      while (node && !passed.has(node)) {
        passed.add(node);
        const neighbour = this.#log.formerNeighbourOf(node);
        const hasMoved = neighbour !== undefined && this.#log.hasArrivedSince(node, since);
        if (anchors.has(node) && !hasMoved) return anchors.get(node) ?? null;
        node = neighbour;
      }
      return null;
    };
    for (const [after, group] of Map.groupBy(lost, ([, { root }]) => anchorOf(root))) {
      const seen = inPageOrder(group.map(([fact]) => fact));
      const nodes = new Set(seen.map(({ node }) => node));
      // What has only moved here is accounted for by its own fact.
      const now = this.#reader.within(arrivals.get(after) ?? []).filter((fact) => {
        const own = this.#mapFor(fact).get(fact.node);
        return !own || nodes.has(fact.node) || this.#changes.has(own) || own.shownAt > since;
      });
      this.#compare(seen, now, { holder, after, cause });
    }
  }

  /** The runs of new children of an element, each under the old child that it follows, and that child for every child. */
  #gapsOf(
    holder: Element,
    roots: Set<Node>,
    since: number,
  ): { arrivals: Map<Node | null, Node[]>; anchors: Map<Node, Node | null> } {
    const arrivals = new Map<Node | null, Node[]>();
    const anchors = new Map<Node, Node | null>();
    let anchor: Node | null = null;
    const children = new Children(holder);
    for (let child = children.next(); child; child = children.next()) {
      const mayBeRevealed = isElement(child) && this.#log.wasRestyledSince(child, since) && !this.#holdsFact(child);
      if (roots.has(child) || this.#log.hasArrivedSince(child, since) || mayBeRevealed) {
        if (!arrivals.has(anchor)) arrivals.set(anchor, []);
        arrivals.get(anchor)?.push(child);
      } else if (isText(child) ? /\S/.test(child.data) : isElement(child) && child.checkVisibility()) anchor = child;
      anchors.set(child, anchor);
    }
    return { arrivals, anchors };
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

  #compare(seen: Fact[], now: Fact[], where: Omit<Change, "seen" | "now">): void {
    const isSame = (one: Fact, other: Fact): boolean =>
      one.text === other.text && one.kind === other.kind && one.place.allIds === other.place.allIds;
    const parts = diffArrays(seen, now, { comparator: isSame, maxEditLength: MAX_EDITS }) ?? [
      { removed: true, added: false, count: seen.length },
      { removed: false, added: true, count: now.length },
    ];
    const kept: [Fact, Fact][] = [];
    let hunk: { seen: Fact[]; now: Fact[] } = { seen: [], now: [] };
    const hunks = [hunk];
    let [seenAt, nowAt] = [0, 0];
    for (const { added, removed, count } of parts) {
      const [olds, news] = [
        added ? [] : seen.slice(seenAt, seenAt + count),
        removed ? [] : now.slice(nowAt, nowAt + count),
      ];
      seenAt += olds.length;
      nowAt += news.length;
      if (removed) hunk.seen = olds;
      else if (added) hunk.now = news;
      else {
        for (const [index, old] of olds.entries()) kept.push([old, news[index] ?? old]);
        hunk = { seen: [], now: [] };
        hunks.push(hunk);
      }
    }
    for (const each of hunks) this.#noteHunk(each.seen, each.now, where, kept);
    for (const [old] of kept) this.#changes.delete(old);
    for (const [old] of kept) this.delete(old);
    for (const [old, fresh] of kept) {
      // The agent may have been shown the new node itself, or it may have an unsettled fact of its own.
      if (!this.#mapFor(fresh).has(fresh.node))
        this.add({ ...fresh, shownPlace: old.shownPlace, address: old.address, ...(old.entered && { entered: true }) });
    }
  }

  #noteHunk(seen: Fact[], now: Fact[], where: Omit<Change, "seen" | "now">, kept: [Fact, Fact][]): void {
    const [first, ...rest] = seen;
    if (!first) return;
    const joined = (facts: Fact[]): string => facts.map(({ text }) => text.replace(/\s/g, "")).join("");
    const isText = ({ kind }: Fact): boolean => kind === "text";
    if (
      joined(seen) === joined(now) &&
      [...seen, ...now].every(isText) &&
      first.place.allIds === now[0]?.place.allIds
    ) {
      // The same words in other pieces, as when a search marks its hits.
      for (const old of rest) kept.push([old, now[0]]);
      for (const fresh of now) kept.push([first, fresh]);
      return;
    }
    const isOneForOne = seen.length === now.length && seen.every(({ kind }, index) => kind === now[index]?.kind);
    const groups: Pick<Change, "seen" | "now">[] = isOneForOne
      ? seen.map((fact, index) => ({ seen: [fact], now: now.slice(index, index + 1) }))
      : [{ seen: [first, ...rest], now }];
    for (const group of groups) {
      // The first cause stays: what the agent's own action has taken away is not news when it changes again.
      const earlier = group.seen.map((fact) => this.#changes.get(fact));
      const causes = earlier.map((change) => (change ? change.cause : where.cause));
      const change = { ...where, ...group, cause: causes.includes(undefined) ? undefined : causes[0] };
      for (const fact of group.seen) this.#changes.set(fact, change);
    }
  }
}

/** A read of controls alone does not say what became of the text that stood among them. */
function replacesInKind({ seen, now }: Change): boolean {
  return now.some(({ kind }) => kind === "text") || seen.every(({ kind }) => kind !== "text");
}

/** Gives a function that finds the outermost place that matches, and asks about each place only once. */
function outermost(matches: (place: Place) => boolean): (place: Place) => Place | undefined {
  const found = new Map<Place, Place | undefined>();
  return (place) => {
    const path: Place[] = [];
    const known = nearest(place, (each) => found.has(each) || path.push(each) < 0);
    let result = known && found.get(known);
    for (const each of path.reverse()) {
      result ??= matches(each) ? each : undefined;
      found.set(each, result);
    }
    return result;
  };
}

function inherited(matches: (place: Place) => boolean): (place: Place) => boolean {
  const find = outermost(matches);
  return (place) => find(place) !== undefined;
}

/** Facts may have been shown at different times, and their nodes may have left the page, so their places give the order. */
export function inPageOrder(facts: Fact[]): Fact[] {
  const pathOf = ({ node, place, index }: Fact): number[] => {
    const path = isText(node) ? [index] : [];
    for (let each: Place | undefined = place; each; each = each.parent) path.push(each.index);
    return path.reverse();
  };
  const compare = (one: number[], other: number[]): number => {
    const at = one.findIndex((step, depth) => step !== other[depth]);
    return at < 0 ? one.length - other.length : (one[at] ?? 0) - (other[at] ?? -1);
  };
  return facts
    .map((fact) => ({ fact, path: pathOf(fact) }))
    .sort((one, other) => compare(one.path, other.path) || one.fact.shownAt - other.fact.shownAt)
    .map(({ fact }) => fact);
}
