import { isDocumentChange, type PageDocument } from "../../browser/page/document.ts";
import { isFromScript, type TrackedRequest } from "../../browser/page/requests.ts";
import type { ActionContext } from "../../core/gate/action-context.ts";
import { OUTPUT_FIELDS, path, target } from "../../core/gate/fields.ts";
import { ignore } from "../../primitives/trace.ts";
import { PillionError } from "../../protocol/errors.ts";
import type { NodeTarget } from "../../protocol/kernel.ts";
import { DEFAULTS, DURATIONS } from "../../protocol/limits.ts";
import type { ListPlace, PagerControl } from "../../protocol/tables.ts";
import {
  type ActionTarget,
  defineAction,
  followUp,
  isCutOff,
  isRejected,
  LEFT_CLICK,
  perform,
  type Step,
} from "../actions/index.ts";
import { DOUBTS, type Ending, ExportAudit, type Verdict } from "./audit.ts";
import { EarlierPages } from "./earlier-pages.ts";
import { RowsFile } from "./rows-file.ts";

/** How long a page of rows may take to load. */
const LOADING_MS = 15_000;
/** How long the end of a list is watched for rows that no request announces. */
const MORE_ROWS_MS = 700;
const RECHECK_MS = 50;
/** Writing the file takes about a millisecond for this many rows. */
const ROWS_WRITTEN_PER_MS = 50;

export const exportRows = defineAction({
  action: "export_rows",
  summary: "Write all the rows of a long, endless or paged list to a file",
  doing: "Exporting rows",
  fields: {
    target: target.optional().describe("the table or list; by default, the largest in the page"),
    next: target.optional().describe("the control that turns the page or loads more"),
    output: path.describe("a .csv or .json file, under the working directory or another file root"),
    overwrite: OUTPUT_FIELDS.overwrite,
  },
  shell: { positional: ["<output>", "[target]"], examples: [`issues.csv --next 'link "Next"' --context-id <id>`] },
  async run({ target, next, ...destination }, step) {
    const data = await RowsFile.write(step.action, destination, (file) => new Export(step, file, target, next).run());
    return { document: step.main, data, isAnswer: true };
  },
});

/** One export: reads a page of rows to its end, turns the page, and so on. */
class Export {
  readonly #step: Step;
  readonly #action: ActionContext;
  readonly #file: RowsFile;
  readonly #target: string | undefined;
  readonly #next: string | undefined;
  readonly #audit = new ExportAudit();
  /** Only a list that has pages has any. */
  readonly #earlier: EarlierPages | undefined;
  #document: PageDocument;
  #place: ListPlace | undefined;
  #pager: PagerControl | undefined;
  /** Whether a request for data has failed since the last rows came. */
  #requestFailed = false;

  constructor(step: Step, file: RowsFile, target: string | undefined, next: string | undefined) {
    this.#step = step;
    this.#action = step.action;
    this.#file = file;
    this.#target = target;
    this.#next = next;
    this.#earlier = next === undefined ? undefined : new EarlierPages(step.action);
    this.#document = step.main;
  }

  async run(): Promise<Verdict> {
    const { requests } = this.#action.page;
    const onEnded = (request: TrackedRequest): void => {
      const { type, status = 0 } = request;
      if (requests.polls.includes(request) && status < 500) return;
      const failed = isRejected(request) || isCutOff(request);
      // Once the next document has come, what it fails to fetch besides is not the list.
      const isForRows =
        type === "Document"
          ? request.frameId === this.#document.frame.id
          : isFromScript(request) && !this.#document.gone;
      this.#requestFailed ||= failed && isForRows;
    };
    const onStarted = (request: TrackedRequest): void => this.#earlier?.noteRequest(request, this.#document);
    requests.on("started", onStarted).on("ended", onEnded);
    try {
      await this.#begin();
      let ending: Ending | undefined;
      while (!ending) {
        const began = performance.now();
        ending = (await this.#readPage()) ?? (await this.#turnPage());
        // Stopping here lets another call go on with no row lost or doubled.
        if (!ending && this.#outOfTime(2 * (performance.now() - began))) ending = "pages_left";
      }
      const around = await this.#action.callKernel(this.#document, "listSurroundings", undefined).catch(ignore);
      if (ending === "scrolled" && around?.hasPager) ending = "more_pages";
      if (around?.isOutgrown) ending = "outgrown";
      const verdict = this.#audit.verdict(ending, around?.numbers ?? []);
      if (!verdict.complete || this.#audit.hasReachedTotal) return verdict;
      requests.off("started", onStarted);
      const earlier = (await this.#earlier?.compare(this.#document)) ?? "same";
      if (earlier === "same") return verdict;
      return { complete: false, evidence: earlier === "shifted" ? DOUBTS.shifted : DOUBTS.unchecked };
    } finally {
      requests.off("started", onStarted).off("ended", onEnded);
    }
  }

  /** Finds the list, which may still be loading. */
  async #begin(): Promise<void> {
    const action = this.#action;
    const { main } = this.#step;
    const { document = main, node } = this.#target === undefined ? {} : action.locate(main, this.#target);
    this.#document = document;
    for (const [where, stated] of this.#step.at({ document }).conditions)
      await action.callKernel(where, "checkConditions", stated);
    await action.waitUpTo(DURATIONS.requestsMs, () => !action.page.requests.awaitsData(0));
    for (const until = performance.now() + DEFAULTS.readyTimeoutMs; !this.#place; ) {
      this.#place = await this.#findList(node).catch(async (error: unknown) => {
        const isEmpty = error instanceof PillionError && error.facts.reason === "no_rows";
        if (!isEmpty || performance.now() > until || this.#outOfTime()) throw error;
        await document.call("nextChange", RECHECK_MS, action.deadline);
        return undefined;
      });
    }
  }

  #findList(list: NodeTarget | ListPlace | undefined): Promise<ListPlace> {
    const document = this.#document;
    this.#action.checkAccess();
    return this.#action.callKernel(document, "beginExport", { list, interventions: document.interventions });
  }

  #outOfTime(neededMs = 0): boolean {
    return this.#action.deadline.waitBudgetMs <= neededMs + MORE_ROWS_MS + this.#file.count / ROWS_WRITTEN_PER_MS;
  }

  /** Reads to the end of what this page has or loads by itself. Returns how the export ends, if it ends here. */
  async #readPage(): Promise<Ending | undefined> {
    const action = this.#action;
    const { requests } = action.page;
    const document = this.#document;
    const { latest } = requests;
    let lastRowsAt = performance.now();
    let quietSince = lastRowsAt;
    for (;;) {
      if (this.#outOfTime()) return "out_of_time";
      await action.waitForScrollPause();
      action.checkAccess();
      const lookedAt = performance.now();
      const batch = await action.callKernel(document, "exportStep", { interventions: document.interventions });
      const rows = this.#audit.accept(batch);
      this.#earlier?.addRows(rows);
      await this.#file.add({ columns: batch.columns, rows });
      if (this.#audit.looped) return "looped";
      if (batch.rows.length > 0) {
        if (this.#file.count === batch.rows.length)
          this.#audit.noteFirstPage((await action.callKernel(document, "listSurroundings", undefined)).numbers);
        this.#requestFailed = false;
        lastRowsAt = quietSince = performance.now();
        // What the list asks for next follows from this scrolling.
        requests.polls.noteInput(lastRowsAt);
        continue;
      }

      const idleMs = performance.now() - lastRowsAt;
      if (batch.busy || !batch.atEnd || this.#isLoading(latest, lastRowsAt)) quietSince = performance.now();
      const hasAll = batch.statedTotal === this.#file.count;
      if (batch.atEnd && (hasAll || this.#next !== undefined)) return this.#next === undefined ? "scrolled" : undefined;
      if (idleMs > LOADING_MS) return this.#requestFailed ? "load_failed" : "still_loading";
      // The last look must have begun after the quiet time, however long a busy page took to answer it.
      if (lookedAt - quietSince > MORE_ROWS_MS) return this.#requestFailed ? "load_failed" : "scrolled";
      await document.call("nextChange", RECHECK_MS, action.deadline);
    }
  }

  /**
   * Whether a request after `serial` may yet bring rows. An endless list's own requests can look like a poll, so one that
   * does still counts if it was sent soon after `since`.
   */
  #isLoading(serial: number, since: number): boolean {
    const { requests } = this.#action.page;
    const mayBeRows = ({ startedAt }: TrackedRequest): boolean =>
      startedAt < since + 2 * MORE_ROWS_MS && performance.now() < startedAt + DEFAULTS.readyTimeoutMs;
    return requests.awaitsData(serial) || requests.inFlight.some((each) => isFromScript(each) && mayBeRows(each));
  }

  /** Clicks the control for the next page, and waits for other rows. Returns how the export ends, if there are none. */
  async #turnPage(): Promise<Ending | undefined> {
    const action = this.#action;
    const found = await this.#findPager();
    if (!found) return this.#pager ? "next_gone" : "next_missing";
    const { control, button } = found;
    if (!this.#pager && control.pageNumber > 1) this.#audit.noteLaterStart();
    this.#pager = control;
    if (control.disabled) return "next_disabled";

    await this.#earlier?.leave(this.#document);
    const { requests, navigation } = action.page;
    const serial = requests.latest;
    this.#requestFailed = false;
    await perform({ ...button, purpose: "paging" }, LEFT_CLICK);
    const clickedAt = performance.now();
    for (;;) {
      const idleMs = performance.now() - clickedAt;
      if (this.#outOfTime()) return "out_of_time";
      if (idleMs > LOADING_MS) return "still_loading";
      action.requireTurn();
      const arriving = (): boolean =>
        navigation.isUnderWay() ||
        navigation.isUnderWay(this.#document.frame.id) ||
        !navigation.hasReached("domcontentloaded");
      await action.waitUpTo(LOADING_MS, () => action.page.blocker || !arriving());
      await action.waitUpTo(Math.max(0, DURATIONS.requestsMs - idleMs), () => !requests.awaitsData(serial));
      const progress = await this.#progress();
      if (progress === "grown") return undefined;
      const loading = requests.awaitsData(serial) || arriving();
      // Neither the list of an error page nor a row that says "Loading" is the next page of rows.
      if (this.#requestFailed && !loading) return "load_failed";
      const isDrawn = !loading || (this.#document.gone && !arriving());
      if (progress === "replaced" && isDrawn && (await this.#beginNextPage())) return undefined;
      if (!loading && idleMs > MORE_ROWS_MS * 3) return progress === "same" ? "no_progress" : "load_failed";
      await action.waitUpTo(RECHECK_MS, () => false);
    }
  }

  async #progress(): Promise<"same" | "grown" | "replaced"> {
    return this.#action.callKernel(this.#document, "exportProgress", undefined).catch((error: unknown) => {
      if (!isDocumentChange(error)) throw error;
      return "replaced";
    });
  }

  /** False while the page has no rows yet. */
  async #beginNextPage(): Promise<boolean> {
    this.#action.followOwnNavigation();
    try {
      const action = this.#action;
      this.#document = this.#document.frame.document ?? (await action.mainDocument());
      action.requireReadable(this.#document.frame);
      await this.#findList(this.#place);
      return (await this.#progress()) === "replaced";
    } catch (error) {
      if (isDocumentChange(error) || (error instanceof PillionError && error.code === "TARGET_MISSING")) return false;
      throw error;
    }
  }

  /** The first click has all the checks. For the later ones, the control must have the same role, name and text. */
  async #findPager(): Promise<{ control: PagerControl; button: ActionTarget } | undefined> {
    const action = this.#action;
    if (this.#next === undefined) return undefined;
    if (this.#pager) {
      const document = this.#document;
      const control = await action.callKernel(document, "findPager", this.#pager);
      if (!control) return undefined;
      const node = { ref: control.ref };
      const sameText = { target: this.#next, node, field: "text", equals: control.text } as const;
      const unchecked = followUp(this.#step.at({ document }), control.ref);
      return { control, button: { ...unchecked, conditions: new Map([[document, [sameText]]]), withChanges: false } };
    }
    const next = this.#next;
    try {
      return await action.words.using({ targets: [next], waitMs: MORE_ROWS_MS }, async () => {
        const button = { ...this.#step.on(next), withChanges: false };
        const control = button.node && (await action.callKernel(button.document, "findPager", button.node));
        return control ? { control, button } : undefined;
      });
    } catch (error) {
      if (error instanceof PillionError && error.code === "TARGET_MISSING") return undefined;
      throw error;
    }
  }
}
