export const REDACTED = "‹hidden›";

/** Shorter values occur in ordinary text too often to be removed from it. */
const MIN_LENGTH = 4;
/** Below this length a value counts only where it stands as a word of its own. */
const WHOLE_WORD_BELOW = 8;
const MAX_LENGTH = 4_096;
const MAX_VALUES = 500;

const CREDENTIAL_WORDS =
  "pass(?:word|wd|code|phrase)?|pwd|secret|token|otp|totp|mfa|2fa|pin|cvv|cvc|csc|ssn|jwt|auth|authorization|cookie|credentials?|csrf|xsrf|sid|sessid|phpsessid|jsessionid|session_?id|signature|(?:api|access|private|secret)_?key|(?:card|cc)_?(?:number|num|no)|one_?time_?code|(?:verification|security|recovery|auth)_?code";
const CREDENTIAL_NAME = new RegExp(`(?:^|_)(?:${CREDENTIAL_WORDS})\\d*(?:_|$)`);
const QUERY_FIELD = /([?&#])([\w.%[\]-]{1,64})=([^&#\s"'<>\]]+)/g;

/** Pillion's own ids and codes, which a password that happens to match must not garble. */
const OWN_FIELDS = new Set(["schema", "status", "code", "session", "tab_id", "context_id", "observation_id", "ref"]);

/** Whether a field, header or parameter of this name holds a credential. */
export function isCredentialName(name: string): boolean {
  const words = name.replace(/([a-z])([A-Z])/g, "$1_$2").replace(/[^a-zA-Z\d]+/g, "_");
  return CREDENTIAL_NAME.test(words.toLowerCase());
}

/** Removes known sensitive values, and credential-named URL fields, from whatever is returned or stored. */
export class Scrubber {
  readonly #values = new Set<string>();
  #pattern: RegExp | undefined;

  learn(value: string): void {
    if (value.length < MIN_LENGTH || value.length > MAX_LENGTH || this.#values.has(value)) return;
    const [oldest] = this.#values;
    if (oldest !== undefined && this.#values.size >= MAX_VALUES) this.#values.delete(oldest);
    this.#values.add(value);
    this.#pattern = undefined;
  }

  text(text: string): string {
    const known = this.#values.size > 0 ? text.replace(this.#known(), REDACTED) : text;
    return known.replace(QUERY_FIELD, (field, lead: string, name: string) =>
      isCredentialName(name) ? `${lead}${name}=${REDACTED}` : field,
    );
  }

  /** Scrubs every string in a JSON value. */
  json<Value>(value: Value): Value {
    return this.#deep(value) as Value;
  }

  #deep(value: unknown): unknown {
    if (typeof value === "string") return this.text(value);
    if (Array.isArray(value)) return value.map((item) => this.#deep(item));
    if (typeof value !== "object" || value === null) return value;
    return Object.fromEntries(
      Object.entries(value).map(([key, item]) => [key, this.#isOwn(key, item) ? item : this.#deep(item)]),
    );
  }

  #isOwn(key: string, item: unknown): boolean {
    return OWN_FIELDS.has(key) && typeof item === "string" && /^[\w.@-]{1,40}$/.test(item) && !this.#values.has(item);
  }

  #known(): RegExp {
    this.#pattern ??= new RegExp(
      [...new Set([...this.#values].flatMap(spellings))]
        .sort((a, b) => b.length - a.length)
        .map((form) => {
          const literal = form.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
          return form.length < WHOLE_WORD_BELOW ? `(?<![A-Za-z\\d])${literal}(?![A-Za-z\\d])` : literal;
        })
        .join("|"),
      "g",
    );
    return this.#pattern;
  }
}

/** The forms that a value takes in URLs, form bodies and JSON, and a card number without its gaps. */
function spellings(value: string): string[] {
  const forms = [value, encodeURIComponent(value.toWellFormed()), JSON.stringify(value).slice(1, -1)];
  forms.push(encodeURIComponent(value.toWellFormed()).replace(/%20|[!'()~]/g, formEncoded));
  if (/^[\d -]{13,}$/.test(value)) {
    const digits = value.replace(/\D/g, "");
    forms.push(digits, digits.replace(/\d{4}(?=\d)/g, "$& "));
  }
  return forms.filter((form) => form.length >= MIN_LENGTH);
}

function formEncoded(match: string): string {
  return match === "%20" ? "+" : `%${match.charCodeAt(0).toString(16).toUpperCase()}`;
}
