import * as z from "zod";
import { label, maxChars, target } from "../../core/gate/fields.ts";
import type { ArgsOf } from "../../core/gate/operation.ts";
import { invalid } from "../../protocol/errors.ts";
import type { CollectResult, Point, ScrollRequest } from "../../protocol/kernel.ts";
import { DEFAULTS } from "../../protocol/limits.ts";
import { type ActionTarget, perform } from "./perform.ts";
import { type Aimed, aimAt, keysOf, modifiers, type Place, POINT_FIELDS, placeOf } from "./points.ts";
import type { Step } from "./step.ts";
import { defineAction } from "./steps.ts";

export interface ScrollOutcome {
  /** What is now in sight, or with `collect` all that has been. */
  view: string;
  at_end: boolean;
  found?: boolean;
  /** The page has used the wheel for a purpose of its own, such as zooming, so its end is not known. */
  wheel?: true;
  /** Why a search or collection stopped early. Calling again goes on from there. */
  stopped?: "max_chars" | "timeout_ms";
}

const COLLECT_CHARS = 100_000;
/** How long an endless list may take to fetch its next page. */
const LOADING_MS = 5_000;
/** How long the end of a list is watched for more rows that no request announces. */
const MORE_ROWS_MS = 300;

/** One notch of a mouse wheel. */
const NOTCH_PX = 100;
const FAR_PX = 100_000;

const FIELDS = {
  target: target.optional().describe("the list to scroll, or a node to bring into view; by default, the page"),
  direction: z.enum(["up", "down", "left", "right", "top", "bottom"]).optional().describe("where to"),
  amount: z.number().positive().optional().describe("pixels; by default, most of a screen"),
  until_text: label.optional().describe("scroll until a line holds this"),
  collect: z.boolean().optional().describe("return every line of a long list"),
  max_chars: maxChars.optional(),
  modifiers,
  ...POINT_FIELDS,
};

type ScrollArgs = ArgsOf<typeof FIELDS>;

export const scroll = defineAction({
  action: "scroll",
  summary: "Scroll the page or a list, or turn the wheel over a map",
  doing: "Scrolling",
  fields: FIELDS,
  shell: { positional: ["[target]"], examples: ['@e7 --until-text "ORD-1042" --context-id <id>'] },
  prepare(args) {
    const hasPoint = args.capture_id !== undefined || args.x !== undefined || args.y !== undefined;
    const hasKeys = Boolean(args.modifiers?.length);
    const stepwise = args.until_text !== undefined || args.collect === true;
    if (stepwise && (hasPoint || hasKeys))
      throw invalid(hasKeys ? "modifiers" : "x", "until_text and collect take neither a point nor modifiers.");
    return { args, stepwise, point: hasPoint ? placeOf(args, "scroll") : undefined };
  },
  async run({ args, stepwise, point }, step) {
    const keys = keysOf(args.modifiers, step);
    const { target: scroller, position } = await scrollerOf(step, args.target, point);
    const { action, document, conditions } = scroller;
    for (const [where, theirs] of conditions) await action.callKernel(where, "checkConditions", theirs);
    if (stepwise) return { document, changes: "", data: await scrollAndCollect(scroller, args) };

    const required = point !== undefined || keys !== undefined;
    const mayMeanReveal = args.target !== undefined && !args.direction && args.amount === undefined && !required;
    const delta = deltaOf(args);
    const request = { target: scroller.node, sideways: delta.x !== 0, required, mayMeanReveal };
    // A wheel cannot be simulated, so without the debugger the page is scrolled directly.
    const node = action.page.fallback.active ? null : await action.callKernel(document, "prepareWheel", request);
    if (!node) return { document, changes: "", data: await scrollOnce(scroller, args) };
    const surface = { ...scroller, node, withChanges: false };
    await perform(surface, { kind: "wheel", delta, position, modifiers: keys });
    // A map answers some time later, so the reply also collects the changes.
    return { document, data: await scrollOnce(surface, args, mayMeanReveal ? "stay" : "scroll") };
  },
});

async function scrollerOf(step: Step, target: string | undefined, point: Place | undefined): Promise<Aimed> {
  if (point && "captureId" in point) return aimAt(step, point);
  const located = target === undefined ? { document: step.main } : await step.action.words.pin(step.main, target);
  return { target: step.at(located), position: point?.offset && { offset: point.offset } };
}

function deltaOf({ direction = "down", amount = NOTCH_PX }: ScrollArgs): Point {
  const size = direction === "top" || direction === "bottom" ? FAR_PX : amount;
  const signed = direction === "up" || direction === "left" || direction === "top" ? -size : size;
  return direction === "left" || direction === "right" ? { x: signed, y: 0 } : { x: 0, y: signed };
}

async function scrollOnce(
  scroller: ActionTarget,
  args: ScrollArgs,
  afterWheel?: ScrollRequest["afterWheel"],
): Promise<ScrollOutcome> {
  const { action, document } = scroller;
  const request = await nextRequest(scroller, args, args.max_chars ?? DEFAULTS.viewChars);
  const { lines, atEnd, wheelTaken } = await action.callKernel(document, "scroll", { ...request, afterWheel });
  action.confirmed();
  return {
    view: action.tab.refs.renumber(document, lines.join("\n")),
    at_end: atEnd,
    ...(wheelTaken && { wheel: true }),
  };
}

/** Goes step by step through a list that renders only what is in sight. */
async function scrollAndCollect(scroller: ActionTarget, args: ScrollArgs): Promise<ScrollOutcome> {
  const { action, document } = scroller;
  const { tab, page, deadline } = action;
  const { direction = "down", until_text: untilText, collect = false } = args;
  if (collect && (direction === "left" || direction === "right"))
    throw invalid("direction", "collect goes up or down.");
  const collected: string[] = [];
  let room = args.max_chars ?? (collect ? COLLECT_CHARS : DEFAULTS.viewChars);

  const viewOf = async ({ lines, found }: CollectResult): Promise<string> => {
    if (collect) return (direction === "up" || direction === "top" ? collected.toReversed() : collected).join("\n");
    if (found) return tab.refs.renumber(document, lines.join("\n"));
    return (await scrollOnce(scroller, { direction: "down", amount: 0, max_chars: room })).view;
  };
  const outcome = async (result: CollectResult, stopped?: ScrollOutcome["stopped"]): Promise<ScrollOutcome> => ({
    view: await viewOf(result),
    at_end: result.atEnd,
    ...(untilText !== undefined && { found: result.found }),
    ...(stopped && { stopped }),
  });

  for (let first = true, waited = false; ; first = false) {
    const { latest } = page.requests;
    const request = { ...(await nextRequest(scroller, { ...args, direction }, room)), untilText, collect, first };
    const result = await action.callKernel(document, "scrollAndCollect", request);
    action.confirmed();
    for (const line of collect ? result.lines.map((each) => tab.refs.renumber(document, each)) : []) {
      collected.push(line);
      room -= line.length + 1;
    }
    if (result.found || (waited && !result.moved)) return outcome(result);
    if (result.full) return outcome(result, "max_chars");
    if (deadline.waitBudgetMs < MORE_ROWS_MS) return outcome(result, "timeout_ms");
    waited = !result.moved;
    // An endless list loads more once its end is in sight.
    if (result.atEnd && page.requests.awaitsData(latest)) {
      const loaded = await action.waitUpTo(LOADING_MS, () => !page.requests.awaitsData(latest));
      if (!loaded && deadline.waitBudgetMs < MORE_ROWS_MS) return outcome(result, "timeout_ms");
    } else if (waited) await document.call("nextChange", MORE_ROWS_MS, deadline);
  }
}

/** The request for one step, once the person is not scrolling themselves. */
async function nextRequest(
  { action, document, node }: ActionTarget,
  { direction, amount }: ScrollArgs,
  maxChars: number,
): Promise<ScrollRequest> {
  await action.waitForScrollPause();
  action.dispatchingRead(document.frame.id);
  // A scroll that fails has not moved the page.
  action.hadNoEffect();
  const { interventions } = document;
  return { target: node, direction, amount, maxChars, refDigits: action.tab.refs.digitsFor(maxChars), interventions };
}
