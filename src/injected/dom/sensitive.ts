import { isCredentialName } from "../../scrubber/credential-fields.ts";
import { onWithdraw, signal } from "../signal.ts";
import { labelsOf } from "./labels.ts";
import { selectAll } from "./mutations.ts";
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

const sensitive = new WeakSet<Node>();
const judged = new WeakMap<Element, string>();
const reported = new WeakMap<Element, string>();

/** A "show password" button turns the field into a text field, which must stay sensitive. */
export function rememberPasswordFields(): void {
  const observer = new MutationObserver((records) => {
    for (const { oldValue, target } of records) if (oldValue?.toLowerCase() === "password") sensitive.add(target);
  });
  observer.observe(document, { subtree: true, attributeFilter: ["type"], attributeOldValue: true });
  onWithdraw(() => observer.disconnect());
}

export function markSensitive(element: Element): void {
  sensitive.add(element);
}

export function markFieldsHolding(secrets: string[]): void {
  for (const field of selectAll(["input", "textarea"]))
    if (isTextField(field) && secrets.some((secret) => field.value.includes(secret))) markSensitive(field);
}

export function isSensitive(element: Element): boolean {
  if (sensitive.has(element)) return true;
  if (element instanceof HTMLInputElement && (element.type === "hidden" || element.type === "file")) return true;
  const holds = isTextField(element)
    ? holdsCredential(element) || isCardNumber(element.value.trim())
    : element.matches(EDITORS) && (isNamedLikeCredential(element) || isDotted(getComputedStyle(element)));
  if (holds) sensitive.add(element);
  return holds;
}

function holdsCredential(field: HTMLInputElement | HTMLTextAreaElement): boolean {
  if (field.type === "password" || SENSITIVE_AUTOCOMPLETE.test(field.getAttribute("autocomplete") ?? "")) return true;
  return (
    isCodeDigit(field) || isNamedLikeCredential(field) || (field.value !== "" && isDotted(getComputedStyle(field)))
  );
}

function isNamedLikeCredential(field: Element): boolean {
  const root = field.getRootNode();
  const labelledBy = field.getAttribute("aria-labelledby")?.split(/\s+/) ?? [];
  const labels = labelledBy.map((id) => (root instanceof ShadowRoot ? root : document).getElementById(id));
  const names = [
    ...["name", "id", "aria-label", "placeholder", "title"].map((attribute) => field.getAttribute(attribute)),
    ...[...labels, ...labelsOf(field)].map((label) => label?.textContent),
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

/** Lets the daemon's scrubber know a sensitive field's value, so that echoes of it are removed too. */
export function reportIfSensitive(element: Element): void {
  const value = isTextField(element) ? element.value : sensitive.has(element) ? element.textContent.trim() : "";
  if (!value || reported.get(element) === value || !isSensitive(element)) return;
  reported.set(element, value);
  signal({ type: "sensitive", value });
}

/**
 * A page, a script's result or a log may echo a field that no read has come across. Password fields are always
 * looked at, and of the other filled ones the first `most`.
 */
export function reportSensitiveFields(most: number = MAX_SCREENED): void {
  let filled = 0;
  for (const field of selectAll(["input", "textarea"])) {
    if (!isTextField(field) || !field.value || (field.type !== "password" && ++filled > most)) continue;
    // Judging a field takes its labels and styles, which is too slow to repeat at every call.
    const state = `${field.type} ${field.value}`;
    if (judged.get(field) !== state) reportIfSensitive(field);
    judged.set(field, state);
  }
}
