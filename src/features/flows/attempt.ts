import { isDocumentChange, type PageDocument } from "../../browser/page/document.ts";
import type { ActionContext } from "../../core/gate/action-context.ts";
import type { ManagedTabContext } from "../../core/gate/call-context.ts";
import { act, enterPage } from "../../core/gate/gate.ts";
import type { Session } from "../../core/sessions/session.ts";
import type { ManagedTab } from "../../core/tabs/managed-tab.ts";
import { squeeze } from "../../primitives/text.ts";
import { ignore } from "../../primitives/trace.ts";
import { PillionError } from "../../protocol/errors.ts";
import { DEFAULTS } from "../../protocol/limits.ts";
import { isWords } from "../../protocol/words.ts";
import { answerDialog, beginStep, notAccepted, type PreparedStep, runSteps, turnedDown } from "../actions/index.ts";
import { sync } from "../views/index.ts";
import { RowEffects } from "./effects.ts";
import type { DialogStep, PlannedStep, TabStep } from "./plan.ts";

/** Gives `work` what a call has, with a time limit of its own. */
export type InTab = <Result>(
  tab: ManagedTab,
  limitMs: number,
  work: (context: ManagedTabContext) => Promise<Result>,
) => Promise<Result>;

/** What a list of steps may take besides the time limits that its steps state. */
const BATCH_MS = 120_000;
/** How long a page has to begin sending a file, where the flow does not say that it will. */
const UPLOAD_BEGINS_MS = 250;

/** One attempt at one row. Its steps go through the same gate and the same batch as an agent's. */
export class Attempt {
  readonly effects: RowEffects;
  /** The step under way, or the one that the row stopped at. */
  index = 0;
  /** What the `read` steps have read, and where downloads were saved. */
  readonly read: string[] = [];
  /** The first tab, and then each popup that the row is in. */
  readonly tabs: ManagedTab[];
  readonly #session: Session;
  readonly #steps: PlannedStep[];
  readonly #inTab: InTab;
  readonly #visited = new Set<ManagedTab>();
  /** How often the person had stepped into each tab when the row began, or last went on. */
  #interventions = new Map<ManagedTab, number>();

  constructor(session: Session, tab: ManagedTab, steps: PlannedStep[], inTab: InTab, onRisk: () => void) {
    this.#session = session;
    this.tabs = [tab];
    this.#steps = steps;
    this.#inTab = inTab;
    this.effects = new RowEffects(session, steps, onRisk);
    for (const each of session.tabs.values()) this.#visited.add(each);
  }

  get tab(): ManagedTab {
    return this.tabs.at(-1) as ManagedTab;
  }

  get remaining(): PlannedStep[] {
    return this.#steps.slice(this.index);
  }

  /** Runs the steps from `index` on. */
  async run(): Promise<void> {
    this.#interventions = new Map(this.#session.openTabs.map((tab) => [tab, tab.control.interventions]));
    for (let step = this.remaining[0]; step; step = this.remaining[0]) {
      if (step.kind === "batch") await this.#runBatch();
      else {
        const limitMs = BATCH_MS + (step.args.timeout_ms ?? 0);
        const work = (context: ManagedTabContext): Promise<void> =>
          step.kind === "dialog" ? this.#answer(context, step.args) : this.#switchTab(context, step.args);
        await this.#inTab(this.tab, limitMs, work);
        this.index++;
      }
    }
    await this.#inTab(this.tab, BATCH_MS, (context) => this.#requireAccepted(context));
  }

  async #runBatch(): Promise<void> {
    const first = this.index;
    const end = this.remaining.findIndex(({ kind }) => kind !== "batch");
    const planned = this.remaining.slice(0, end < 0 ? undefined : end);
    const steps = planned.flatMap((step, at) =>
      step.kind === "batch" ? this.#tracked(step.prepared, first + at) : [],
    );
    const limitMs = planned.reduce((sum, { source }) => sum + Number(source.timeout_ms ?? 0), BATCH_MS);
    const access = steps[0]?.action === "goto" ? "navigate" : "act_on_node";
    try {
      await this.#inTab(this.tab, limitMs, async (context) => {
        const context_id = await this.#newContext(context);
        await act(context, access, { context_id }, (action) => {
          action.isUnattended = !planned.some((step, at) => needsDrawnPage(step, planned[at - 1]));
          return runSteps(action, steps, { view: false });
        });
      });
    } catch (error) {
      const [stoppedAt, next] = this.remaining;
      // The answer to a dialog collects the download that it has held up.
      if (
        stoppedAt?.source.action === "download" &&
        next?.kind === "dialog" &&
        this.tab.page?.dialog &&
        this.effects.wasCutShort
      ) {
        this.index++;
        return;
      }
      // A popup may close itself at its last step.
      const isClosedPopup = this.tabs.length > 1 && this.tab.loss === "closed";
      if (!(isClosedPopup && this.index === first + steps.length)) throw error;
    }
  }

  /** A flow's targets are found anew at each step, so no step rests on a view of the page. */
  #tracked(step: PreparedStep, index: number): PreparedStep {
    return {
      ...step,
      needsNoView: true,
      run: async (action, watcher) => {
        this.#refuseRejected();
        const uploadsBefore = this.effects.uploads.length;
        const report = await this.#sending(action, index, () => step.run(action, watcher, false));
        if (step.action === "upload") await this.#awaitUpload(action, uploadsBefore, this.#steps[index]?.source.commit);
        this.#keep(action, report.data);
        this.index = index + 1;
        return report;
      },
    };
  }

  /** A page sends a file some time after it has got it. A form that is sent before that would go without the file. */
  async #awaitUpload(action: ActionContext, before: number, isExpected: boolean | undefined): Promise<void> {
    const hasBegun = (): boolean => this.effects.uploads.length > before;
    await action.waitUpTo(isExpected ? DEFAULTS.readyTimeoutMs : UPLOAD_BEGINS_MS, hasBegun);
    if (isExpected && !hasBegun()) throw turnedDown("The page has not sent the file.");
    if (!hasBegun()) return;
    do {
      await this.#awaitWrites(action);
      // The page takes the answer in, and may then send the next file or piece.
      await (await action.mainDocument()).call("nextChange", UPLOAD_BEGINS_MS, action.deadline).catch(ignore);
    } while (this.effects.unanswered);
  }

  async #awaitWrites({ deadline }: ManagedTabContext): Promise<void> {
    for (let write = this.effects.unanswered; write; write = this.effects.unanswered)
      await write.tab.notifier.waitFor(() => this.effects.unanswered !== write, deadline);
  }

  #keep({ response }: ManagedTabContext, outcome: object): void {
    const { view, file }: { view?: string; file?: { path: string } } = outcome;
    const read = view?.replace(/\[@e\d+ /g, "[") ?? file?.path;
    if (read !== undefined) this.read.push(response.scrub(read));
  }

  async #sending<Result>(action: ActionContext, index: number, send: () => Promise<Result>): Promise<Result> {
    const hasSentNothing = action.watchForEffect();
    this.effects.begin(index);
    try {
      return await send();
    } catch (error) {
      this.effects.failed(index, hasSentNothing());
      throw error;
    }
  }

  async #newContext(context: ManagedTabContext): Promise<string | undefined> {
    const { control } = context.tab;
    const goesElsewhere = this.remaining[0]?.source.action === "goto";
    if (goesElsewhere) await context.tab.attached(context.deadline);
    const ids = goesElsewhere
      ? control.issue("target", control.contexts.generation)
      : await sync(context, { contextOnly: true });
    const wasUsed = (tab: ManagedTab): boolean => tab.control.interventions > (this.#interventions.get(tab) ?? 0);
    if (this.tabs.some(wasUsed))
      throw new PillionError("CONTEXT_REVOKED", "The person has used the tab.", { reason: "human_intervention" });
    return ids?.context_id;
  }

  async #answer(context: ManagedTabContext, { accept, message, value, timeout_ms }: DialogStep): Promise<void> {
    const { page, tab, deadline } = await enterPage(context, "attend");
    await tab.notifier.waitFor(() => page.blocker, deadline, timeout_ms ?? DEFAULTS.readyTimeoutMs);
    if (!page.dialog || squeeze(page.dialog.message) !== squeeze(message)) {
      if (page.loss) throw page.blocker;
      const facts = { reason: "dialog", seen: message, actual: page.dialog?.message ?? null };
      throw new PillionError("TARGET_CHANGED", "The page has not opened the dialog that the flow answers.", facts);
    }
    tab.seen.showDialog(page.dialog)();
    const context_id = await this.#newContext(context);
    const answered = await act(context, "answer_dialog", { context_id }, async (action) => {
      const record = beginStep(action, "dialog", { accept, value });
      const answering = this.#sending(action, this.index, () =>
        answerDialog.run({ accept, value, view: false }, action),
      );
      await answering.then(record.done, record.failed);
      return answering;
    });
    this.#keep(context, answered);
  }

  async #switchTab({ session, tab, deadline }: ManagedTabContext, { tab: to, timeout_ms }: TabStep): Promise<void> {
    if (to === "opener") {
      if (this.tabs.length > 1) this.tabs.pop();
      return;
    }
    const opened = (): ManagedTab[] => session.openTabs.filter((each) => !this.#visited.has(each));
    await tab.notifier.waitFor(() => opened().length > 0, deadline, timeout_ms ?? DEFAULTS.readyTimeoutMs);
    const [popup, another] = opened();
    if (!popup) throw new PillionError("TARGET_MISSING", "No popup has opened.", { reason: "no_popup" });
    if (another) throw new PillionError("TARGET_AMBIGUOUS", "Several popups have opened.", { reason: "many_matches" });
    this.#visited.add(popup);
    this.tabs.push(popup);
    const page = await popup.attached(deadline);
    const hasArrived = (): unknown =>
      page.blocker ||
      (/^(?!about:blank$)./.test(page.frames.main.url) && page.navigation.hasReached("domcontentloaded"));
    await popup.notifier.waitFor(hasArrived, deadline, timeout_ms ?? DEFAULTS.readyTimeoutMs);
  }

  /** The next row would cut off a write that is still on its way. */
  async #requireAccepted(context: ManagedTabContext): Promise<void> {
    const { tab, deadline } = context;
    await this.#awaitWrites(context);
    this.#refuseRejected();
    const lastCommit = this.#steps.findLastIndex(({ mayCommit }) => mayCommit);
    if (lastCommit < 0) return;
    // A wait can hold on a page that turns the row down and quotes it. After a success, a cleared form may be invalid.
    const filledOnly = this.#steps.slice(lastCommit).some(({ source }) => source.action === "wait");
    if (tab.loss === "closed" && this.tabs.length > 1) return;
    const page = await tab.attached(deadline);
    if (page.blocker && filledOnly) return;
    if (page.blocker) throw page.blocker;
    const ask = (document: PageDocument): Promise<string | null> =>
      document
        .call("invalidField", { filledOnly }, deadline)
        .catch((error: unknown) => (filledOnly && isDocumentChange(error) ? null : Promise.reject(error)));
    const complaints = await Promise.all(page.frames.documents.map(ask));
    const field = complaints.find((name) => name !== null);
    if (field !== undefined) throw turnedDown("The page marks a field as invalid.", { field });
  }

  #refuseRejected(): void {
    const { rejected } = this.effects;
    if (rejected) throw notAccepted(rejected);
  }
}

/** Words are waited for. A selector and a read take the page as it is, unless a wait has come just before. */
function needsDrawnPage({ source }: PlannedStep, previous: PlannedStep | undefined): boolean {
  const takesAsItIs = source.action === "read" || !(source.target === undefined || isWords(String(source.target)));
  return takesAsItIs && previous?.source.action !== "wait";
}
