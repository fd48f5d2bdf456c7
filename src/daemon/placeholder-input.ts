import { advice, field } from "../protocol/advice.ts";
import { invalid } from "../protocol/errors.ts";
import { holdsPlaceholder, REDACTED } from "../scrubber/placeholder.ts";

/** Fields whose text is looked for in a page or noted down, and never entered. Any other field counts as input. */
const NEVER_ENTERED = new Set([
  ...["target", "to", "next", "targets", "depends_on", "expect", "until", "until_text", "selector", "query", "replace"],
  ...["text", "data", "message", "finding"],
]);

/** Text that was read with a secret hidden in it must not be written back, as that would destroy the secret. */
export function refusePlaceholder(args: Record<string, unknown>): void {
  if (args.read_only === true) return;
  const pending = Object.entries(args);
  for (const [path, value] of pending) {
    if (NEVER_ENTERED.has(path.replace(/^steps\[\d+\]\./, ""))) continue;
    if (typeof value === "string" && holdsPlaceholder(value)) {
      throw invalid(path, `${path} holds ${REDACTED}, which stands for a secret that was left out of a reply.`).with({
        recovery: advice`Change only the part that you mean to, with ${field("replace")}; follow a link by clicking it; or enter a stored ${field("secret")}.`,
      });
    }
    // The loop also reaches what it adds.
    if (typeof value === "object" && value !== null)
      for (const [key, item] of Object.entries(value))
        pending.push([Array.isArray(value) ? `${path}[${key}]` : `${path}.${key}`, item]);
  }
}
