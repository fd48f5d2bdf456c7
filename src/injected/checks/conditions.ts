import { clip } from "../../primitives/text.ts";
import { PillionError } from "../../protocol/errors.ts";
import type { Condition } from "../../protocol/kernel.ts";
import { REDACTED } from "../../scrubber/placeholder.ts";
import type { Dom } from "../dom/dom.ts";
import { checkedOf, currentValue } from "../dom/states.ts";
import type { Check } from "./check.ts";

type Actual = string | boolean | null | undefined;

/** An `expect` condition, compared literally. */
export function conditionCheck(dom: Dom, condition: Condition): Check & { subject: Element | undefined } {
  const find = (): Element[] => (condition.node ? dom.refs.matchesOf(condition.node) : []);
  // `chrome.debugger` drops nulls from what it passes on.
  let expected: Actual = condition.equals ?? null;
  return {
    subject: find()[0],
    verify(): void {
      const matches = find();
      if (matches.length > 1 && condition.field !== "exists") {
        throw new PillionError("TARGET_AMBIGUOUS", `The selector of a condition matches ${matches.length} nodes.`, {
          reason: "many_matches",
          phase: "precondition",
          target: condition.target,
        });
      }
      const actual = actualOf(matches[0], condition);
      if (actual !== expected) throw mismatch(dom, condition, matches[0], actual);
    },
    accept(): void {
      expected = actualOf(find()[0], condition);
    },
  };
}

/** Undefined where the node is missing or has no such field, which equals nothing that a condition can state. */
function actualOf(element: Element | undefined, { field, attribute }: Condition): Actual {
  if (field === "exists") return element !== undefined;
  if (!element) return undefined;
  if (field === "text") return element.textContent;
  if (field === "value") return currentValue(element);
  return field === "checked" ? checkedOf(element) : element.getAttribute(attribute ?? "");
}

function mismatch(
  dom: Dom,
  { target, field, equals, attribute }: Condition,
  element: Element | undefined,
  actual: Actual,
): PillionError {
  const revealsValue = field === "value" || field === "text" || attribute?.toLowerCase() === "value";
  const hidden = element !== undefined && revealsValue && dom.sensitive.has(element);
  const shown = (value: Actual): Actual =>
    hidden ? REDACTED : typeof value === "string" ? clip(value, 500) : (value ?? null);
  return new PillionError(
    "PRECONDITION_FAILED",
    element || field === "exists"
      ? `A condition on ${field} does not hold.`
      : "The node of a condition is not in the page.",
    {
      reason: element || field === "exists" ? "mismatch" : "missing",
      target,
      field,
      attribute,
      expected: shown(equals),
      actual: shown(actual),
    },
  );
}
