import { squeeze } from "../../primitives/text.ts";
import { closest, contains, parentOf } from "../dom/flat-tree.ts";
import { perRevision } from "../dom/mutations.ts";
import { hasAriaName } from "../dom/names.ts";
import { isControl, isEditingHost, isLabelledByContent } from "../dom/roles.ts";
import { eachText, isRendered, seenText } from "../dom/visibility.ts";
import { withoutClocks } from "../dom/volatility.ts";
import type { Described } from "../read/marks.ts";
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

export function factsOf(described: Described): Facts {
  const { element, role, name } = described;
  // A clickable card has no name, so its own text is all that identifies it.
  const around = recordOf(element);
  const record = around ?? (role === "clickable" ? element : null);
  return {
    label: labelOf(described),
    recordIds: record ? idsOf(record) : "",
    recordText: record
      ? recordPieces(record, name && role !== "clickable" ? element : null).map(({ text }) => text)
      : [],
    amounts: amountScope(element, around).amounts,
  };
}

export function labelOf({ element, role, name }: Described): string {
  const label =
    role === "clickable" && name.length > RECORD_TEXT_LENGTH ? role : `${role} ${withoutClocks(name)}`.trim();
  if (!isLabelledByContent(role) || !hasAriaName(element)) return label;
  // The words on a button count even where an aria-label hides them from its name; a counter on it does not.
  const words = squeeze(seenText(element, 80).replace(/[^\p{L}]+/gu, " "));
  return words && !name.includes(words) ? `${label} (${words})` : label;
}

const idsOf = perRevision((record: Element): string => {
  if (!record.hasAttributes()) return "";
  const identifying = [...record.attributes].filter(
    ({ name }) => name === "id" || name === "row-id" || (IDENTIFYING.test(name) && !NOT_IDENTIFYING.test(name)),
  );
  return identifying
    .map(({ name, value }) => `${name}=${value}`)
    .sort()
    .join(" ");
});

export interface Piece {
  node: Text;
  text: string;
}

/** What is typed into a record is not part of its identity. */
function isEntry(element: Element): boolean {
  const { localName } = element;
  return (
    localName === "textarea" ||
    localName === "select" ||
    (element.hasAttribute("contenteditable") && isEditingHost(element))
  );
}

/** The text nodes that make up a record's first characters, apart from `own`, whose text is its label. */
export function recordPieces(record: Element, own: Element | null): Piece[] {
  const shared = openingPieces(record);
  if (own === record) return [];
  return own && shared.some(({ node }) => contains(own, node)) ? gatherPieces(record, own) : shared;
}

const openingPieces = perRevision((record: Element): Piece[] => gatherPieces(record, null));

function gatherPieces(record: Element, own: Element | null): Piece[] {
  const pieces: Piece[] = [];
  let length = 0;
  eachText(
    record,
    (node) => {
      const text = withoutClocks(squeeze(node.data.slice(0, 400)));
      if (text) pieces.push({ node, text });
      length += text.length;
      return length < RECORD_TEXT_LENGTH;
    },
    (element) => element === own || isEntry(element),
  );
  return pieces;
}

/** Where the amounts that bear on a node are: its record, else its form or dialog, else its parent block. */
export function amountScope(
  element: Element,
  record: Element | null = recordOf(element),
): { scope: Element | null; amounts: string[] } {
  if (record && amountsOf(record).length > 0) return { scope: record, amounts: amountsOf(record) };
  const owner: unknown = Reflect.get(element, "form");
  const form = owner instanceof HTMLFormElement ? owner : closest(element, (each) => each.matches(FORMS));
  if (form && amountsOf(form).length > 0) return { scope: form, amounts: amountsOf(form) };
  // A form that holds only its button takes its price from the block around it.
  const block = record ? null : parentBlock(element);
  return { scope: block, amounts: block ? amountsOf(block) : [] };
}

/** The nearest block around a node, passing over wrappers that hold nothing but controls. */
function parentBlock(element: Element): Element | null {
  const blockAround = (node: Element): Element | null =>
    closest(parentOf(node), (each) => !/^(?:inline|contents)/.test(getComputedStyle(each).display));
  let block = blockAround(element);
  while (block && holdsOnlyControls(block)) {
    const outer = blockAround(block);
    if (!outer || outer.matches("html,body,main,[role=main]")) break;
    block = outer;
  }
  return block;
}

const holdsOnlyControls = perRevision(
  (block: Element): boolean =>
    block.childElementCount < 10 && eachText(block, ({ data }) => !/\S/.test(data), isControl),
);

const amountsOf = perRevision((scope: Element): string[] => amountsRead(scope, ({ data }) => data));

/** For each amount of a scope, whether all its digits lie in known text. The same number elsewhere says nothing of it. */
export function whichAmountsKnown(scope: Element, isKnown: (node: Text) => boolean): boolean[] {
  const garbled = amountsRead(scope, (node) =>
    isKnown(node) ? node.data : node.data.replace(/\d/g, (digit) => (digit === "0" ? "1" : "0")),
  );
  return amountsOf(scope).map((amount, index) => amount === garbled[index]);
}

function amountsRead(scope: Element, textOf: (node: Text) => string): string[] {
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
    (element) => isEntry(element) || element.childElementCount > LONG_LIST,
  );
  return nodes;
}
