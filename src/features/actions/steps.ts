import type { PageDocument } from "../../browser/page/document.ts";
import type { Action } from "../../core/gate/action-context.ts";
import { conditionsByDocument, locate, mainDocument, type StatedCondition } from "../../core/tabs/documents.ts";
import { PillionError } from "../../protocol/errors.ts";
import type { Intent, KeyStroke } from "../../protocol/kernel.ts";
import { DEFAULTS } from "../../protocol/limits.ts";
import { type Download, type Downloaded, download } from "../files/download.ts";
import { type Upload, type Uploaded, upload } from "../files/upload.ts";
import type { ActionWatcher } from "./action-watcher.ts";
import { check } from "./check.ts";
import { locatePixel, type Pixel } from "./click.ts";
import { drag } from "./drag.ts";
import { type Entry, fill, type } from "./fill.ts";
import { type ActionRequest, type Performed, perform_ } from "./gesture.ts";
import { PageCheck } from "./page-check.ts";
import { type ScrollFields, type ScrollOutcome, scroll } from "./scroll.ts";
import { select } from "./select.ts";

export type Operation =
  | Extract<Intent, { kind: "click" | "hover" | "check" | "select" }>
  | ({ kind: "fill" } & Entry)
  | ({ kind: "type" } & Entry)
  | { kind: "drag"; to: string }
  | ({ kind: "upload" } & Upload)
  | ({ kind: "download" } & Download)
  | { kind: "press"; stroke: KeyStroke }
  | ({ kind: "scroll" } & ScrollFields);

/** One action, with its fields checked. */
export interface Step {
  operation: Operation;
  target: string | undefined;
  /** In place of a target, for a click. */
  pixel?: Pixel | undefined;
  asSeen: boolean;
  expect: StatedCondition[];
  readyMs: number;
}

export interface StepOutcome extends Partial<ScrollOutcome & Uploaded & Downloaded> {
  action: Operation["kind"];
  ref?: string;
  role?: string;
  name?: string;
  /** What the field holds, where the page rewrote the value. */
  reformatted?: string;
  /** The node was as asked already, and nothing was sent. */
  unchanged?: true;
  /** The control takes no real input, so its value was set and untrusted events were sent. */
  trusted?: false;
}

const DOING: Record<Operation["kind"], string> = {
  click: "Clicking",
  hover: "Pointing at",
  check: "Ticking",
  select: "Choosing in",
  fill: "Filling in",
  type: "Typing in",
  press: "Pressing a key in",
  scroll: "Scrolling",
  upload: "Uploading to",
  download: "Downloading from",
  drag: "Dragging",
};

export function hasRecipient({ operation, target }: Step): boolean {
  return target !== undefined || operation.kind === "scroll";
}

/** `last` says that the page's changes are wanted with this step's confirmation. */
export async function runStep(action: Action, step: Step, watcher: ActionWatcher, last: boolean): Promise<StepOutcome> {
  const { tab, page, deadline } = action;
  const { operation, target } = step;
  action.admit();
  const main = await mainDocument(tab, page, deadline);
  const picked = step.pixel && (await locatePixel(action, main, step.pixel));
  const located = target === undefined ? picked : locate(tab, main, target);
  const document = located?.document ?? (operation.kind === "scroll" ? main : await focusedDocument(action, main));
  const conditions = conditionsByDocument(tab, main, step.expect, document);
  if (operation.kind === "scroll") {
    tab.display.doing(DOING.scroll);
    for (const [where, theirs] of conditions) await tab.callKernel(where, "checkConditions", theirs, deadline);
    const outcome = await scroll(action, located ?? { document }, operation);
    watcher.heard(document, "");
    return { action: "scroll", ...outcome };
  }
  const pageCheck = action.strict || target === undefined ? new PageCheck(action, main) : undefined;
  const order = { document, node: located?.node, asSeen: step.asSeen, conditions, pageCheck, readyMs: step.readyMs };
  const changesChars = last ? DEFAULTS.changesChars : undefined;
  const done: Performed & Partial<Uploaded & Downloaded> =
    picked && operation.kind === "click"
      ? await perform_(action, {
          ...order,
          changesChars,
          intent: { ...operation, kind: "click_at", spot: picked.spot },
        })
      : await perform(action, { ...order, changesChars }, operation, watcher);
  watcher.heard(document, done.changes);
  const { ref, role, name } = done.node;
  tab.display.doing(`${DOING[operation.kind]} ${name ? `“${name}”` : `a ${role}`}`);
  return {
    action: operation.kind,
    ref: tab.refs.name(document, ref),
    role,
    name,
    ...(done.reformatted !== undefined && { reformatted: done.reformatted }),
    ...(done.files && { files: done.files }),
    ...(done.file && { file: done.file }),
    ...(done.input === "none" && { unchanged: true }),
    ...(done.input === "assign" && { trusted: false }),
  };
}

async function focusedDocument({ page, deadline }: Action, main: PageDocument): Promise<PageDocument> {
  for (let document = main; ; ) {
    await page.frames.registerChildFrames(document, deadline);
    const inner = page.frames.get((await document.call("focusedFrame", undefined, deadline)) ?? "")?.document;
    if (!inner) return document;
    document = inner;
  }
}

function perform(
  action: Action,
  order: Omit<ActionRequest, "intent">,
  operation: Exclude<Operation, { kind: "scroll" }>,
  watcher: ActionWatcher,
): Promise<Performed> {
  if (operation.kind === "type") return type(action, order, operation);
  if (operation.kind === "fill") return fill(action, order, operation);
  if (operation.kind === "check") return check(action, order, operation.checked, watcher);
  if (operation.kind === "drag") return drag(action, order, operation.to);
  if (operation.kind === "upload") return upload(action, order, operation);
  if (operation.kind === "download") return download(action, order, operation);
  if (operation.kind === "select") return select(action, order, operation.options);
  if (operation.kind === "press" && action.call.session.visible && pastes(operation.stroke)) {
    throw new PillionError("FORBIDDEN", "The clipboard is the person's, so the agent does not paste from it.", {
      reason: "method_denied",
      recovery: "Enter the text with fill or type.",
    });
  }
  const behind = action.call.session.liveLink?.keyToStayBehind(action.tab.id);
  return perform_(action, { ...order, intent: operation.kind === "click" ? { ...operation, behind } : operation });
}

function pastes({ key, modifiers }: KeyStroke): boolean {
  if (key === "Insert") return modifiers.includes("Shift");
  return key.toLowerCase() === "v" && (modifiers.includes("Control") || modifiers.includes("Meta"));
}
