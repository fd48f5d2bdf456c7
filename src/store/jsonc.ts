import { createScanner, getNodeValue, type Node, type ParseError, parseTree, printParseErrorCode } from "jsonc-parser";

/** JSON as people type it, with comments and trailing commas: how to read it, and how to edit it and keep the comments. */

/** Throws an error that names the line. It never quotes a value, which may be a secret. */
export function parseJsonc(text: string): unknown {
  return getNodeValue(treeOf(text));
}

function treeOf(text: string): Node {
  const errors: ParseError[] = [];
  const root = parseTree(text, errors, { allowTrailingComma: true });
  const [first] = errors;
  if (first || !root) {
    const problem = first ? printParseErrorCode(first.error).replace(/\B[A-Z]/g, " $&") : "no value";
    throw new Error(`it is not valid JSON (${problem.toLowerCase()} on line ${lineAt(text, first?.offset ?? 0)}).`);
  }
  requireUniqueKeys(text, root);
  return root;
}

/** A parser keeps only the last of two equal keys, so the first `deny_sites` would be dropped without a word. */
function requireUniqueKeys(text: string, node: Node): void {
  const firstOffsets = new Map<string, number>();
  for (const child of node.children ?? []) {
    requireUniqueKeys(text, child);
    if (child.type !== "property") continue;
    const key = keyOf(child);
    const first = firstOffsets.get(key);
    if (first !== undefined) {
      const lines = `line ${lineAt(text, first)} and line ${lineAt(text, child.offset)}`;
      throw new Error(`the key ${JSON.stringify(key)} is written twice, on ${lines}; merge them into one.`);
    }
    firstOffsets.set(key, child.offset);
  }
}

/**
 * Sets a key of the top-level object, or removes it if `value` is undefined. A list is changed entry by entry, so that
 * the comments inside it stay. The library's own `modify` deletes comments, or moves them to another entry.
 */
export function setJsoncKey(text: string, key: string, value: unknown): string {
  const root = treeOf(text);
  if (root.type !== "object") throw new Error("it does not hold an object.");
  const property = root.children?.find((child) => keyOf(child) === key);
  const old = property?.children?.[1];
  if (value === undefined) return property ? remove(text, property) : text;
  if (!old) return append(text, root, `${JSON.stringify(key)}: ${JSON.stringify(value)}`);
  if (old.type !== "array" || !Array.isArray(value)) return splice(text, old.offset, endOf(old), JSON.stringify(value));

  const entries = old.children ?? [];
  const unwanted = entries.find((entry) => !value.includes(entry.value));
  if (unwanted) return setJsoncKey(remove(text, unwanted), key, value);
  const missing = value.find((wanted) => !entries.some((entry) => entry.value === wanted));
  return missing === undefined ? text : setJsoncKey(append(text, old, JSON.stringify(missing)), key, value);
}

/** Adds an entry to the object under a top-level key, and that object if there is none. Nothing else changes. */
export function addJsoncEntry(text: string, key: string, name: string, value: unknown): string {
  const group = treeOf(text).children?.find((child) => keyOf(child) === key)?.children?.[1];
  if (!group) return setJsoncKey(text, key, { [name]: value });
  if (group.type !== "object") throw new Error(`its ${key} is not an object.`);
  return append(text, group, `${JSON.stringify(name)}: ${JSON.stringify(value)}`);
}

/** Adds an item at the end of an object or array, on a line of its own if the closing bracket has one. */
function append(text: string, container: Node, item: string): string {
  const newline = text.includes("\r\n") ? "\r\n" : "\n";
  const closing = endOf(container) - 1;
  const last = container.children?.at(-1);
  const closingLine = lineStart(text, closing);
  const hasTrailingComma = last !== undefined && commaAfter(text, last) !== undefined;
  let edited: string;
  if (text.slice(closingLine, closing).trim() === "") {
    const lastIndent = last && text.slice(lineStart(text, last.offset), last.offset);
    const indent = lastIndent?.trim() === "" ? lastIndent : `${text.slice(closingLine, closing)}  `;
    edited = splice(text, closingLine, closingLine, `${indent}${item}${hasTrailingComma ? "," : ""}${newline}`);
  } else edited = splice(text, closing, closing, last ? ` ${item}` : item);
  return last && !hasTrailingComma ? splice(edited, endOf(last), endOf(last), ",") : edited;
}

/** Removes an item with one comma, and its line if nothing else is on it. A file that was plain JSON stays so. */
function remove(text: string, item: Node): string {
  const following = commaAfter(text, item);
  const previous = item.parent?.children?.at(-2);
  const preceding = following === undefined && previous ? commaAfter(text, previous) : undefined;
  const rest = following === undefined ? text : splice(text, following, following + 1, "");
  const start = lineStart(rest, item.offset);
  const blankEnd = /^[ \t]*\r?\n/.exec(rest.slice(endOf(item)))?.[0];
  const edited =
    blankEnd && rest.slice(start, item.offset).trim() === ""
      ? splice(rest, start, endOf(item) + blankEnd.length, "")
      : splice(rest, item.offset, endOf(item), "");
  return preceding === undefined ? edited : splice(edited, preceding, preceding + 1, "");
}

/** The offset of the comma that follows an item, if one does. */
function commaAfter(text: string, item: Node): number | undefined {
  const scanner = createScanner(text, true);
  scanner.setPosition(endOf(item));
  scanner.scan();
  return text[scanner.getTokenOffset()] === "," ? scanner.getTokenOffset() : undefined;
}

function keyOf(property: Node): string {
  return property.children?.[0]?.value;
}

function endOf(node: Node): number {
  return node.offset + node.length;
}

function lineStart(text: string, offset: number): number {
  return text.lastIndexOf("\n", offset) + 1;
}

function lineAt(text: string, offset: number): number {
  return text.slice(0, offset).split("\n").length;
}

function splice(text: string, start: number, end: number, replacement: string): string {
  return text.slice(0, start) + replacement + text.slice(end);
}
