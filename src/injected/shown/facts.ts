import { squeeze } from "../../primitives/text.ts";
import { closest, contains, parentOf } from "../dom/flat-tree.ts";
import type { Mutations } from "../dom/mutations.ts";
import { type Described, hasAriaName } from "../dom/names.ts";
import { isControl, isEditingHost, isLabelledByContent } from "../dom/roles.ts";
import { eachText, isRendered, seenText } from "../dom/visibility.ts";
import { withoutClocks } from "../dom/volatility.ts";
import { amountsIn, mentionsCurrency } from "./amounts.ts";

/** What a node means to the agent: its label, the record it belongs to, and the money at stake. */
export interface Facts {
  label: string;
  recordIds: string;
  /** The record's opening text, a piece for each text node. */
  recordText: string[];
  amounts: string[];
}

export const RECORD_TEXT_LENGTH = 40;
/** A list this long beside a button is data, not the button's price. */
const LONG_LIST = 200;

const RECORDS = "tr,li,article,[role=row],[role=listitem],[role=article]";
const FORMS = "form,dialog,[role=form],[role=dialog],[role=alertdialog]";
const IDENTIFYING = /^data-(?:.*[-_])?(?:[a-z]*(?:id|key)|uuid|guid|sku)$/;
const NOT_IDENTIFYING =
  /index|idx|position|test|(?:grid|valid|paid|void|fluid|solid|rapid|avoid|hotkey)$|^data-pillion/;

export function recordOf(element: Element): Element | null {
  return closest(element, (each) => each.matches(RECORDS));
}

export function labelOf({ element, role, name }: Described): string {
  const label =
    role === "clickable" && name.length > RECORD_TEXT_LENGTH ? role : `${role} ${withoutClocks(name)}`.trim();
  if (!isLabelledByContent(role) || !hasAriaName(element)) return label;
  // The words on a button count even where an aria-label hides them from its name; a counter on it does not.
  const words = squeeze(seenText(element, 80).replace(/[^\p{L}]+/gu, " "));
  return words && !name.includes(words) ? `${label} (${words})` : label;
}

export interface TextPiece {
  node: Text;
  text: string;
}

/** Reads the facts of nodes. What the nodes of one record or form share is worked out once for each revision of the DOM. */
export class FactReader {
  readonly #idsOf: (record: Element) => string;
  readonly #openingOf: (record: Element) => TextPiece[];
  readonly #amountsOf: (scope: Element) => string[];
  readonly #holdsOnlyControls: (block: Element) => boolean;

  constructor(mutations: Mutations) {
    this.#idsOf = mutations.cached(idsOf);
    this.#openingOf = mutations.cached((record) => openingText(record, null));
    this.#amountsOf = mutations.cached((scope) => readAmounts(scope, ({ data }) => data));
    this.#holdsOnlyControls = mutations.cached(holdsOnlyControls);
  }

  factsOf(described: Described): Facts {
    const { element, role, name } = described;
    // A clickable card has no name, so its own text is all that identifies it.
    const around = recordOf(element);
    const record = around ?? (role === "clickable" ? element : null);
    return {
      label: labelOf(described),
      recordIds: record ? this.#idsOf(record) : "",
      recordText: record
        ? this.recordPieces(record, name && role !== "clickable" ? element : null).map(({ text }) => text)
        : [],
      amounts: this.amountScope(element, around).amounts,
    };
  }

  /** The text nodes that make up a record's first characters, apart from `own`, whose text is its label. */
  recordPieces(record: Element, own: Element | null): TextPiece[] {
    const shared = this.#openingOf(record);
    if (own === record) return [];
    return own && shared.some(({ node }) => contains(own, node)) ? openingText(record, own) : shared;
  }

  /** Where the amounts that bear on a node are: its record, else its form or dialog, else its parent block. */
  amountScope(
    element: Element,
    record: Element | null = recordOf(element),
  ): { scope: Element | null; amounts: string[] } {
    if (record && this.#amountsOf(record).length > 0) return { scope: record, amounts: this.#amountsOf(record) };
    const owner: unknown = Reflect.get(element, "form");
    const form = owner instanceof HTMLFormElement ? owner : closest(element, (each) => each.matches(FORMS));
    if (form && this.#amountsOf(form).length > 0) return { scope: form, amounts: this.#amountsOf(form) };
    // A form that holds only its button takes its price from the block around it.
    const block = record ? null : this.#parentBlock(element);
    return { scope: block, amounts: block ? this.#amountsOf(block) : [] };
  }

  /** For each amount of a scope, whether all its digits lie in known text. The same number elsewhere says nothing of it. */
  whichAmountsKnown(scope: Element, isKnown: (node: Text) => boolean): boolean[] {
    // The digits of unknown text are altered, so an amount that comes out the same has none of them.
    const altered = readAmounts(scope, (node) =>
      isKnown(node) ? node.data : node.data.replace(/\d/g, (digit) => (digit === "0" ? "1" : "0")),
    );
    return this.#amountsOf(scope).map((amount, index) => amount === altered[index]);
  }

  /** The nearest block around a node, passing over wrappers that hold nothing but controls. */
  #parentBlock(element: Element): Element | null {
    const blockAround = (node: Element): Element | null =>
      closest(parentOf(node), (each) => !/^(?:inline|contents)/.test(getComputedStyle(each).display));
    let block = blockAround(element);
    while (block && this.#holdsOnlyControls(block)) {
      const outer = blockAround(block);
      if (!outer || outer.matches("html,body,main,[role=main]")) break;
      block = outer;
    }
    return block;
  }
}

function idsOf(record: Element): string {
  if (!record.hasAttributes()) return "";
  const identifying = [...record.attributes].filter(
    ({ name }) => name === "id" || name === "row-id" || (IDENTIFYING.test(name) && !NOT_IDENTIFYING.test(name)),
  );
  return identifying
    .map(({ name, value }) => `${name}=${value}`)
    .sort()
    .join(" ");
}

/** What is typed into a record is not part of its identity. */
function isEditable(element: Element): boolean {
  const { localName } = element;
  return (
    localName === "textarea" ||
    localName === "select" ||
    (element.hasAttribute("contenteditable") && isEditingHost(element))
  );
}

function openingText(record: Element, own: Element | null): TextPiece[] {
  const pieces: TextPiece[] = [];
  let length = 0;
  eachText(
    record,
    (node) => {
      const text = withoutClocks(squeeze(node.data.slice(0, 400)));
      if (text) pieces.push({ node, text });
      length += text.length;
      return length < RECORD_TEXT_LENGTH;
    },
    (element) => element === own || isEditable(element),
  );
  return pieces;
}

function holdsOnlyControls(block: Element): boolean {
  return block.childElementCount < 10 && eachText(block, ({ data }) => !/\S/.test(data), isControl);
}

function readAmounts(scope: Element, textOf: (node: Text) => string): string[] {
  const nodes = amountNodes(scope);
  if (!mentionsCurrency(nodes.map(({ data }) => data).join(" "))) return [];
  const shown = nodes.filter((node) => {
    const parent = parentOf(node);
    return !parent || (!/\d/.test(node.data) && !mentionsCurrency(node.data)) || isRendered(parent);
  });
  // Text of one element is one run of words; a framework may have split it anywhere.
  return amountsIn(
    shown.map((node, index) => (node.previousSibling === shown[index - 1] ? "" : " ") + textOf(node)).join(""),
  );
}

function amountNodes(scope: Element): Text[] {
  const nodes: Text[] = [];
  if (scope.children[LONG_LIST] && scope.matches("ul,ol,tbody")) return nodes;
  eachText(
    scope,
    (node) => nodes.push(node) > 0,
    (element) => isEditable(element) || element.childElementCount > LONG_LIST,
  );
  return nodes;
}
