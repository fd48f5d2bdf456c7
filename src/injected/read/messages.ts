import { clip } from "../../primitives/text.ts";
import { onMutations } from "../dom/mutations.ts";
import { isSeeable, seenText } from "../dom/visibility.ts";
import { withoutClocks } from "../dom/volatility.ts";
import { defuse } from "./marks.ts";

/** Alerts and toasts are written down as they show, since they may be gone before anyone reads the page. */

const MESSAGE =
  "[role=alert],[role=status],[aria-live]:not([aria-live=off]),[popover],[class*=toast i],[class*=snackbar i]";
const MAX_KEPT = 50;
const MAX_CHARS = 300;
/** Looking at a message makes the browser lay the page out, so one batch of records gets only so much. */
const MAX_RECORDS = 100;
const MAX_LOOKS = 5;

const kept = new Map<number, string>();
const lastSaid = new WeakMap<Element, string>();
let count = 0;

onMutations((records) => {
  const holders = new Set<Element>();
  for (const { target, addedNodes } of records.slice(-MAX_RECORDS)) {
    const added = addedNodes[0] instanceof Element ? addedNodes[0] : undefined;
    const around = (target instanceof Element ? target : target.parentElement)?.closest(MESSAGE);
    const holder = around ? (added ?? around) : added?.matches(MESSAGE) ? added : added?.querySelector(MESSAGE);
    if (holder && holders.size < MAX_LOOKS) holders.add(holder);
  }
  for (const holder of holders) note(holder);
});

function note(holder: Element): void {
  // A toast that is about to fade in is still clear.
  const shows = isSeeable(holder) || (holder.checkVisibility() && getComputedStyle(holder).transitionDuration !== "0s");
  const text = shows ? seenText(holder, MAX_CHARS) : "";
  const gist = withoutClocks(text);
  if (gist === lastSaid.get(holder)) return;
  lastSaid.set(holder, gist);
  if (!text) return;
  kept.set(++count, defuse(clip(text, MAX_CHARS)));
  kept.delete(count - MAX_KEPT);
}

export function messageCount(): number {
  return count;
}

export function messages({ after, upTo }: { after: number; upTo: number }): string[] {
  return [...new Set([...kept].filter(([number]) => number > after && number <= upTo).map(([, text]) => text))];
}
