import type { Action } from "../../core/gate/action-context.ts";
import type { Located } from "../../core/tabs/documents.ts";
import { invalid } from "../../protocol/errors.ts";
import type { CollectResult, ScrollRequest } from "../../protocol/kernel.ts";
import { DEFAULTS } from "../../protocol/limits.ts";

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
/** How long an endless list may take to fetch its next page. */
const LOADING_MS = 5_000;
/** How long the end of a list is watched for more rows that no request announces. */
const MORE_ROWS_MS = 300;

type Place = Partial<Located> & Pick<Located, "document">;

/** Scrolls once, or step by step through a list that renders only what is in sight. */
export async function scroll(action: Action, place: Place, fields: ScrollFields): Promise<ScrollOutcome> {
  if (fields.until_text !== undefined || fields.collect) return sweep(action, place, fields);
  const request = await admitted(action, place, fields, fields.max_chars ?? DEFAULTS.viewChars);
  const { lines, atEnd } = await action.tab.callKernel(place.document, "scroll", request, action.deadline);
  action.confirmed();
  return { view: action.tab.refs.renumber(place.document, lines.join("\n")), at_end: atEnd };
}

async function sweep(action: Action, place: Place, fields: ScrollFields): Promise<ScrollOutcome> {
  const { tab, page, deadline } = action;
  const { document } = place;
  const { direction = "down", until_text: untilText, collect = false } = fields;
  if (collect && (direction === "left" || direction === "right"))
    throw invalid("direction", "collect goes up or down.");
  const collected: string[] = [];
  let room = fields.max_chars ?? (collect ? COLLECT_CHARS : DEFAULTS.viewChars);
  const outcome = async (
    { lines, atEnd, found }: CollectResult,
    stopped?: ScrollOutcome["stopped"],
  ): Promise<ScrollOutcome> => {
    const inOrder = direction === "up" || direction === "top" ? collected.reverse() : collected;
    const view =
      collect || found
        ? collect
          ? inOrder.join("\n")
          : tab.refs.renumber(document, lines.join("\n"))
        : (await scroll(action, place, { direction: "down", amount: 0, max_chars: room })).view;
    return { view, at_end: atEnd, ...(untilText !== undefined && { found }), ...(stopped && { stopped }) };
  };
  for (let first = true, waited = false; ; first = false) {
    const { latest } = page.requests;
    const request = { ...(await admitted(action, place, { ...fields, direction }, room)), untilText, collect, first };
    const swept = await tab.callKernel(document, "scrollAndCollect", request, deadline);
    action.confirmed();
    for (const line of collect ? swept.lines.map((each) => tab.refs.renumber(document, each)) : []) {
      collected.push(line);
      room -= line.length + 1;
    }
    if (swept.found || (waited && !swept.moved)) return outcome(swept);
    if (swept.full) return outcome(swept, "max_chars");
    if (deadline.remainingMs < RESERVE_MS) return outcome(swept, "timeout_ms");
    waited = !swept.moved;
    // An endless list loads more once its end is in sight.
    if (swept.atEnd && page.requests.awaitsData(latest))
      await page.notifier.waitFor(
        () => !page.requests.awaitsData(latest),
        deadline,
        Math.max(1, Math.min(LOADING_MS, deadline.remainingMs - RESERVE_MS)),
      );
    else if (waited) await document.call("nextChange", MORE_ROWS_MS, deadline);
  }
}

/** The request for one step, once the person is not scrolling themselves. */
async function admitted(
  action: Action,
  { document, node }: Place,
  { direction, amount }: ScrollFields,
  maxChars: number,
): Promise<ScrollRequest> {
  await action.letPersonScroll();
  action.dispatching(document.frame.id);
  // A scroll that fails has not moved the page.
  action.swallowed();
  const { interventions } = document;
  return { target: node, direction, amount, maxChars, refDigits: action.tab.refs.digitsFor(maxChars), interventions };
}
