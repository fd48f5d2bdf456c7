import { originOf } from "../protocol/lease.ts";
import { hideInAddresses, hidePossibleTokens } from "./addresses.ts";
import { hideInBody, isCredentialDetail, isCredentialField } from "./bodies.ts";
import { isCredentialName } from "./credential-names.ts";
import { KnownValues } from "./known-values.ts";
import { REDACTED } from "./placeholder.ts";
import { hideInPlainText } from "./plain-text.ts";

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

interface Scope {
  /** Only the values of these origins are hidden. By default, those of all are. */
  origins?: string[] | undefined;
  forStore?: boolean | undefined;
}

/**
 * Removes secrets from whatever is returned or stored: the values that it has learned, and those that their name or their
 * form gives away.
 */
export class Scrubber {
  readonly #known: KnownValues;
  readonly #scope: Scope;

  constructor(known: KnownValues = new KnownValues(), scope: Scope = {}) {
    this.#known = known;
    this.#scope = scope;
  }

  /** The scrubber for what comes from these addresses. It leaves alone the values that belong to other origins. */
  at(urls: string[]): Scrubber {
    return new Scrubber(this.#known, { ...this.#scope, origins: [...new Set(urls.map(originOf))] });
  }

  /** The scrubber for stored records, which also hides whatever in an address could be a token. */
  get forStore(): Scrubber {
    return new Scrubber(this.#known, { forStore: true });
  }

  /** Learns a value that was seen at an address. One without an address is hidden everywhere. */
  learn(value: string, url?: string): void {
    this.#known.add(value, url && originOf(url));
  }

  /** Like `learn`, for a value that no number of others may push out. */
  keep(value: string, url?: string): void {
    this.#known.add(value, url && originOf(url), true);
  }

  /** Hides the learned values and nothing else. */
  knownValues(text: string): string {
    return this.#known.hide(text, this.#scope.origins);
  }

  text(text: string): string {
    const hidden = hideInPlainText(hideInAddresses(this.knownValues(text)));
    return this.#scope.forStore ? hidePossibleTokens(hidden) : hidden;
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
    return this.#data(value, "", false);
  }

  /** `inCredential` says that an object around the value has a name such as `token`. */
  #data(value: unknown, name: string, inCredential: boolean): unknown {
    const isNamed = isCredentialName(name);
    if (isNamed && isCredentialField(name, JSON.stringify(value) ?? "")) return REDACTED;
    if (typeof value === "string") return inCredential && isCredentialDetail(name, value) ? REDACTED : this.body(value);
    if (Array.isArray(value)) return value.map((item) => this.#data(item, "", inCredential));
    if (typeof value !== "object" || value === null) return value;
    return Object.fromEntries(
      Object.entries(value).map(([key, item]) => [this.text(key), this.#data(item, key, inCredential || isNamed)]),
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
}
