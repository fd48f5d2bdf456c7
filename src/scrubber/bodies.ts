import { isCredentialParameter } from "./addresses.ts";
import { hasOtherMeanings, isCredentialName } from "./credential-names.ts";
import { REDACTED } from "./placeholder.ts";
import { looksRandom } from "./value-kinds.ts";

/** Credentials in the body of a request or a response, known by the name that they stand under. */

const FORM_FIELD = /(^|&)([\w.%[\]-]{1,64})=([^&]+)/g;
/** Bodies are matched, not parsed, so that one that was cut short is scrubbed too. */
const JSON_NAME = /"([^"\\\n]{1,64})"\s*:\s*/g;
const JSON_TOKEN = /"[^"\\]*(?:\\.[^"\\]*)*"?|[[\]{}]|[^\s,:"[\]{}]+/g;
const MULTIPART_FIELD = /(; name="([^"\r\n]{1,64})"[^\r\n]*(?:\r\n[^\r\n]+){0,4}\r\n\r\n).*?(?=\r\n--|$)/gs;
const XML_FIELD = /(<([\w:.-]{1,64})(?: [^<>]{0,200})?>)[^<]+(?=<\/\2>)/g;
const HTML_FIELD = /<(?:input|meta)\s[^<>]*/gi;

/** A number with fewer digits under a name such as `pass` is a count. */
const COUNT = /^\d{1,3}$/;
/** A text or a number, with its name if it has one. A name that stands over a list or an object matches with no value. */
const JSON_DETAIL = /("([^"\\\n]{0,64})"\s*:\s*)?("[^"\\]*(?:\\.[^"\\]*)*"?|-?\d[\d.e+-]*|(?<=:\s*))/g;

/** Whether the value under a name is a credential as a whole. If not, what it holds is judged piece by piece. */
export function isCredentialField(name: string, json: string): boolean {
  if (/^(?:true|false|null|""|)$/.test(json) || !isCredentialName(name)) return false;
  return !hasOtherMeanings(name) || !(json.startsWith("{") || COUNT.test(json));
}

/** For a text inside an object that is called `token` or the like, which may describe a coin or hold a credential. */
export function isCredentialDetail(name: string, value: string): boolean {
  return /^(?:value|key|id|raw|access|refresh|code)$/i.test(name) || looksRandom(value);
}

export function hideInBody(body: string): string {
  const form = /^[\w.%[\]-]{1,64}=\S*$/.test(body) ? body.replace(FORM_FIELD, hideField) : body;
  return hideInJson(form)
    .replace(MULTIPART_FIELD, hideContent)
    .replace(XML_FIELD, hideContent)
    .replace(HTML_FIELD, hideInTag);
}

function hideContent(field: string, lead: string, name: string): string {
  return isCredentialName(name) ? lead + REDACTED : field;
}

function hideField(field: string, lead: string, name: string, value: string): string {
  return isCredentialParameter(name, value) ? `${lead}${name}=${REDACTED}` : field;
}

function hideInTag(tag: string): string {
  const name = /\sname=["']?([^"'\s>]+)/i.exec(tag)?.[1] ?? "";
  if (!isCredentialName(name) && !/\stype=["']?password/i.test(tag)) return tag;
  return tag.replace(/(\s(?:value|content)=)(?:"[^"]*"?|'[^']*'?|\S+)/gi, `$1"${REDACTED}"`);
}

function hideInJson(text: string): string {
  let result = "";
  let copied = 0;
  for (const { 0: lead, 1: name = "", index } of text.matchAll(JSON_NAME)) {
    if (index < copied || !isCredentialName(name)) continue;
    const start = index + lead.length;
    const end = endOfValue(text, start);
    const value = text.slice(start, end);
    const isWhole = isCredentialField(name, value);
    if (!isWhole && !value.startsWith("{")) continue;
    result += text.slice(copied, start) + (isWhole ? `"${REDACTED}"` : hideDetails(value));
    copied = end;
  }
  return result + text.slice(copied);
}

function hideDetails(object: string): string {
  return object.replace(JSON_DETAIL, (field, lead: string = "", name: string = "", value: string) => {
    const isSecret = isCredentialField(name, value) || (value.startsWith('"') && isCredentialDetail(name, value));
    return isSecret ? `${lead}"${REDACTED}"` : field;
  });
}

function endOfValue(text: string, start: number): number {
  let depth = 0;
  JSON_TOKEN.lastIndex = start;
  for (let token = JSON_TOKEN.exec(text); token; token = JSON_TOKEN.exec(text)) {
    if (token[0] === "{" || token[0] === "[") depth++;
    else if (token[0] === "}" || token[0] === "]") depth--;
    if (depth <= 0) return JSON_TOKEN.lastIndex;
  }
  return text.length;
}
