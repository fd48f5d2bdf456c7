import * as z from "zod";
import type { PageDocument } from "../../browser/page/document.ts";
import type { ActionContext } from "../../core/gate/action-context.ts";
import { acceptChanges, conditions, confirm } from "../../core/gate/fields.ts";
import type { NodeTarget } from "../../protocol/kernel.ts";
import { DEFAULTS } from "../../protocol/limits.ts";
import type { ActionWatcher } from "./action-watcher.ts";
import { PageCheck } from "./page-check.ts";
import type { ActionTarget } from "./perform.ts";

/** The fields that every action takes, whether it stands alone or in `steps`. */
export const STEP_FIELDS = {
  expect: conditions
    .optional()
    .describe(`facts that must hold, such as [{"target":"#total","field":"text","equals":"$20"}]`),
  as_seen: z.boolean().optional().describe("false accepts a target that has changed since it was shown"),
  accept_changes: acceptChanges,
  confirm,
};

export type StepArgs = z.output<z.ZodObject<typeof STEP_FIELDS>> & { timeout_ms?: number | undefined };

const FOCUS_MOVE_MS = 1_000;
const FOCUS_RECHECK_MS = 10;

/** The fields in which an action names a node that it needs. */
const TARGET_FIELDS = ["target", "to"];

/** Runs a step once the frames of its targets in words are known, and waits for those that are not there yet. */
export function withTargetsOf<Result>(
  action: ActionContext,
  args: StepArgs,
  run: () => Promise<Result>,
): Promise<Result> {
  const targets = TARGET_FIELDS.map((field): unknown => Reflect.get(args, field)).filter(
    (each) => typeof each === "string",
  );
  const optional = [...(args.expect ?? []).map(({ target }) => target), ...(action.contextArgs.depends_on ?? [])];
  const wanted = {
    targets,
    optional,
    waitMs: args.timeout_ms,
    includeHidden: true,
    mayRepeat: action.watchForEffect(),
  };
  return action.words.using(wanted, run);
}

/** What an action's `run` is given: the context of the call, and the way from a target to what `perform` needs. */
export class Step {
  readonly action: ActionContext;
  readonly watcher: ActionWatcher;
  readonly main: PageDocument;
  readonly #args: StepArgs;
  readonly #isLast: boolean;
  readonly #checksPage: boolean;

  constructor(
    action: ActionContext,
    watcher: ActionWatcher,
    main: PageDocument,
    args: StepArgs,
    { isLast, checksPage }: { isLast: boolean; checksPage: boolean },
  ) {
    this.action = action;
    this.watcher = watcher;
    this.main = main;
    this.#args = args;
    this.#isLast = isLast;
    this.#checksPage = checksPage;
  }

  /** The node that a target names, under the step's checks. */
  on(target: string): ActionTarget {
    return this.at(this.action.locate(this.main, target));
  }

  /** Like `on`, for a place that the action has found by itself. */
  at({ document, node }: { document: PageDocument; node?: NodeTarget }): ActionTarget {
    const { action, main } = this;
    const { as_seen: asSeen = true, expect = [], timeout_ms: readyMs = DEFAULTS.readyTimeoutMs } = this.#args;
    const conditions = action.conditionsByDocument(main, expect, document);
    const pageCheck = action.strict || this.#checksPage ? new PageCheck(action, main) : undefined;
    const acceptChanges = this.#args.accept_changes ?? action.contextArgs.accept_changes;
    return { action, document, node, asSeen, acceptChanges, conditions, pageCheck, readyMs, withChanges: this.#isLast };
  }

  /**
   * Whatever has the focus. With an observation, and always under `strict`, the whole page must be as it was at the sync.
   * Otherwise `pageCheck` is undefined, and the kernel must check that the agent knows where the focus is.
   */
  async onFocus(): Promise<ActionTarget> {
    const { action, main } = this;
    const checksPage = action.strict || action.offersObservation;
    if (checksPage) action.useObservation();
    const focus = this.at({ document: await this.focusedDocument() });
    return checksPage ? { ...focus, pageCheck: new PageCheck(action, main) } : focus;
  }

  async focusedDocument(): Promise<PageDocument> {
    const { action } = this;
    if (action.page.frames.documents.length === 1) return this.main;
    for (let document = this.main; ; ) {
      await action.page.frames.registerChildFrames(document, action.deadline);
      const frame = action.page.frames.get((await action.callKernel(document, "focusedFrame", undefined)) ?? "");
      if (!frame?.document) return document;
      action.requireReadable(frame);
      document = frame.document;
    }
  }

  /** The same after a Tab. On its way into a frame of another process, the focus is nowhere for a moment. */
  async documentAfterTab(): Promise<PageDocument> {
    const { action } = this;
    for (const until = performance.now() + FOCUS_MOVE_MS; ; ) {
      const document = await this.focusedDocument();
      const hasArrived =
        action.page.frames.documents.length === 1 ||
        (await action.callKernel(document, "hasFocusedElement", undefined));
      if ((hasArrived && document === (await this.focusedDocument())) || performance.now() > until) return document;
      await action.waitUpTo(FOCUS_RECHECK_MS, () => false);
    }
  }
}
