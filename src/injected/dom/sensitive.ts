import { isCredentialLabel, isCredentialName } from "../../scrubber/credential-names.ts";
import { onAbort } from "../runtime/events.ts";
import { notifyDaemon } from "../runtime/messages.ts";
import type { Labels } from "./labels.ts";
import type { Mutations } from "./mutations.ts";
import { isTextField } from "./roles.ts";
import { isDotted } from "./visibility.ts";

const SENSITIVE_AUTOCOMPLETE = /\b(?:(?:current|new)-password|one-time-code|cc-(?:number|csc))\b/i;
/** A field that says it takes one of these is not made sensitive by a label that mentions a password. */
const ORDINARY_FIELDS =
  "[type=email],[type=search],[type=url],[role=searchbox],[autocomplete=email],[autocomplete=username],[autocomplete=postal-code]";
/** In India a "PIN code" is the postal code, which has six digits. */
const PIN_CODE = /\bpin[ _-]?code\b/i;
const MAX_STORAGE_ENTRIES = 500;

/** What takes text without being an input. */
export const EDITORS = "[contenteditable]:not([contenteditable=false]),[role=textbox]:not(input,textarea)";

/** Of a page's filled fields, this many are judged ahead of a read; the rest when they are read. */
const MAX_SCREENED = 200;

/** Knows which fields hold passwords, codes, card numbers and tokens. A field that has once been sensitive stays so. */
export class SensitiveFields {
  readonly #mutations: Mutations;
  readonly #labels: Labels;
  readonly #lifetime: AbortSignal;
  readonly #known = new WeakSet<Node>();
  /** The type and value that each field had when `reportAll` last looked at it. */
  readonly #screened = new WeakMap<Element, string>();
  readonly #reported = new WeakMap<Element, string>();

  constructor(mutations: Mutations, labels: Labels, lifetime: AbortSignal) {
    this.#mutations = mutations;
    this.#labels = labels;
    this.#lifetime = lifetime;
  }

  /** A "show password" button turns the field into a text field, which must stay sensitive. */
  watchPasswordToggles(): void {
    const observer = new MutationObserver((records) => {
      for (const { oldValue, target } of records) if (oldValue?.toLowerCase() === "password") this.#known.add(target);
    });
    observer.observe(document, { subtree: true, attributeFilter: ["type"], attributeOldValue: true });
    onAbort(this.#lifetime, () => observer.disconnect());
  }

  has(element: Element): boolean {
    if (this.#known.has(element)) return true;
    if (element instanceof HTMLInputElement && (element.type === "hidden" || element.type === "file")) return true;
    const sensitive = isTextField(element)
      ? holdsCredential(element, this.#labels) || isCardNumber(element.value.trim())
      : element.matches(EDITORS) &&
        (isNamedLikeCredential(element, this.#labels) || isDotted(getComputedStyle(element)));
    if (sensitive) this.#known.add(element);
    return sensitive;
  }

  add(element: Element): void {
    this.#known.add(element);
  }

  addFieldsHolding(secrets: string[]): void {
    for (const field of this.#mutations.selectAll(["input", "textarea"]))
      if (isTextField(field) && secrets.some((secret) => field.value.includes(secret))) this.add(field);
  }

  /** If the field is sensitive, tells the daemon its value, so that the scrubber removes it wherever else it appears. */
  report(element: Element): void {
    const value = isTextField(element) ? element.value : this.#known.has(element) ? element.textContent.trim() : "";
    if (!value || this.#reported.get(element) === value || !this.has(element)) return;
    this.#reported.set(element, value);
    notifyDaemon({ type: "sensitive", value });
  }

  /** A script or a log may give a cookie or a stored token without the name that says what it is. */
  reportStoredCredentials(): void {
    for (const [, value] of storedEntries()) notifyDaemon({ type: "sensitive", value });
  }

  /**
   * A page, a script's result or a log may repeat the value of a field that no read has come across. This looks at
   * every password field, and at the first `most` of the other filled ones.
   */
  reportAll(most: number = MAX_SCREENED): void {
    let filled = 0;
    for (const field of this.#mutations.selectAll(["input", "textarea"])) {
      if (!isTextField(field) || !field.value || (field.type !== "password" && ++filled > most)) continue;
      // Judging a field takes its labels and styles, which is too slow to repeat at every call.
      const state = `${field.type} ${field.value}`;
      if (this.#screened.get(field) !== state) this.report(field);
      this.#screened.set(field, state);
    }
  }
}

function holdsCredential(field: HTMLInputElement | HTMLTextAreaElement, labels: Labels): boolean {
  if (field.type === "password" || SENSITIVE_AUTOCOMPLETE.test(field.getAttribute("autocomplete") ?? "")) return true;
  return (
    isCodeDigit(field) ||
    isNamedLikeCredential(field, labels) ||
    (field.value !== "" && isDotted(getComputedStyle(field)))
  );
}

function isNamedLikeCredential(field: Element, labels: Labels): boolean {
  if (field.matches(ORDINARY_FIELDS)) return false;
  const root = field.getRootNode();
  const labelledBy = field.getAttribute("aria-labelledby")?.split(/\s+/) ?? [];
  const referenced = labelledBy.map((id) => (root instanceof ShadowRoot ? root : document).getElementById(id));
  const attributes = (...names: string[]): string[] => names.flatMap((name) => field.getAttribute(name) ?? []);
  const texts = [
    ...attributes("aria-label", "placeholder", "title"),
    ...[...referenced, ...labels.of(field)].flatMap((label) => (label ? captionOf(label, field) : [])),
  ];
  const takesFourDigits = isTextField(field) && (field.maxLength === 4 || /^\d{4}$/.test(field.value));
  return (
    attributes("name", "id").some(isCredentialName) ||
    texts.some((text) => isCredentialLabel(text) || (takesFourDigits && PIN_CODE.test(text)))
  );
}

/** A label around a text area also holds that area's first text. */
function captionOf(label: Element, field: Element): string {
  return label.contains(field) && field.textContent
    ? label.textContent.replace(field.textContent, "")
    : label.textContent;
}

/** The credentials among the cookies and in the web storage that a script in this document can read. */
function storedEntries(): [name: string, value: string][] {
  try {
    const cookies = [...document.cookie.matchAll(/([^=; ]+)=([^;]*)/g)].map(
      ([, name = "", value = ""]): [string, string] => [name, value],
    );
    const entries = [localStorage, sessionStorage].flatMap((storage) =>
      Object.keys(storage)
        .slice(0, MAX_STORAGE_ENTRIES)
        .filter(isCredentialName)
        .map((name): [string, string] => [name, storage.getItem(name) ?? ""]),
    );
    return [...cookies.filter(([name]) => isCredentialName(name) || /sess(?:ion)?$|remember/i.test(name)), ...entries];
  } catch {
    // A sandboxed frame has neither, and throws.
    return [];
  }
}

/** A one-time code is often asked for in a row of boxes, one for each digit. */
function isCodeDigit(field: HTMLInputElement | HTMLTextAreaElement): boolean {
  const boxes =
    field.maxLength === 1 ? field.parentElement?.parentElement?.querySelectorAll("input[maxlength='1']") : undefined;
  return boxes !== undefined && boxes.length >= 4 && boxes.length <= 8;
}

function isCardNumber(value: string): boolean {
  if (!/^[2-6](?:[ .-]?\d){12,18}$/.test(value)) return false;
  const digits = [...value.replace(/\D/g, "")].reverse().map(Number);
  const luhn = digits.reduce(
    (sum, digit, place) => sum + (place % 2 ? ((digit * 2) % 10) + Number(digit > 4) : digit),
    0,
  );
  return luhn % 10 === 0;
}
