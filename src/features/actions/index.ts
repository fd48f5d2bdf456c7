import { check } from "./check.ts";
import { click, hover } from "./click.ts";
import { drag } from "./drag.ts";
import { fill } from "./fill.ts";
import { focus, selectText } from "./focus.ts";
import { press } from "./press.ts";
import { scroll } from "./scroll.ts";
import { select } from "./select.ts";
import { type } from "./type.ts";

/** The actions of `browser_interact` that this feature defines. */
export const ACTIONS = [click, hover, fill, type, select, check, press, focus, selectText, scroll, drag] as const;

export { type ActionEffects, ActionWatcher, takeNewPopups } from "./action-watcher.ts";
export { amountsInOtherFrames } from "./approval.ts";
export { accessFor, type BatchResult, type PreparedStep, requireOneSync, runSteps } from "./batch.ts";
export { LEFT_CLICK } from "./click.ts";
export { answerDialog, whenAccepted } from "./dialog.ts";
export { takeDownloads } from "./downloads.ts";
export { PageCheck } from "./page-check.ts";
export { type ActionTarget, followUp, type Performed, perform, pinned } from "./perform.ts";
export { warnOfPrompts } from "./prompts.ts";
export { beginStep } from "./record-step.ts";
export type { Step } from "./step.ts";
export { prepareSteps, readStep, type StepKind, stepFromTool, stepsField } from "./step-kinds.ts";
export { type Action, CALL_FIELDS, defineAction } from "./steps.ts";
export { interactTool, type StepInput } from "./tool.ts";
export { goesToOwnSite, isCutOff, isRejected, isUnanswered, notAccepted, turnedDown } from "./writes.ts";
