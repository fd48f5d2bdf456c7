import { isCredentialName } from "../../scrubber/credential-fields.ts";
import { onAbort } from "../runtime/events.ts";
import { notifyDaemon } from "../runtime/messages.ts";
import type { Labels } from "./labels.ts";
import type { Mutations } from "./mutations.ts";
import { isTextField } from "./roles.ts";
import { isDotted } from "./visibility.ts";

const SENSITIVE_AUTOCOMPLETE = /\b(?:(?:current|new)-password|one-time-code|cc-(?:number|csc))\b/i;
/** What a label of any length calls a one-time code. */
const ASKS_FOR_CODE =
  /\b(?:(?:[4-8]|four|six)[ -]digit|verification|authentication|authenticator|two[ -]factor|one[ -]time|login|sign[ -]in|sms|backup) code\b|\bcode (?:that )?(?:we )?(?:sent|texted|emailed)\b/i;
/** A longer label is a sentence that may merely mention a password. */
const MAX_NAMING_LABEL = 40;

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
  const root = field.getRootNode();
  const labelledBy = field.getAttribute("aria-labelledby")?.split(/\s+/) ?? [];
  const referenced = labelledBy.map((id) => (root instanceof ShadowRoot ? root : document).getElementById(id));
  const names = [
    ...["name", "id", "aria-label", "placeholder", "title"].map((attribute) => field.getAttribute(attribute)),
    ...[...referenced, ...labels.of(field)].map((label) => label?.textContent),
  ];
  return names.some(
    (name) => name && ((name.trim().length <= MAX_NAMING_LABEL && isCredentialName(name)) || ASKS_FOR_CODE.test(name)),
  );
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
