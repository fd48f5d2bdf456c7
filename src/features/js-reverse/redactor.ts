import { isCredentialName } from "../../scrubber/credential-names.ts";
import { REDACTED } from "../../scrubber/placeholder.ts";
import { Scrubber } from "../../scrubber/scrubber.ts";

/** Shorter values, such as a cookie's `dark`, are ordinary words too. */
const SHORTEST = 8;
const JSON_FIELD = /"([\w-]{1,64})"\s*:\s*"([^"\\]{8,4096})"/g;
const FORM_FIELD = /[?& ]([\w-]{1,64})=([\w.~%+-]{8,4096})/g;

/** The credentials that one tab has been seen to use, so that they are known in a minified variable too. */
export class Credentials extends Scrubber {
  learnField(name: string, value: string): void {
    if (!isCredentialName(name)) return;
    if (/^(?:set-)?cookie$/i.test(name)) {
      const pairs = /^set/i.test(name) ? /^([^=;\n]+)=([^;\n]*)/gm : /([^=;\s]+)=([^;]*)/g;
      for (const [, cookie = "", its = ""] of value.matchAll(pairs)) this.learnCookie(cookie, its);
    } else if (value.length >= SHORTEST) this.learn(value.replace(/^(?:Bearer|Basic|Token) +/i, ""));
  }

  /** A session's cookie can have any name, but not a short value. */
  learnCookie(name: string, value: string): void {
    if (value.length >= (isCredentialName(name) ? SHORTEST : 2 * SHORTEST)) this.learn(value);
  }

  /** The credential-named strings in JSON, a form or an address. */
  learnBody(body: string): void {
    for (const field of [JSON_FIELD, FORM_FIELD])
      for (const [, name = "", value = ""] of body.matchAll(field)) this.learnField(name, value);
  }
}

/** Scrubs what one call shows or exports. With no scrubbers, as under `reveal_credentials`, it changes nothing. */
export class Redactor {
  readonly #scrubbers: Scrubber[];

  constructor(scrubbers: Scrubber[]) {
    this.#scrubbers = scrubbers;
  }

  text(text: string): string {
    return this.#scrubbers.reduce((result, scrubber) => scrubber.text(result), text);
  }

  body(body: string): string {
    return this.#scrubbers.reduce((result, scrubber) => scrubber.body(result), body);
  }

  headers(headers: Record<string, string>): Record<string, string> {
    return this.#scrubbers.reduce((result, scrubber) => scrubber.headers(result), headers);
  }

  data(value: unknown): unknown {
    return this.#scrubbers.reduce((result, scrubber) => scrubber.data(result), value);
  }

  /** The value of a variable or entry of this name. */
  named(name: string, value: unknown): unknown {
    return value && value !== true && isCredentialName(name) ? this.secret(value) : this.data(value);
  }

  secret<Value>(value: Value): Value | string {
    return this.#scrubbers.length > 0 ? REDACTED : value;
  }
}
