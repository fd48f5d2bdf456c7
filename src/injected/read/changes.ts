import { clip, squeeze } from "../../primitives/text.ts";
import { FRAME_SLOT } from "../../protocol/kernel.ts";
import { NOTES } from "../../protocol/reading.ts";
import { showIfNew } from "../check/shown.ts";
import { closest, parentOf } from "../dom/flat-tree.ts";
import { onMutations, revision } from "../dom/mutations.ts";
import { knownRef } from "../dom/refs.ts";
import { isControl } from "../dom/roles.ts";
import { eachText, isRendered, isSeeable } from "../dom/visibility.ts";
import { isVolatile, withoutClocks } from "../dom/volatility.ts";
import { defuse, describe, markBody } from "./marks.ts";
import { walk } from "./walker.ts";
import { ViewWriter } from "./writer.ts";

/** What has changed since the agent was last told, worked out from mutation records rather than a second walk. */

const MAX_TRACKED = 500;
const MAX_REMOVED_CHARS = 120;

const toldText = new WeakMap<Text, string>();
const toldControls = new WeakMap<Element, string>();
/** Styles and properties change without a record, so these few are looked at directly. */
const concealed = new Set<Element>();
const revealed = new Set<Element>();
const fields = new Set<Element>();

const added = new Set<Node>();
const removed = new Set<Node>();
const touched = new Set<Element>();
let overflowed = false;

onMutations((records) => {
  for (const { type, target, addedNodes, removedNodes } of records) {
    if (added.size + removed.size + touched.size > MAX_TRACKED * 4) {
      overflowed = true;
      return;
    }
    if (type === "characterData") added.add(target);
    else if (target instanceof Element) touched.add(target);
    if (type === "attributes" && target instanceof HTMLDetailsElement) noteFolding(target);
    for (const node of addedNodes) added.add(node);
    for (const node of removedNodes) if (!added.delete(node)) removed.add(node);
  }
});

/** Opening it changes the state of its summary and shows its own text, and neither has a record. */
function noteFolding(details: HTMLDetailsElement): void {
  for (const child of details.childNodes) {
    if (child instanceof Element && child.localName === "summary") touched.add(child);
    else if (child instanceof Text && details.open) added.add(child);
  }
}

function track(set: Set<Element>, element: Element): void {
  set.delete(element);
  set.add(element);
  if (set.size > MAX_TRACKED) set.delete(set.values().next().value ?? element);
}

export function noteText(node: Text): void {
  toldText.set(node, node.data);
}

export function noteControl(element: Element, body: string): void {
  toldControls.set(element, body);
  if (element.matches("input,select,textarea")) track(fields, element);
}

export function noteConcealed(element: Element): void {
  track(concealed, element);
}

/** A view has just told the agent how the page is. */
export function forgetChanges(): void {
  revision();
  added.clear();
  removed.clear();
  touched.clear();
  overflowed = false;
}

/** Lines that start with `+` (new), `~` (changed) or `-` (gone). */
export function takeChanges(maxChars: number): string {
  revision();
  const gone = [...removed].filter((node) => !node.isConnected);
  const fresh = [...added].filter((node) => node.isConnected);
  for (const element of concealed) {
    if (element.isConnected && !(isRendered(element) && isSeeable(element))) continue;
    concealed.delete(element);
    if (!element.isConnected) continue;
    fresh.push(element);
    track(revealed, element);
  }
  for (const element of new Set([...revealed, ...touched])) {
    if (!element.isConnected || concealed.has(element) || isSeeable(element)) continue;
    revealed.delete(element);
    if (!toldControls.has(element) || !element.matches("input")) gone.push(element);
    noteConcealed(element);
  }
  const lines = [...additions(fresh, maxChars), ...alterations(), ...removals(gone)];
  const more = overflowed;
  forgetChanges();
  return bounded(lines, maxChars, more);
}

function* additions(nodes: Node[], maxChars: number): Generator<string> {
  const units = new Set(nodes.filter(isNews).map(unitOf));
  const outermost = [...units].filter((unit) => !closest(parentOf(unit), (element) => units.has(element)));
  let room = maxChars;
  for (const unit of [...outermost.filter((unit) => !isVolatile(unit)), ...outermost.filter(isVolatile)]) {
    if (unit instanceof Element && toldControls.has(unit) && !nodes.includes(unit)) {
      touched.add(unit);
      continue;
    }
    const holder = unit instanceof Element && !isControl(unit) ? unit : parentOf(unit);
    if (!holder || !isSeeable(holder)) {
      if (unit instanceof Element) noteConcealed(unit);
      continue;
    }
    const { text, whole } = render(unit, room);
    const sign = unit instanceof Element && !nodes.includes(unit) ? "~" : "+";
    for (const line of text.split("\n")) if (line) yield `${sign} ${line}`;
    room -= text.length;
    overflowed ||= !whole;
    if (!whole) return;
  }
}

/** Blank text and a clock that has ticked are not worth the agent's tokens. */
function isNews(node: Node): boolean {
  if (!(node instanceof Text)) return node instanceof Element;
  const bare = withoutClocks(node.data);
  return /\S/.test(bare) && toldText.get(node) !== node.data && (bare === node.data || !isVolatile(node));
}

/** Changed text is told with its control, or with its line if that is short. */
function unitOf(node: Node): Node {
  const control = closest(parentOf(node), (element) => toldControls.has(element) && element.childElementCount < 5);
  if (control && (node instanceof Text || control.matches("[contenteditable],select"))) return control;
  if (!(node instanceof Text)) return node;
  const line =
    node.parentElement?.closest("tr,li") ?? closest(node, (each) => getComputedStyle(each).display !== "inline");
  return line && line.childElementCount < 12 && line.textContent.length < 200 ? line : node;
}

function render(unit: Node, maxChars: number): { text: string; whole: boolean } {
  const writer = new ViewWriter({
    maxChars,
    refDigits: 4,
    concealed: noteConcealed,
    onText: noteText,
    onControl(described, body) {
      showIfNew(described);
      noteControl(described.element, body);
    },
  });
  const whole = maxChars > 40 && walk(unit, writer);
  return { text: String(writer).replaceAll(FRAME_SLOT, ""), whole };
}

function* alterations(): Generator<string> {
  const controls = [...touched].map((element) => closest(element, (each) => toldControls.has(each)));
  for (const element of new Set([...controls, ...editedFields()])) {
    if (!element?.isConnected || (concealed.has(element) && !element.matches("input"))) continue;
    const described = describe(element);
    const told = toldControls.get(element);
    // A clickable container is listed without a name, and its text is told by itself.
    const body = markBody(told === "clickable" ? { ...described, name: "" } : described);
    if (body === told) continue;
    toldControls.set(element, body);
    yield `~ [@e${knownRef(element)} ${body}]`;
  }
}

const fieldStates = new WeakMap<Element, string>();

function* editedFields(): Generator<Element> {
  for (const field of fields) {
    if (!field.isConnected) fields.delete(field);
    const state = `${Reflect.get(field, "checked")}${Reflect.get(field, "value")}`;
    if (fieldStates.get(field) !== state) yield field;
    fieldStates.set(field, state);
  }
}

/** Only what the agent has been told can be said to have gone. */
function* removals(nodes: Node[]): Generator<string> {
  for (const node of nodes.slice(0, 50)) {
    // Text that gave way to other text has been told as a change.
    if (!(node instanceof Element)) continue;
    let text = "";
    const gather = (piece: Text): boolean => {
      const control = piece.parentElement && closest(piece, (element) => toldControls.has(element));
      if (toldText.delete(piece) || (control && !control.matches("textarea,select"))) text += ` ${piece.data}`;
      return text.length < MAX_REMOVED_CHARS * 2;
    };
    if (toldControls.has(node)) yield `- [@e${knownRef(node)} ${toldControls.get(node)?.split(";")[0]}]`;
    else eachText(node, gather);
    if (/\S/.test(text)) yield `- ${defuse(clip(squeeze(text), MAX_REMOVED_CHARS))}`;
  }
}

function bounded(lines: string[], maxChars: number, more: boolean): string {
  let size = 0;
  const kept = lines.filter((line) => {
    size += line.length + 1;
    return size <= maxChars * 1.25;
  });
  if (more || kept.length < lines.length) kept.push(NOTES.more);
  return kept.join("\n");
}
