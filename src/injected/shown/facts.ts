import { clip, squeeze } from "../../primitives/text.ts";
import type { Dom } from "../dom/dom.ts";
import { editorBoxOf } from "../dom/editors.ts";
import { isElement, isText, parentOf } from "../dom/flat-tree.ts";
import { hintFor } from "../dom/hints.ts";
import { type Described, describe, hasAriaName } from "../dom/names.ts";
import { isField, isLabelledByContent, isToggleInput } from "../dom/roles.ts";
import { checkedOf } from "../dom/states.ts";
import { seenText } from "../dom/visibility.ts";
import { amountsAt, type InContext } from "./amounts.ts";
import { type Place, Places } from "./places.ts";
import { moment } from "./writes.ts";

/** One thing that the page says: a piece of text, a control's label, or its value or tick. */
export interface Fact extends InContext {
  kind: "text" | "label" | "value";
  /** A text node, or the element of a control or an image. */
  node: Node;
  /** The role of a control, and empty for the rest. */
  role: string;
  /** The text inside a link or a button, which its name need not be. */
  content?: string;
  /** Where a link leads. */
  address: string | undefined;
  /** The place of the element, or of a text's parent. */
  place: Place;
  /** The place as it was shown. It differs from `place` once the page has drawn the same thing with new nodes. */
  shownPlace: Place;
  /** The position of a text among its parent's elements. */
  index: number;
  /** When it was shown, as a `moment`. */
  shownAt: number;
  /** The agent entered this value itself. */
  entered?: boolean;
  /** Another figure that a reply has since listed for this amount, without that counting as shown. */
  listedAs?: InContext | undefined;
}

/** What a walk of the rendered tree reports. The walker itself belongs to the views. */
export interface FactVisitor {
  text(node: Text): boolean;
  control(described: Described): boolean;
  image(element: Element, name: string): boolean;
  frame(): boolean;
}

export type Walk = (root: Node, visitor: FactVisitor) => unknown;

const MAX_IMAGE_NAME = 150;
const HINT = "hint=";
const MAX_READ = 3_000;
const CONTEXT_CHARS = 24;
const SELECTION_STATES = ["aria-selected", "aria-pressed", "aria-current"];

/** Reads facts from the page as it is now. */
export class FactReader {
  readonly places: Places;
  readonly #dom: Dom;
  readonly #walk: Walk;

  constructor(dom: Dom, walk: Walk) {
    this.#dom = dom;
    this.#walk = walk;
    this.places = new Places(dom.mutations);
  }

  text(node: Text): Fact[] {
    const parent = parentOf(node);
    const text = squeeze(node.data);
    return parent && text ? [this.#fact("text", node, parent, text)] : [];
  }

  image(element: Element, name: string): Fact[] {
    return [this.#fact("text", element, element, clip(name, MAX_IMAGE_NAME))];
  }

  /** The label of a control, and its value if it has one. */
  control(described: Described): Fact[] {
    const { element, role } = described;
    const label = this.#fact("label", element, element, labelOf(described));
    label.role = role;
    label.address = addressOf(element);
    label.content = isLabelledByContent(role) ? element.textContent : "";
    return [label, ...this.value(element, role)];
  }

  value(element: Element, role: string): Fact[] {
    // The hidden field through which an editor takes its keys holds nothing that the agent was shown.
    const value = element.localName === "textarea" && editorBoxOf(element) ? undefined : stateOf(element);
    return value === undefined ? [] : [{ ...this.#fact("value", element, element, value), role }];
  }

  /** Everything that a view of these nodes would print, as far as that is worth comparing. */
  within(roots: Node[]): Fact[] {
    const facts: Fact[] = [];
    const add = (found: Fact[]): boolean => facts.push(...found) < MAX_READ;
    const visitor: FactVisitor = {
      text: (node) => add(this.text(node)),
      control: (described) => add(this.control(described)),
      image: (element, name) => add(this.image(element, name)),
      frame: () => true,
    };
    for (const root of roots) if (facts.length < MAX_READ) this.#walk(root, visitor);
    return facts;
  }

  /** The same control as it is now. A container was listed without a name, as its text was printed by itself. */
  labelNow({ node, role, text }: Fact): Fact | undefined {
    if (!isElement(node)) return undefined;
    const hasOwnRole = isLabelledByContent(role) || isField(node);
    if (text === "" && !hasOwnRole) return this.control({ element: node, role, name: "" })[0];
    // A role that markup does not give came from the node's surroundings, and is not worked out again.
    return this.control(describe(this.#dom, node, hasOwnRole ? undefined : role))[0];
  }

  #fact(kind: Fact["kind"], node: Node, element: Element, text: string): Fact {
    const place = this.places.of(element);
    const previous = isText(node) ? node.previousElementSibling : null;
    // Only a short piece can be a part of an amount.
    const mayBePart = kind !== "label" && text.length <= CONTEXT_CHARS && /\p{Nd}|\p{Sc}|^\S{1,4}$/u.test(text);
    return {
      kind,
      node,
      role: "",
      text,
      before: mayBePart ? textBeside(node, "previousSibling") : "",
      after: mayBePart ? textBeside(node, "nextSibling") : "",
      address: undefined,
      place,
      shownPlace: place,
      index: previous ? this.places.of(previous).index + 0.5 : -0.5,
      shownAt: moment(),
    };
  }
}

/** The words on a button count even where an aria-label hides them from its name. One with neither has its icon. */
function labelOf({ element, role, name }: Described): string {
  const hint = name === "" && role === "button" ? hintFor(element) : "";
  if (hint) return `${HINT}${hint}`;
  if (!isLabelledByContent(role) || !hasAriaName(element) || !/\p{L}/u.test(element.textContent)) return name;
  const words = squeeze(seenText(element, 80).replace(/[^\p{L}]+/gu, " "));
  return words && !name.includes(words) ? `${name} (${words})` : name;
}

function addressOf(element: Element): string | undefined {
  return element.localName === "a" || element.localName === "area"
    ? (element.getAttribute("href") ?? undefined)
    : undefined;
}

/** What a control holds, or whether it is ticked or selected. Undefined for one that has no such state. */
export function stateOf(element: Element): string | undefined {
  if (element instanceof HTMLSelectElement) return [...element.selectedOptions].map(({ label }) => label).join(", ");
  if (isField(element) && !isToggleInput(element))
    return /^(?:submit|button|reset|image)$/.test(element.type) ? undefined : element.value;
  const checked = checkedOf(element);
  if (checked !== undefined) return checked === "mixed" ? checked : checked ? "checked" : "unchecked";
  if (!element.hasAttributes()) return undefined;
  const state = SELECTION_STATES.map((name) => element.getAttribute(name)).find((value) => value !== null);
  if (state !== undefined) return state === "false" ? "not selected" : "selected";
  const stated = element.getAttribute("aria-valuetext") ?? element.getAttribute("aria-valuenow");
  if (stated !== null) return stated;
  // An editor that draws only the lines in sight changes its text as it scrolls.
  if (element.matches(".cm-content:has(> .cm-gap)")) return undefined;
  const isEditor = element instanceof HTMLElement && element.isContentEditable;
  return isEditor || element.matches("[role=combobox],[role=textbox]") ? squeeze(element.textContent) : undefined;
}

export function amountsOf(facts: Fact[]): string[] {
  return facts.flatMap((fact) => amountsAt(fact).amounts);
}

export function isAmount(fact: Fact): boolean {
  return amountsAt(fact).amounts.length > 0;
}

/** Facts as a refusal prints them. */
export function wordsOf(facts: Fact[]): string {
  return squeeze(facts.map(({ kind, role, text }) => (kind === "label" ? `${role} ${text}` : text)).join(" "));
}

export function isHint({ kind, text }: Fact): boolean {
  return kind === "label" && text.startsWith(HINT);
}

export function isSelection({ kind, text }: Pick<Fact, "kind" | "text">): boolean {
  return kind === "value" && /^(?:(?:un)?checked|mixed|(?:not )?selected)$/.test(text);
}

export function isSelected(fact: Pick<Fact, "kind" | "text">): boolean {
  return isSelection(fact) && !/^(?:un|not )/.test(fact.text);
}

/** The nearest text on one side of a node, within the few elements that might make up one price. */
function textBeside(node: Node, side: "previousSibling" | "nextSibling"): string {
  let text = "";
  let from: Node | null = node;
  for (let level = 0; from && level < 3 && text.trim().length < 4; level++, from = from.parentNode) {
    // The cell or line beside this one is another fact.
    if (level > 0 && isElement(from) && from.matches("td,th,li,p,tr,dd,h1,h2,h3")) break;
    let sibling = from[side];
    for (let count = 0; sibling && count < 3 && text.trim().length < 4; count++, sibling = sibling[side]) {
      const isSmall = isText(sibling) || (isElement(sibling) && sibling.childElementCount < 3 && !isField(sibling));
      const piece = isSmall ? (sibling.textContent ?? "") : "…";
      text = side === "nextSibling" ? `${text} ${piece}` : `${piece} ${text}`;
    }
  }
  return side === "nextSibling"
    ? squeeze(text.slice(0, 200)).slice(0, CONTEXT_CHARS)
    : squeeze(text.slice(-200)).slice(-CONTEXT_CHARS);
}
