import { literally, squeeze } from "../primitives/text.ts";
import { escapeHtml, withoutMarkSyntax } from "./escapes.ts";
import { REDACTED } from "./placeholder.ts";
import { isOrdinary } from "./value-kinds.ts";

/** Below this length a value counts only where it stands as a word of its own. */
const WHOLE_WORD_BELOW = 8;
const MAX_LENGTH = 4_096;
const MAX_VALUES = 500;
const MAX_INDEXES = 32;

interface Entry {
  /** Where the value was learned. `undefined` among them stands for everywhere. */
  origins: Set<string | undefined>;
  /** No number of other values may push it out. */
  lasting: boolean;
}

interface Index {
  pattern: RegExp;
  /** Longest first. */
  forms: string[];
}

/** The secret values that have been seen, each with the origins that it belongs to. Without `origins`, a method uses all. */
export class KnownValues {
  readonly #entries = new Map<string, Entry>();
  readonly #indexes = new Map<string | undefined, Index | undefined>();

  /** An ordinary value is not kept: removing it would garble pages, and show by the gaps what it is. */
  add(value: string, origin?: string, lasting = false): void {
    if (value.length > MAX_LENGTH || isOrdinary(value)) return;
    const entry = this.#entries.get(value) ?? this.#newEntry(value);
    entry.lasting ||= lasting;
    if (entry.origins.has(origin)) return;
    entry.origins.add(origin);
    this.#indexes.clear();
  }

  #newEntry(value: string): Entry {
    const oldest = this.#entries.size >= MAX_VALUES && [...this.#entries].find(([, { lasting }]) => !lasting);
    if (oldest) this.#entries.delete(oldest[0]);
    const entry: Entry = { origins: new Set(), lasting: false };
    // A value that was found in a body keeps that body alive until it is copied.
    this.#entries.set(structuredClone(value), entry);
    return entry;
  }

  occurIn(text: string): boolean {
    const index = this.#indexFor(undefined);
    return index !== undefined && text.search(index.pattern) >= 0;
  }

  hide(text: string, origins?: string[]): string {
    const index = this.#indexFor(origins);
    if (!index) return text;
    const pieces = text.replace(index.pattern, REDACTED).split("…");
    return pieces.map((piece, at) => (at < pieces.length - 1 ? hideCutOff(piece, index.forms) : piece)).join("…");
  }

  #indexFor(origins: string[] | undefined): Index | undefined {
    const key = origins?.join(" ");
    if (this.#indexes.has(key)) return this.#indexes.get(key);
    const values = [...this.#entries]
      .filter(([, entry]) => !origins || [undefined, ...origins].some((origin) => entry.origins.has(origin)))
      .map(([value]) => value);
    if (this.#indexes.size >= MAX_INDEXES) this.#indexes.clear();
    this.#indexes.set(key, values.length > 0 ? indexOf(values) : undefined);
    return this.#indexes.get(key);
  }
}

function indexOf(values: string[]): Index {
  const forms = [...new Set(values.flatMap(spellings))].sort((a, b) => b.length - a.length);
  const patterns = forms.map((form) =>
    form.length < WHOLE_WORD_BELOW ? `(?<![A-Za-z\\d])${literally(form)}(?![A-Za-z\\d])` : literally(form),
  );
  return { pattern: new RegExp(patterns.join("|"), "g"), forms };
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
  return forms.filter((form) => form === value || !isOrdinary(form));
}

function formEncoded(match: string): string {
  return match === "%20" ? "+" : `%${match.charCodeAt(0).toString(16).toUpperCase()}`;
}
