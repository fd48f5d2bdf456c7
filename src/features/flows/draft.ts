import { extname } from "node:path";
import { COMMON_FIELDS } from "../../core/gate/fields.ts";
import { invalid } from "../../protocol/errors.ts";
import type { NamedTarget } from "../../protocol/flows.ts";
import { LIMITS } from "../../protocol/limits.ts";
import { formatWords, isWords, parseWords } from "../../protocol/words.ts";
import { CALL_FIELDS } from "../actions/index.ts";
import { waitsFor } from "./answers.ts";
import { canCommit, isChoice, isEntry } from "./commits.ts";
import { FLOW_SCHEMA, type Flow, type FlowStep, NOT_IN_FLOWS, parseFlow } from "./format.ts";
import { nameFromLabel, Parameters } from "./parameters.ts";
import { escapeBraces, placeholder, placeholdersIn } from "./template.ts";
import type { TakenStep } from "./trail.ts";
import { withoutWrongTurns } from "./wrong-turns.ts";

/** Drafts a flow from the steps that were taken: targets become words, values parameters, and answers waits. */

export interface Draft {
  flow: Flow;
  /** What whoever runs the flow should know or check. */
  notes: string[];
}

/** Removes secrets from text that goes into the file. */
export type Scrub = (text: string) => string;

/** A step says these only where they differ from this. */
const DEFAULT_FIELDS: Record<string, unknown> = { button: "left", click_count: 1, checked: true, mode: "input" };
/** These belonged to one call. */
const DROPPED_FIELDS = new Set([
  ...Object.keys({ ...COMMON_FIELDS, ...CALL_FIELDS }),
  ...NOT_IN_FLOWS,
  "expect",
  "target",
  "to",
]);
const FIELD_ROLES = /^(?:textbox|searchbox|combobox|listbox|spinbutton|slider|file)$/;

export function draftFlow(name: string, trail: TakenStep[], scrub: Scrub): Draft {
  const { steps, leftOutSignIn, leftOutTry } = withoutWrongTurns(trail.filter((taken) => !endsNowhere(taken)));
  const missed = trail
    .filter(endsNowhere)
    .map(
      ({ target }) =>
        `The drag of ${scrub(target?.target ?? "a node")} was left out, as it ended on no other node of its frame. If the job needs it, add a drag with to or path.`,
    );
  if (!steps.some(({ step }) => step.action !== "goto")) {
    throw invalid("name", ["No step has been taken that a flow could repeat.", ...missed].join(" ")).with({
      recovery: "Do the job once and save it then. Steps from before a restart of the daemon are not kept.",
    });
  }
  const drafter = new Drafter(name, steps, scrub);
  for (const note of missed) drafter.notes.add(note);
  if (leftOutSignIn) drafter.notes.add("Signing in was left out: run the flow in a browser that is signed in.");
  if (leftOutTry)
    drafter.notes.add("A commit was made twice, and only the last is kept. If the job needs both, add it.");
  return drafter.draft();
}

class Drafter {
  readonly notes = new Set<string>();
  readonly #name: string;
  readonly #taken: TakenStep[];
  readonly #scrub: Scrub;
  readonly #parameters = new Parameters();
  readonly #steps: FlowStep[] = [];
  /** The first tab, and then each popup that the steps have gone into. */
  #tabs: string[] = [];
  /** The name of the last target that was no choice. It has opened the list that a choice is made in. */
  #lastName = "";

  constructor(name: string, taken: TakenStep[], scrub: Scrub) {
    this.#name = name;
    this.#taken = taken;
    this.#scrub = scrub;
  }

  draft(): Draft {
    const lastCommit = this.#taken.findLastIndex(
      (taken) => canCommit(taken.step) && !isDownload(taken) && (taken.wrote || !taken.target?.isLink),
    );
    const lastWrite = this.#taken.findLastIndex(({ step, wrote }) => wrote && canCommit(step));
    for (const [index, taken] of this.#taken.entries()) {
      this.#enterTab(taken);
      const opensDialog = this.#taken[index + 1]?.step.action === "dialog";
      const sendsEntries = taken.asked && !taken.target?.isLink && this.#steps.some(isEntry);
      const savesNothing =
        index < lastWrite && !(taken.wrote || sendsEntries || opensDialog || taken.step.action === "dialog");
      const step = this.#stepFor(taken);
      // These are not taken for commits unless the flow says so. An earlier choice may only have fetched a list.
      const savesUnexpectedly = /^(?:upload|download)$/.test(step.action) || (isChoice(step) && index > lastWrite);
      const commit = canCommit(step) && savesNothing ? false : (savesUnexpectedly && taken.wrote) || undefined;
      this.#steps.push(commit === undefined ? step : { ...step, commit });
      if (!taken.target?.isChoice) this.#lastName = taken.target?.name ?? "";
      const isLast = index === lastCommit;
      if (
        !opensDialog &&
        (isLast || index === lastWrite || (taken.wrote && canCommit(step) && step.action !== "upload"))
      )
        this.#addWaits(taken, index, isLast || index === lastWrite);
    }
    const { example, unchecked } = this.#parameters;
    const params = Object.keys(example);
    const shown = Object.fromEntries(
      Object.entries(example).filter(
        ([name, value]) => this.#scrub(value) === value && !unchecked.has(placeholder(name)),
      ),
    );
    const flow = {
      schema: FLOW_SCHEMA,
      name: this.#name,
      params,
      ...(params.length > 0 && { example: shown }),
      steps: this.#steps,
    };
    return { flow: parseFlow(flow), notes: [...this.notes] };
  }

  #note(text: string): void {
    this.notes.add(`steps[${this.#steps.length}]: ${text}`);
  }

  /** Any tab but a popup is the flow's one tab, at that tab's address. */
  #enterTab({ tab, inPopup, url, step }: TakenStep): void {
    if (this.#tabs.includes(tab)) this.#returnTo(tab);
    else if (inPopup && this.#tabs.length > 0) {
      this.#steps.push({ action: "tab", tab: "popup" });
      this.#tabs.push(tab);
    } else {
      this.#returnTo(this.#tabs[0]);
      this.#tabs = [tab];
      if (step.action !== "goto") this.#steps.push(this.#goto(url));
    }
  }

  #returnTo(tab: string | undefined): void {
    for (; this.#tabs.length > 1 && this.#tabs.at(-1) !== tab; this.#tabs.pop())
      this.#steps.push({ action: "tab", tab: "opener" });
  }

  #goto(address: string): FlowStep {
    const url = this.#parameters.inAddress(this.#scrub(address));
    if (this.#scrub(address) !== address) this.#note("A token was left out of the address, which needs mending.");
    else if (this.#steps.length > 0 && /\d/.test(url.replace(/^\w+:\/\/[^/]+|\{\{.*?\}\}/g, "")))
      this.#note("The address has a number in it, and is the same for every row. Check that it should be.");
    return { action: "goto", url };
  }

  #stepFor(taken: TakenStep): FlowStep {
    const { step, target, to } = taken;
    if (step.action === "goto") return this.#goto(String(step.url));
    const own = Object.entries(step).filter(
      ([field, value]) => value !== undefined && !DROPPED_FIELDS.has(field) && value !== DEFAULT_FIELDS[field],
    );
    const fields = Object.fromEntries(own.map(([field, value]) => [field, this.#fieldFor(field, value)]));
    if (step.capture_id !== undefined) {
      this.#note("A point in a screenshot became the middle of the node that was there.");
      for (const field of ["x", "y"]) delete fields[field];
    }
    const targets = { target: this.#targetFor(step.target, target), to: this.#targetFor(step.to, to) };
    if (targets.target && !isWords(targets.target) && target?.isVisible)
      this.#steps.push({ action: "wait", type: "selector", selector: targets.target });
    const expect = [...this.#conditionsFor(taken, targets.target)].slice(0, LIMITS.conditions);
    const merged = {
      action: step.action,
      ...targets,
      ...fields,
      ...this.#entryFor(taken),
      ...(expect.length > 0 && { expect }),
    };
    return Object.fromEntries(Object.entries(merged).filter(([, value]) => value !== undefined)) as FlowStep;
  }

  #fieldFor(field: string, value: unknown): unknown {
    if (typeof value !== "string") return value;
    if (field === "next") return this.#targetFor(value, undefined);
    return /^(?:message|until_text|output)$/.test(field) ? this.#text(value) : escapeBraces(this.#scrub(value));
  }

  #text(text: string, minLength?: number): string {
    return this.#parameters.inText(this.#scrub(text), undefined, minLength);
  }

  /** The fields in which a step's values become parameters. */
  #entryFor({ step, target, download, frameUrl, url }: TakenStep): Partial<FlowStep> {
    const label = target?.name ?? String(step.message ?? "");
    const add = (value: unknown, fallback = "value"): string => this.#parameters.add(label, fallback, String(value));
    if (typeof step.secret === "string") return {};
    if (target?.secret && isEntry(step)) return { value: undefined, secret: this.#secretName(label, frameUrl ?? url) };
    if (step.action === "upload")
      return { files: [step.files].flat().map((file) => this.#parameters.add("file", "file", String(file))) };
    if (step.action === "select" && Array.isArray(step.values))
      return { values: step.values.map((value) => add(value)) };
    if (download && step.action === "click") return { action: "download", output: this.#fileName(download) };
    if (step.action === "download" || step.action === "export_rows")
      return { output: this.#fileName(String(step.output ?? download ?? "")) || undefined };
    if (typeof step.value !== "string" || step.value === "" || step.action === "select_text") return {};
    const addUnchecked = (value: string): string => {
      const added = add(value);
      this.#parameters.unchecked.add(added);
      return added;
    };
    if (step.action !== "type") return { value: step.action === "dialog" ? addUnchecked(step.value) : add(step.value) };
    // The keys that `type` presses are part of the step, and lead to fields that have not been looked at.
    return {
      value: step.value.replace(/[^\t\r\n]+/g, (part, at) => (at === 0 && target ? add(part) : addUnchecked(part))),
    };
  }

  #secretName(label: string, url: string): string {
    const name = `${this.#name}-${nameFromLabel(label, "secret")}`;
    const { origin } = new URL(url);
    this.#note(`Its value is not in the flow. Store it with: pillion secret set ${name} --origin ${origin}`);
    return name;
  }

  /** Each row's file needs a name of its own. */
  #fileName(path: string): string {
    const named = this.#text(path);
    const [first] = Object.keys(this.#parameters.example);
    if (!first || !path || placeholdersIn(named).length > 0 || /[\\/]$/.test(path)) return named;
    const extension = extname(named);
    return `${named.slice(0, named.length - extension.length)}-{{${first}}}${extension}`;
  }

  #targetFor(given: unknown, named: NamedTarget | undefined): string | undefined {
    const stated = typeof given === "string" && !given.startsWith("@") ? given : undefined;
    const target = stated && isWords(stated) ? stated : (named?.target ?? stated);
    if (target === undefined && given !== undefined) this.#note("It needs a target in words in place of a ref.");
    if (target === undefined) return given === undefined ? undefined : '"…"';
    if (named?.isUncertain && target === named.target) this.#note("No words single out its target. Check it.");
    const words = parseWords(target);
    if (!words) return escapeBraces(target);
    const { role, name, within } = words;
    if (named?.isChoice && name && !this.#parameters.echoedIn(name))
      return formatWords({
        role,
        name: this.#parameters.add(this.#lastName, "choice", name),
        within: within && this.#text(within),
      });
    // A field's label and a button's caption stay the same whatever was entered, even if they read alike.
    const isCaption =
      FIELD_ROLES.test(role ?? "") ||
      (role === "button" && /^\{\{[^{}]*\}\}$/.test(this.#text(name ?? "")) && !named?.recordTexts.length);
    const ownName =
      name && (isCaption ? escapeBraces(this.#scrub(name)) : this.#text(name, /\d/.test(name) ? 1 : undefined));
    const sought =
      within && named?.recordTexts.includes(within) && this.#parameters.echoedIn(named.recordTexts.join("\n"));
    const place =
      placeholdersIn(ownName ?? "").length > 0 && named?.recordTexts.includes(within ?? "") && !sought
        ? undefined
        : within;
    return formatWords({ role, name: ownName, within: sought || (place && this.#text(place)) });
  }

  *#conditionsFor({ step, target, amounts = [] }: TakenStep, selector: string | undefined): Generator<object> {
    const stated = (step.expect ?? []) as { target: string; equals: unknown }[];
    for (const condition of stated.filter((each) => !each.target.startsWith("@"))) {
      const equals = typeof condition.equals === "string" ? this.#text(condition.equals) : condition.equals;
      yield { ...condition, target: this.#targetFor(condition.target, undefined), equals };
    }
    // A selector says nothing of what its node means.
    if (selector && !isWords(selector) && target?.text)
      yield { target: selector, field: "text", equals: this.#text(target.text) };
    for (const line of canCommit(step) ? amounts : [])
      yield { target: formatWords({ name: this.#text(line, 1) }), field: "exists", equals: true };
  }

  #addWaits(taken: TakenStep, index: number, isLast: boolean): void {
    const before = this.#taken.slice(0, index + 1).flatMap((each) => each.before);
    const isPublic = (text: string): boolean => this.#scrub(text) === text;
    // Without the page as it was before, there is no telling which of its lines are an answer.
    const known =
      before.length > 0 ? taken : { ...taken, after: taken.after && { ...taken.after, lines: [], headings: [] } };
    const waits = waitsFor(known, { parameters: this.#parameters, before, isPublic, isLast });
    if (waits.length > 0 && this.#tabs.includes(taken.after?.tab ?? "")) this.#returnTo(taken.after?.tab);
    if (isLast && taken.step.action !== "dialog" && !waits.some(({ type }) => type === "text"))
      this.#note("The page said nothing new after the commit. Add a wait for what shows success.");
    if (waits.some(({ text }) => /^\{\{[^{}]*\}\}$/.test(String(text))))
      this.#note("It waits only for a value to show, as a refusal that quotes it also would. Add words if you can.");
    this.#steps.push(...waits);
  }
}

/** A stroke on a canvas, the pull of a slider, or a drag into another frame. */
function endsNowhere({ step, to }: TakenStep): boolean {
  return step.action === "drag" && !to && step.to === undefined && step.path === undefined;
}

function isDownload({ step, download }: TakenStep): boolean {
  return step.action === "download" || download !== undefined;
}
