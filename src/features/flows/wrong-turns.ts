import { canCommit, isChoice, isEntry } from "./commits.ts";
import type { TakenStep } from "./trail.ts";

/** Leaves out of a trail what the job does not need: looking around, corrections, signing in, and tries that failed. */

export interface Pruned {
  steps: TakenStep[];
  leftOutSignIn: boolean;
  leftOutTry: boolean;
}

export function withoutWrongTurns(trail: TakenStep[]): Pruned {
  const steps = trail.filter((taken, index) => isNeeded(taken, trail[index + 1]));
  let kept: TakenStep[] = [];
  /** The steps since the last one that achieved something. They stay only if they lead to another. */
  let pending: TakenStep[] = [];
  let leftOutSignIn = false;
  let leftOutTry = false;
  for (const [index, taken] of steps.entries()) {
    const next = steps[index + 1];
    if (kept.length + pending.length === 0) pending = [gotoPageOf(taken)];
    if (taken.step.action === "goto") pending = [taken];
    else if (kept.length === 0 && next && startsOver(taken, pending, next)) pending = [gotoPageOf(next)];
    else pending = [...pending.filter((earlier) => !corrects(taken, earlier)), taken];
    if (!achieves(taken, pending, kept)) continue;
    const signsIn = kept.length === 0 && pending.some(({ target }) => target?.secret === "sign_in");
    if (
      signsIn &&
      steps
        .slice(index + 1)
        .some(({ step, target }) => isEntry(step) || step.action === "download" || (canCommit(step) && !target?.isLink))
    )
      leftOutSignIn = true;
    else {
      const earlier = withoutEarlierTry(kept, pending);
      leftOutTry ||= earlier.length < kept.length;
      kept = [...earlier, ...pending];
    }
    pending = [];
  }
  // What follows the last achievement is a look at its result, unless it presses something on the way.
  const isOnTheWay = kept.length === 0 || pending[0]?.step.action !== "goto";
  const lastPress = pending.findLastIndex(({ step, target }) => canCommit(step) && !target?.isLink);
  const endsInSearch = pending.some((taken) => isSearch(taken, pending));
  const tail =
    kept.length === 0 || kept.at(-1)?.target?.isLink
      ? pending
      : isOnTheWay && !endsInSearch
        ? pending.slice(0, lastPress + 1)
        : [];
  return { steps: [...kept, ...tail], leftOutSignIn, leftOutTry };
}

/** The step that leads straight to where another was taken. */
function gotoPageOf({ tab, url, page }: TakenStep): TakenStep {
  return { step: { action: "goto", url }, tab, inPopup: false, url, page, before: [], wrote: false, asked: false };
}

function isNeeded({ step, target }: TakenStep, next: TakenStep | undefined): boolean {
  if (step.action === "scroll") return step.until_text !== undefined;
  // A click into a field is needed only where it opens a list or a calendar.
  const entersField = step.action === "click" && /^(?:textbox|searchbox|spinbutton)$/.test(target?.role ?? "");
  const isFilledNext =
    step.action === "click" && next?.step.action === "fill" && next.target?.target === target?.target;
  return !(isFilledNext || (entersField && next?.step.action !== "click"));
}

function enteredValues(steps: TakenStep[]): string[] {
  return steps.flatMap(({ step }) =>
    isEntry(step) && typeof step.value === "string" && step.value ? step.value.toLowerCase() : [],
  );
}

function mentions(url: string, value: string): boolean {
  const forms = [
    value,
    encodeURIComponent(value.toWellFormed()),
    new URLSearchParams({ "": value }).toString().slice(1),
  ];
  return forms.some((form) => url.toLowerCase().includes(form.toLowerCase()));
}

/** By the convention of the web, a form that puts its values into the address only asks. */
function isSearch({ step, wrote, after, url }: TakenStep, pending: TakenStep[]): boolean {
  const address = after && after.url !== url ? new URL(after.url).search : "";
  return canCommit(step) && !wrote && enteredValues(pending).some((value) => mentions(address, value));
}

/** Whether a link was chosen for what had been entered, as a search result is. */
function followsFromEntries({ target }: TakenStep, pending: TakenStep[]): boolean {
  if (target?.inNavigation) return false;
  const texts = [target?.name ?? "", ...(target?.recordTexts ?? [])].join("\n").toLowerCase();
  const isResult = pending.some((each) => isSearch(each, pending)) && / in "/.test(target?.target ?? "");
  return isResult || enteredValues(pending).some((value) => texts.includes(value));
}

/** A link that leads to the same place whatever came before it. The flow can go straight there. */
function startsOver(taken: TakenStep, pending: TakenStep[], next: TakenStep): boolean {
  if (!taken.target?.isLink || taken.wrote || taken.download || next.inPopup || next.step.action === "dialog")
    return false;
  const values = enteredValues(pending);
  const withoutAnchor = (url: string): string => url.replace(/#(?![/!]).*/, "");
  if (withoutAnchor(next.url) === withoutAnchor(taken.url) || taken.step.action !== "click") return false;
  if (!pending.some(({ step }) => isEntry(step))) return true;
  if (taken.target.inNavigation) return !values.some((value) => mentions(new URL(next.url).search, value));
  return (
    next.page !== taken.page &&
    !followsFromEntries(taken, pending) &&
    !values.some((value) => mentions(next.url, value))
  );
}

function corrects({ step, target }: TakenStep, earlier: TakenStep): boolean {
  const replacesAll = isEntry(step) && step.action !== "type" && step.replace === undefined && !canCommit(step);
  return (
    replacesAll &&
    isEntry(earlier.step) &&
    !canCommit(earlier.step) &&
    earlier.target?.target === target?.target &&
    earlier.target?.ref === target?.ref
  );
}

function achieves(taken: TakenStep, pending: TakenStep[], kept: TakenStep[]): boolean {
  const { step, wrote, download, target } = taken;
  if (pending.at(-1) !== taken || step.action === "goto") return false;
  if (download || /^(?:download|export_rows|upload)$/.test(step.action)) return true;
  if (!canCommit(step)) return isChoice(step) && wrote && kept.length > 0;
  if (wrote) return true;
  if (target?.isLink) return kept.length === 0 && followsFromEntries(taken, pending);
  // A page may save without a request that can be seen.
  return pending.some((each) => isEntry(each.step)) && !isSearch(taken, pending);
}

/** The steps that are kept, less an earlier try at the commit with which `round` ends. */
function withoutEarlierTry(kept: TakenStep[], round: TakenStep[]): TakenStep[] {
  const commit = round.at(-1);
  const earlier = kept.at(-1);
  if (
    !commit ||
    !earlier ||
    earlier.target?.target !== commit.target?.target ||
    earlier.step.action !== commit.step.action
  )
    return kept;
  const entries = round.filter(({ step }) => isEntry(step));
  if (entries.length === 0) return kept;
  const isEnteredAgain = (taken: TakenStep): boolean =>
    isEntry(taken.step) && entries.some(({ target }) => target?.target === taken.target?.target);
  // The whole job was done again from its first page.
  if (round[0]?.step.action === "goto") {
    const start = Math.max(
      0,
      kept.findLastIndex(({ step }) => step.action === "goto"),
    );
    const isSameForm = kept.slice(start).every((taken) => !isEntry(taken.step) || isEnteredAgain(taken));
    return isSameForm && earlier.url === commit.url ? kept.slice(0, start) : kept;
  }
  // The form was still there, so the page had sent it back. The next page of a wizard has other lines.
  const words = (line: string): string => line.replace(/\d+/g, "");
  const now = new Set(commit.before.map(words));
  const stayed = earlier.before.filter((line) => now.has(words(line))).length;
  const fields = kept.filter(({ step, url }) => isEntry(step) && url === earlier.url);
  const hasSameFields = fields.some(isEnteredAgain) || fields.every(({ target }) => now.has(words(target?.name ?? "")));
  const wasSentBack = earlier.before.length > 0 && stayed >= earlier.before.length - 1 && hasSameFields;
  return wasSentBack ? kept.slice(0, -1).filter((taken) => !isEnteredAgain(taken)) : kept;
}
