import type { NamedTarget } from "../../protocol/flows.ts";
import { isTextField } from "../dom/roles.ts";
import { isSeeable } from "../dom/visibility.ts";

const ASKS_TO_SIGN_IN = "[type=password],[autocomplete~=username],[autocomplete=one-time-code]";

/**
 * The fields of the form around an element, if it may be a sign-in form. That asks for a secret that exists already, and
 * for at most one thing more. A code may have a box for each digit.
 */
function signInFieldsAround(element: Element | null): Element[] | undefined {
  const form = element?.closest("form") ?? document;
  const fields = [...form.querySelectorAll("input,textarea,select")].filter(
    (each) => (isTextField(each) || each.localName === "select") && isSeeable(each),
  );
  const isShort = fields.filter((each) => !each.matches("[maxlength='1']")).length <= 2;
  return isShort && !fields.some((each) => each.matches("[autocomplete~=new-password i]")) ? fields : undefined;
}

/** For a field that is known to hold a secret. */
export function secretKind(field: Element): NamedTarget["secret"] {
  return signInFieldsAround(field) ? "sign_in" : "other";
}

export function isSigningIn(): boolean {
  return signInFieldsAround(document.activeElement)?.some((each) => each.matches(ASKS_TO_SIGN_IN)) === true;
}
