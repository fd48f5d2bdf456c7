import type { Scrolled, ScrollRequest } from "../../contract/kernel.ts";
import { DEFAULTS, DURATIONS } from "../../contract/limits.ts";
import { squeeze } from "../../contract/text.ts";
import type { Located } from "../targets.ts";
import type { Action } from "./action.ts";

export interface ScrollFields {
  direction?: ScrollRequest["direction"];
  amount?: number | undefined;
  until_text?: string | undefined;
  collect?: boolean | undefined;
  max_chars?: number | undefined;
}

export interface ScrollOutcome {
  /** What is now in sight, or with `collect` all that has been. */
  view: string;
  at_end: boolean;
  found?: boolean;
  /** Why a search or collection stopped early. Calling again goes on from here. */
  stopped?: "max_chars" | "timeout_ms";
}

const COLLECT_CHARS = 100_000;
/** Kept back from the deadline for the reply. */
const RESERVE_MS = 1_500;

/** Scrolls once, or screen by screen through a list that renders only what is in sight. */
export async function scroll(
  action: Action,
  { document, node }: Partial<Located> & Pick<Located, "document">,
  fields: ScrollFields,
): Promise<ScrollOutcome> {
  const { task, tab, deadline } = action;
  const maxChars = fields.max_chars ?? (fields.collect ? COLLECT_CHARS : DEFAULTS.viewChars);
  const step = async (direction: ScrollRequest["direction"], amount: number | undefined): Promise<Scrolled> => {
    while (task.control.turn.scrollPause() > 0)
      await task.pulse.until(() => action.admit(), deadline, task.control.turn.scrollPause());
    const request = { target: node, direction, amount, maxChars, refDigits: task.refs.digitsFor(maxChars) };
    action.dispatching(document.frame.id);
    // A scroll that fails has not moved the page.
    action.swallowed();
    const scrolled = await task.ask(
      document,
      "scroll",
      { ...request, interventions: document.interventions },
      deadline,
    );
    action.confirmed();
    return { ...scrolled, lines: scrolled.lines.map((line) => task.refs.renumber(document, line)) };
  };
  if (fields.until_text === undefined && !fields.collect) {
    const { lines, atEnd } = await step(fields.direction, fields.amount);
    return { view: lines.join("\n"), at_end: atEnd };
  }
  const direction = fields.direction ?? "down";
  const wanted = fields.until_text && squeeze(fields.until_text).toLowerCase();
  const collected: string[] = [];
  let size = 0;
  let screen = await step(direction, 0);
  for (;;) {
    const fresh = screen.lines.slice(overlap(collected, screen.lines));
    collected.push(...fresh);
    size += fresh.join("\n").length + 1;
    const found = wanted ? screen.lines.some((line) => line.toLowerCase().includes(wanted)) : undefined;
    const outcome = {
      view: (fields.collect ? collected : screen.lines).join("\n"),
      at_end: screen.atEnd,
      ...(found !== undefined && { found }),
    };
    if (found) return outcome;
    if (fields.collect && size + screen.lines.join("\n").length > maxChars && !screen.atEnd)
      return { ...outcome, stopped: "max_chars" };
    if (deadline.remainingMs < RESERVE_MS) return { ...outcome, stopped: "timeout_ms" };
    const { latest } = tab.requests;
    const wasAtEnd = screen.atEnd;
    // An endless list loads more once its end is in sight.
    if (wasAtEnd) await tab.pulse.until(() => !tab.requests.awaitsData(0), deadline, DURATIONS.requestsMs);
    screen = await step(direction, fields.amount);
    if (tab.requests.awaitsData(latest)) {
      await tab.pulse.until(() => !tab.requests.awaitsData(latest), deadline, DURATIONS.requestsMs);
      screen = { ...(await step(direction, 0)), moved: screen.moved };
    }
    if (!screen.moved && screen.atEnd && wasAtEnd) return outcome;
  }
}

/** How many lines of a new screen were on the last one. Refs aside, since a recycled row keeps its nodes. */
function overlap(before: string[], screen: string[]): number {
  const bare = (line: string): string => line.replace(/\[@e\d+/g, "[");
  const recent = new Set(before.slice(-screen.length * 2).map(bare));
  return (
    screen.findLastIndex(
      (line, index) => recent.has(bare(line)) && screen.slice(0, index).every((each) => recent.has(bare(each))),
    ) + 1
  );
}
