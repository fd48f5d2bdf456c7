import { literally, squeeze } from "../primitives/text.ts";
import { hideInAddresses, hideInBody, isCredentialName, REDACTED } from "./credential-fields.ts";
import { escapeHtml, withoutMarkSyntax } from "./escapes.ts";

/** Shorter values occur in ordinary text too often to be removed from it. */
const MIN_LENGTH = 4;
/** Below this length a value counts only where it stands as a word of its own. */
const WHOLE_WORD_BELOW = 8;
const MAX_LENGTH = 4_096;
const MAX_VALUES = 500;

/** Fields whose text is Pillion's own: ids, codes and advice. A password that happens to match must not garble them. */
const OWN_FIELDS = new Set([
  ...["session", "sessions", "tab_id", "tabs", "closed", "kept", "released", "context_id", "observation_id", "ref"],
  ...["snapshot_id", "capture_id", "cursor", "run_id", "job_id", "adoption_token", "close_token"],
  ...["schema", "status", "state", "code", "reason", "phase", "effect_state", "checked", "waited"],
  ...["tool", "action", "type", "kind", "change", "mode", "control", "control_policy", "ownership_origin", "at"],
  ...["recovery", "next", "more", "gap", "truncated"],
]);
/** Fields under which a page or a caller chooses the names, so that nothing there is Pillion's own. */
const FOREIGN_FIELDS = new Set(["result", "data", "args", "returned", "value", "request_headers", "response_headers"]);

/** Removes known sensitive values, and credential-named URL fields, from whatever is returned or stored. */
export class Scrubber {
  readonly #values = new Set<string>();
  readonly #lasting = new Set<string>();
  #index: { pattern: RegExp; forms: string[] } | undefined;

  /** Like `learn`, for a value that no number of others may push out. */
  keep(value: string): void {
    this.#lasting.add(value);
    this.learn(value);
  }

  learn(value: string): void {
    if (value.length < MIN_LENGTH || value.length > MAX_LENGTH || this.#values.has(value)) return;
    const oldest = [...this.#values].find((each) => !this.#lasting.has(each));
    if (oldest !== undefined && this.#values.size >= MAX_VALUES) this.#values.delete(oldest);
    // A value that was found in a body keeps that body alive until it is copied.
    this.#values.add(structuredClone(value));
    this.#index = undefined;
  }

  holdsKnown(text: string): boolean {
    return this.#values.size > 0 && text.search(this.#known().pattern) >= 0;
  }

  text(text: string): string {
    if (this.#values.size === 0) return hideInAddresses(text);
    const { pattern, forms } = this.#known();
    const pieces = text.replace(pattern, REDACTED).split("…");
    const last = pieces.length - 1;
    return hideInAddresses(pieces.map((piece, index) => (index < last ? hideCutOff(piece, forms) : piece)).join("…"));
  }

  /** The value of a header, cookie, storage entry or variable of this name. */
  field(name: string, value: string): string {
    return value && isCredentialName(name) ? REDACTED : this.body(value);
  }

  headers(headers: Record<string, string>): Record<string, string> {
    return Object.fromEntries(Object.entries(headers).map(([name, value]) => [name, this.field(name, value)]));
  }

  /** A request or response body, whole or cut short: JSON, a form, multipart, XML or HTML. */
  body(body: string): string {
    return this.text(hideInBody(body));
  }

  /** Like `json`, for data that a page made: whatever stands under a credential's name goes too. */
  data(value: unknown): unknown {
    if (typeof value === "string") return this.body(value);
    if (Array.isArray(value)) return value.map((item) => this.data(item));
    if (typeof value !== "object" || value === null) return value;
    return Object.fromEntries(
      Object.entries(value).map(([key, item]) => [
        this.text(key),
        item && item !== true && isCredentialName(key) ? REDACTED : this.data(item),
      ]),
    );
  }

  /** Scrubs every string in a JSON value, but for Pillion's own fields. */
  json<Value>(value: Value): Value {
    return this.#deep(value, false) as Value;
  }

  #deep(value: unknown, foreign: boolean): unknown {
    if (typeof value === "string") return this.text(value);
    if (Array.isArray(value)) return value.map((item) => this.#deep(item, foreign));
    if (typeof value !== "object" || value === null) return value;
    return Object.fromEntries(
      Object.entries(value).map(([key, item]) => {
        const isOwn = !foreign && OWN_FIELDS.has(key) && [item].flat().every((each) => typeof each === "string");
        return [key, isOwn ? item : this.#deep(item, foreign || FOREIGN_FIELDS.has(key))];
      }),
    );
  }

  #known(): { pattern: RegExp; forms: string[] } {
    if (this.#index) return this.#index;
    const forms = [...new Set([...this.#values].flatMap(spellings))].sort((a, b) => b.length - a.length);
    const patterns = forms.map((form) =>
      form.length < WHOLE_WORD_BELOW ? `(?<![A-Za-z\\d])${literally(form)}(?![A-Za-z\\d])` : literally(form),
    );
    this.#index = { pattern: new RegExp(patterns.join("|"), "g"), forms };
    return this.#index;
  }
}

/** Names and values are shortened in the page, which may leave the start of a secret at their end. */
function hideCutOff(shortened: string, forms: string[]): string {
  for (const form of forms) {
    if (form.length <= WHOLE_WORD_BELOW) break;
    const head = form.slice(0, WHOLE_WORD_BELOW);
    for (
      let at = shortened.indexOf(head, shortened.length - form.length);
      at >= 0;
      at = shortened.indexOf(head, at + 1)
    )
      if (form.startsWith(shortened.slice(at))) return shortened.slice(0, at) + REDACTED;
  }
  return shortened;
}

/** The forms that a value takes in URLs, form bodies and JSON, and a card number without its gaps. */
function spellings(value: string): string[] {
  const forms = [value, encodeURIComponent(value.toWellFormed()), JSON.stringify(value).slice(1, -1)];
  forms.push(encodeURIComponent(value.toWellFormed()).replace(/%20|[!'()~]/g, formEncoded));
  // A view squeezes white space and keeps brackets and semicolons out of names; HTML has its own escapes.
  forms.push(squeeze(value), withoutMarkSyntax(squeeze(value)), escapeHtml(value));
  if (/^[\d -]{13,}$/.test(value)) {
    const digits = value.replace(/\D/g, "");
    forms.push(digits, digits.replace(/\d{4}(?=\d)/g, "$& "), digits.replace(/\d{4}(?=\d)/g, "$&-"));
  }
  return forms.filter((form) => form.length >= MIN_LENGTH);
}

function formEncoded(match: string): string {
  return match === "%20" ? "+" : `%${match.charCodeAt(0).toString(16).toUpperCase()}`;
}
