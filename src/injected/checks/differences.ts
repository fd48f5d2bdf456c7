import QuickLRU from "quick-lru";
import { clip } from "../../primitives/text.ts";
import { advice, EXTRACT, field } from "../../protocol/advice.ts";
import { PillionError } from "../../protocol/errors.ts";
import { REDACTED } from "../../scrubber/placeholder.ts";
import { withoutClocks } from "../dom/ticking.ts";
import type { Fact } from "../shown/facts.ts";
import { escapePageText } from "../views/marks.ts";

/** In the order in which they name a refusal. */
const MESSAGES = {
  label: "The target's label is not the one you were shown.",
  record: "The target now belongs to another record than the one you were shown.",
  amount: "An amount around the target is not one that you were shown.",
  route: "The address is not the one you were shown.",
  value: "A value around the target is not the one you were shown.",
  content: "Text around the target is not as you were shown it.",
};
const REASONS = Object.keys(MESSAGES);

/** One thing that an action rests on and that is not as the agent was shown it. */
export interface Difference {
  reason: keyof typeof MESSAGES;
  seen: string;
  actual: string;
  /** The field or the words that say what it is. */
  of?: string | undefined;
  /** The two values are compared and never printed. */
  sensitive?: boolean;
  /** The facts that accepting it replaces, and those that take their place. */
  seenFacts: Fact[];
  nowFacts: Fact[];
}

const MAX_LISTED = 30;
const MAX_CHARS = 240;

/** Makes refusals, and remembers what each has listed, so that `accept_changes` passes for just that. */
export class Refusals {
  readonly #listed = new QuickLRU<string, Set<string>>({ maxSize: 32 });

  isAccepted(changeId: string | undefined, difference: Difference): boolean {
    return changeId?.split(".").some((part) => this.#listed.get(part)?.has(keyOf(difference))) === true;
  }

  /** `accepted` are the differences that the call has accepted already, by `acceptedId`. The new id covers them too. */
  refuse(
    ref: number | undefined,
    open: [Difference, ...Difference[]],
    accepted: Difference[],
    acceptedId = "",
  ): PillionError {
    const rank = ({ reason }: Difference): number => REASONS.indexOf(reason);
    const listed = open.toSorted((one, other) => rank(one) - rank(other)).slice(0, MAX_LISTED);
    const [first = open[0]] = listed;
    const changeId = `d${crypto.getRandomValues(new Uint32Array(1)).join("").slice(-6)}`;
    this.#listed.set(changeId, new Set([...listed, ...accepted].map(keyOf)));
    const isWhole = listed.length === open.length;
    return new PillionError("TARGET_CHANGED", MESSAGES[first.reason], {
      ...printed(first),
      ref,
      ...(listed.length > 1 && { differences: listed.map(printed) }),
      ...(!isWhole && { more: open.length - listed.length }),
      // Another frame's refusal has a part of its own in the id.
      change_id: [
        ...acceptedId
          .split(".")
          .filter((part) => /^d\d+$/.test(part) && !this.#listed.has(part))
          .slice(-3),
        changeId,
      ].join("."),
      recovery: isWhole
        ? advice`If you still want this, repeat the action with ${field("accept_changes")} set to the change_id.`
        : advice`Much has changed: read the page again with ${EXTRACT}, and decide whether you still want this.`,
    });
  }
}

export function keyOf({ reason, seen, actual, of }: Difference): string {
  return JSON.stringify([reason, of, seen, withoutClocks(actual)]);
}

function printed({ reason, seen, actual, of, sensitive }: Difference): {
  reason: string;
  of?: string;
  seen: string;
  actual: string;
} {
  let same = 0;
  while (same < seen.length && seen[same] === actual[same]) same++;
  // A long text is cut so that the place where it differs is in it, and between words, as half a secret is not scrubbed.
  const start = Math.max(seen.length, actual.length) > MAX_CHARS ? seen.lastIndexOf(" ", same - 40) + 1 : 0;
  const print = (text: string): string =>
    sensitive && text ? REDACTED : escapePageText(clip(start > 0 ? `…${text.slice(start)}` : text, MAX_CHARS));
  return { reason, ...(of && { of: escapePageText(clip(of, 60)) }), seen: print(seen), actual: print(actual) };
}
