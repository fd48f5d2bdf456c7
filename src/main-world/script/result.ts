import { isElement, isNode, kindOf } from "./kinds.ts";

/** Turns whatever a script returns into JSON, in the page, so that no more than the budget ever crosses. */

const MAX_DEPTH = 100;
const NODE_TEXT = 80;

function describeElement(element: Element): string {
  const attribute = (name: string): string => {
    const value = element.getAttribute(name);
    return value ? ` ${name}="${value.slice(0, NODE_TEXT)}"` : "";
  };
  // A text area's content is a value, which may be a sensitive one.
  const text = element.localName === "textarea" ? "" : element.textContent.slice(0, NODE_TEXT * 10);
  const start = text.replace(/\s+/g, " ").trim().slice(0, NODE_TEXT);
  return `<${element.localName}${attribute("id")}${attribute("class")}>${start}`;
}

/** One line about a value, without a look inside it. */
export function describe(value: unknown): string {
  if (typeof value === "function") return "[Function]";
  if (typeof value !== "object" || value === null) return String(value);
  if (value instanceof Error) return `${value.name}: ${value.message}`;
  if (isElement(value)) return describeElement(value);
  if (value instanceof RegExp) return String(value);
  return Array.isArray(value) ? `[Array(${value.length})]` : `[${kindOf(value)}]`;
}

function isOpaque(value: object): boolean {
  const kind = kindOf(value);
  return isNode(value) || value instanceof Error || ["Window", "Promise", "RegExp"].includes(kind);
}

/** What stands for an object in JSON: a list, a record or a primitive. */
function plain(value: object): unknown {
  if (Array.isArray(value)) return value;
  if (isOpaque(value)) return describe(value);
  // The side-effect check refuses the `toJSON` of these two.
  if (value instanceof DOMRectReadOnly) {
    const { x, y, width, height, top, right, bottom, left } = value;
    return { x, y, width, height, top, right, bottom, left };
  }
  if (value instanceof Location) return value.href;
  if ("toJSON" in value && typeof value.toJSON === "function") return value.toJSON();
  return value instanceof Map || value instanceof Set ? Array.from(value) : value;
}

function isList(value: object): value is ArrayLike<unknown> {
  return Symbol.iterator in value && "length" in value && typeof value.length === "number";
}

export function toBoundedJson(root: unknown, maxChars: number): { json: string; whole: boolean } {
  let json = "";
  const ancestors: unknown[] = [];
  const writeString = (text: string): void => {
    json += JSON.stringify(text.slice(0, maxChars));
  };
  const writeList = (list: ArrayLike<unknown>): void => {
    json += "[";
    for (let index = 0; index < list.length && json.length <= maxChars; index++) {
      if (index > 0) json += ",";
      write(list[index]);
    }
    json += "]";
  };
  const writeRecord = (record: Record<string, unknown>): void => {
    let separator = "";
    json += "{";
    for (const key of Object.keys(record)) {
      if (json.length > maxChars) break;
      const item = record[key];
      if (item === undefined) continue;
      json += separator;
      writeString(key);
      json += ":";
      write(item);
      separator = ",";
    }
    json += "}";
  };
  const write = (given: unknown): void => {
    const value = typeof given === "object" && given !== null ? plain(given) : given;
    if (value === null || value === undefined) json += "null";
    else if (typeof value === "boolean" || Number.isFinite(value)) json += `${value}`;
    else if (typeof value !== "object") writeString(describe(value));
    else if (ancestors.includes(given)) writeString("[Circular]");
    else if (ancestors.length >= MAX_DEPTH) writeString("[Too deep]");
    else {
      ancestors.push(given);
      if (isList(value)) writeList(value);
      else writeRecord(value as Record<string, unknown>);
      ancestors.pop();
    }
  };
  write(root);
  return { json: json.slice(0, maxChars), whole: json.length <= maxChars };
}
