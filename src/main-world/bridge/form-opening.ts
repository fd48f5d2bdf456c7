import type { Opening } from "../../protocol/prompts.ts";

/** What sending a form would load. Its properties are of no use, as a field named `action` takes that one's place. */
export function openingOf(form: HTMLFormElement, submitter?: Element | null): Opening {
  const attribute = (name: string): string =>
    submitter?.getAttribute(`form${name}`) ?? Element.prototype.getAttribute.call(form, name) ?? "";
  return { address: attribute("action"), target: attribute("target"), isPost: /^post$/i.test(attribute("method")) };
}
