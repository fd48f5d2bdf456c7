import { unknownName } from "../../primitives/near-match.ts";
import { invalid } from "../../protocol/errors.ts";
import { formatWords, parseWords } from "../../protocol/words.ts";

/** Puts a row's values in place of `{{name}}`. A value is always text: how it is written depends on the field. */

export type Values = Record<string, string>;

/** `\{{` stands for two braces that are no placeholder. */
const PLACEHOLDER = /\\\{\{|\{\{\s*([^{}]*?)\s*\}\}/g;
const AFTER_THE_HOST = /^(?:[a-z][a-z\d+.-]*:\/\/)?[^/?#{:]+(?::\d+)?[/?#]/i;

const TARGET_FIELDS = new Set(["target", "to", "next", "selector", "root_selector"]);
const PATH_FIELDS = new Set(["files", "output"]);
const TEXT_FIELDS = new Set(["value", "values", "replace", "text", "equals", "until_text", "query", "message"]);

export function placeholder(name: string): string {
  return `{{${name}}}`;
}

/** Text from a page, made safe to stand in a flow. */
export function escapeBraces(text: string): string {
  return text.replaceAll("{{", "\\{{");
}

export function placeholdersIn(text: string): string[] {
  return [...text.matchAll(PLACEHOLDER)].flatMap(([, name]) => name ?? []);
}

export function fillStep<Step extends { action: string }>(step: Step, values: Values): Step {
  const fill = (value: unknown, field: string): unknown => {
    if (typeof value === "string") return fillField(step.action, field, value, values);
    if (Array.isArray(value)) return value.map((item) => fill(item, field));
    if (typeof value !== "object" || value === null) return value;
    return Object.fromEntries(Object.entries(value).map(([name, item]) => [name, fill(item, name)]));
  };
  return fill(step, "") as Step;
}

function fillField(action: string, field: string, text: string, values: Values): string {
  if (TARGET_FIELDS.has(field)) return fillTarget(field, text, values);
  if (field === "url") return fillAddress(text, values, action === "wait");
  if (PATH_FIELDS.has(field)) return fillPath(text, values);
  if (action === "type" && field === "value") return fillText(text, values, refuseKeys);
  if (TEXT_FIELDS.has(field)) return fillText(text, values);
  if (placeholdersIn(text).length > 0) throw invalid(field, `${field} cannot hold a parameter.`);
  return fillText(text, values);
}

function fillText(text: string, values: Values, write = (value: string, _name: string): string => value): string {
  return text.replace(PLACEHOLDER, (_whole, name: string | undefined) => {
    if (name === undefined) return "{{";
    if (!Object.hasOwn(values, name)) throw invalid("params", unknownName("parameter", name, Object.keys(values)));
    return write(values[name] ?? "", name);
  });
}

/** An empty value would widen what the words or the address mean. */
function required(value: string, name: string): string {
  if (value.trim() === "") throw invalid(name, `${name} is empty, and this step needs it to say where to act.`);
  return value;
}

function refuseKeys(value: string, name: string): string {
  if (/[\r\n\t]/.test(value))
    throw invalid(name, `${name} holds a line break or a tab, which type would press as a key. Use fill.`);
  return value;
}

/** The words are parsed first, so a value can only become part of a name. */
function fillTarget(field: string, target: string, values: Values): string {
  if (target.startsWith("@"))
    throw invalid(field, `${target} is a ref, which ends with its page. Use words, such as button "Save".`);
  const words = parseWords(target);
  if (!words) {
    if (placeholdersIn(target).length === 0) return fillText(target, values);
    throw invalid(field, `A parameter can stand only inside the quotes of a target in words, such as link "{{name}}".`);
  }
  const [name, within] = [words.name, words.within].map((text) => text && fillText(text, values, required));
  return formatWords({ role: words.role, name, within });
}

function fillAddress(url: string, values: Values, isPattern: boolean): string {
  if (!isPattern && placeholdersIn(url).length > 0 && !AFTER_THE_HOST.test(url))
    throw invalid("url", "A parameter can stand in the path or the query of an address, and not in its host.");
  const [, path = "", rest = ""] = /^([^?#]*)(.*)$/s.exec(url) ?? [];
  const encode = (value: string): string => encodeURIComponent(value.toWellFormed()).replaceAll("*", "%2A");
  const inPath = (value: string, name: string): string => {
    if (/^\.\.?$/.test(value))
      throw invalid(name, `${name} is "${value}", which would lead out of the address's path.`);
    return encode(required(value, name));
  };
  // A single-page application may keep its own path after the #.
  const [, query = "", route = "", routeQuery = ""] = /^(.*?)(?:(#[/!][^?]*)(.*))?$/s.exec(rest) ?? [];
  return [path, query, route, routeQuery].map((part, at) => fillText(part, values, at % 2 ? encode : inPath)).join("");
}

/** A parameter that is the whole path names any file under the file roots. One inside a path stays within its name. */
function fillPath(path: string, values: Values): string {
  if (path.replace(PLACEHOLDER, "") === "" && placeholdersIn(path).length === 1)
    return fillText(path, values, required);
  return fillText(path, values, (value, name) => required(value, name).replace(/^\.|[\\/:*?"<>|\p{Cc}]/gu, "_"));
}

/** A template as its texts and its parameters, in order. */
export function splitTemplate(text: string): (string | { name: string })[] {
  const pieces = text.split(/(\\\{\{|\{\{[^{}]*\}\})/).filter(Boolean);
  return pieces.map((piece) => {
    const [name] = placeholdersIn(piece);
    return name === undefined ? fillText(piece, {}) : { name };
  });
}
