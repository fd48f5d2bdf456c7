import type { Dom } from "../dom/dom.ts";
import type { Described } from "../dom/names.ts";
import type { DeferredWork } from "../runtime/messages.ts";
import { FactReader, type Facts, labelOf } from "./facts.ts";

/** The facts of a node as the agent was shown them, and the number of the read that did so. */
export interface ShownFacts extends Facts {
  read: number;
}

/** The facts of a node that has been shown and not yet recorded. They match nothing, so it passes no check. */
const NO_FACTS: Facts = { label: "", recordIds: "", recordText: [], amounts: [] };

/**
 * What the agent has been shown of this document. Views, `changes` and the replies to actions write it. The `as_seen`
 * check compares the page with it, and `changes` uses it to leave out what is not news.
 */
export class ShownState {
  readonly facts: FactReader;
  readonly #deferred: DeferredWork;
  readonly #facts = new WeakMap<Element, ShownFacts>();
  /** What was last printed after each control's ref. */
  readonly #marks = new WeakMap<Element, string>();
  /** Each text as it was last printed. `read` is 0 if only `changes` has printed it. */
  readonly #texts = new WeakMap<Text, { data: string; read: number }>();
  /** The nodes acted on, as they were afterwards. Until a reply prints that, a later step is held to their old labels. */
  readonly #pendingLabels = new Map<Element, Described>();
  #read = 0;

  constructor(dom: Dom, deferred: DeferredWork) {
    this.facts = new FactReader(dom.mutations);
    this.#deferred = deferred;
  }

  /** The number of the latest read that the agent asked for. */
  get currentRead(): number {
    return this.#read;
  }

  startRead(): void {
    this.#read++;
  }

  // Facts

  factsOf(element: Element): ShownFacts | undefined {
    return this.#facts.get(element);
  }

  /** Records the facts of a node that a read has just printed. Returns whether they differ from those shown before. */
  recordFacts(described: Described): boolean {
    const { element } = described;
    const read = this.#read;
    const before = this.#facts.get(element);
    if (!before || before.read === read) {
      this.#facts.set(element, { ...NO_FACTS, read });
      this.#deferred.afterReply(() => this.#facts.set(element, { ...this.facts.factsOf(described), read }));
      return false;
    }
    const now = this.facts.factsOf(described);
    this.#facts.set(element, { ...now, read });
    return JSON.stringify({ ...now, read: before.read }) !== JSON.stringify(before);
  }

  /** For output that gives a node its first ref, but may not print enough to replace what the agent knew of it. */
  recordFactsIfNew(described: Described): void {
    if (!this.#facts.has(described.element)) this.recordFacts(described);
  }

  // Marks

  markOf(element: Element): string | undefined {
    return this.#marks.get(element);
  }

  recordMark(element: Element, body: string): void {
    this.#marks.set(element, body);
  }

  // Text

  /** Records a text that a read has just printed. */
  recordText(node: Text): void {
    this.#texts.set(node, { data: node.data, read: this.#read });
  }

  /** Records a text that `changes` has just printed. That does not count as reading it again. */
  recordChangedText(node: Text): void {
    if (!this.knowsText(node)) this.#texts.set(node, { data: node.data, read: 0 });
  }

  /** Returns whether the text had been shown. */
  forgetText(node: Text): boolean {
    return this.#texts.delete(node);
  }

  /** Whether the text has been printed as it is now. */
  knowsText(node: Text): boolean {
    return this.#texts.get(node)?.data === node.data;
  }

  /** Whether a read later than `read` has printed the text as it is now. */
  wasReadAfter(node: Text, read: number): boolean {
    const last = this.#texts.get(node);
    return last !== undefined && last.read > read && last.data === node.data;
  }

  // The labels of the nodes acted on

  addPendingLabel(described: Described): void {
    this.#pendingLabels.set(described.element, described);
  }

  /** The reply to an action is about to print these labels. */
  commitPendingLabels(): void {
    for (const described of this.#pendingLabels.values()) {
      const facts = this.#facts.get(described.element);
      if (facts) facts.label = labelOf(described);
    }
    this.#pendingLabels.clear();
  }

  /** The action has failed, and its reply prints no labels. */
  dropPendingLabels(): void {
    this.#pendingLabels.clear();
  }
}
