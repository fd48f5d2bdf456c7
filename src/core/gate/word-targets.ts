import { setTimeout as sleep } from "node:timers/promises";
import { withClosedRoots } from "../../browser/page/closed-roots.ts";
import { isDocumentChange, type PageDocument } from "../../browser/page/document.ts";
import { Deadline } from "../../primitives/deadline.ts";
import { ignore } from "../../primitives/trace.ts";
import { PillionError } from "../../protocol/errors.ts";
import { DEFAULTS } from "../../protocol/limits.ts";
import {
  AVAILABILITIES,
  type Availability,
  formatWords,
  isWordsMissing,
  MAX_CANDIDATES,
  parseWords,
  type Words,
  type WordsRequest,
  type WordsResult,
  wordsAmbiguous,
  wordsMissing,
} from "../../protocol/words.ts";
import type { Located } from "../tabs/documents.ts";
import type { TabContext } from "./tab-context.ts";

export interface WantedTargets {
  /** Each must match one node, and is waited for. Refs and selectors among them are passed over. */
  targets: (string | undefined)[];
  /** Targets that may match nothing, such as those of `expect`. */
  optional?: string[] | undefined;
  waitMs?: number | undefined;
  /** Also finds a control that only shows once its record is hovered. */
  includeHidden?: boolean | undefined;
  /** Whether the work may start again, which it must not once it has sent anything. */
  mayRepeat?: (() => boolean) | undefined;
}

interface Answer extends WordsResult {
  document: PageDocument;
}

/** A style can reveal a node without a mutation, and another frame's changes are not heard of. */
const RECHECK_MS = 100;
const FRAME_ANSWER_MS = 2_000;

/**
 * Finds the frame that a target in words is in, and waits for one that is not there yet. The node itself is found by
 * that frame's kernel, in the very call that uses it.
 */
export class WordTargets {
  readonly #context: TabContext;
  readonly #documents = new Map<string, PageDocument>();

  constructor(context: TabContext) {
    this.#context = context;
  }

  /** The document in which this call has found a target's words. */
  documentOf(target: string): PageDocument | undefined {
    return this.#documents.get(target);
  }

  /**
   * Runs work in which `locate` is given these targets. On a page of one frame the work is simply tried, so that words
   * cost no extra round trip. Only if they match nothing are they waited for, and the work is started again.
   */
  async using<Result>(wanted: WantedTargets, work: () => Promise<Result>): Promise<Result> {
    const { includeHidden = false, mayRepeat = () => true } = wanted;
    const [required, optional] = [inWords(wanted.targets), inWords(wanted.optional ?? [])];
    const until = this.#endOfWait(wanted.waitMs);
    for (let isFirst = true; ; isFirst = false) {
      if (!isFirst || this.#context.documents.length > 1) {
        for (const [target, words] of required)
          this.#documents.set(target, (await this.#waitFor(words, includeHidden, until)).document);
        for (const [target, words] of optional) {
          const answer = only(words, await this.#search({ words, includeHidden: false, listNear: false }));
          if (answer) this.#documents.set(target, answer.document);
        }
      }
      try {
        return await work();
      } catch (error) {
        const isOver = !isFirst && performance.now() >= until;
        if (!isWordsMissing(error) || required.length === 0 || isOver || !mayRepeat()) throw error;
      }
    }
  }

  /** Like `locate`, but words become a ref: for work that goes on after the page has stopped showing them. */
  async pin(main: PageDocument, target: string): Promise<Located> {
    const words = parseWords(target);
    if (!words) return this.#context.locate(main, target);
    const { document, ref = 0 } = await this.#waitFor(words, false, this.#endOfWait());
    return { document, node: { ref } };
  }

  /** Whether any frame shows a node with these words. */
  async isVisible(words: Words): Promise<boolean> {
    return (await this.#search({ words, includeHidden: false, listNear: false })).some(({ count }) => count > 0);
  }

  #endOfWait(waitMs: number = DEFAULTS.readyTimeoutMs): number {
    return performance.now() + Math.min(waitMs, this.#context.deadline.waitBudgetMs);
  }

  async #waitFor(words: Words, includeHidden: boolean, until: number): Promise<Answer> {
    const context = this.#context;
    const { deadline } = context;
    for (let tookMs = 0; ; ) {
      const began = performance.now();
      // The last search also lists near matches, and must have the time for that.
      const isLast = began >= until || deadline.waitBudgetMs < 4 * tookMs;
      const answers = await this.#search({ words, includeHidden, listNear: isLast });
      const answer = only(words, answers);
      if (answer) return answer;
      if (isLast) throw wordsMissing(words, answers.flatMap(({ near }) => near).slice(0, MAX_CANDIDATES));
      tookMs = performance.now() - began;
      const main = await context.mainDocument();
      const changed = main.call("nextChange", Math.max(0, Math.min(RECHECK_MS, until - performance.now())), deadline);
      // The page keeps at least half of its time, however large it is.
      await deadline.race(Promise.all([changed.catch(ignore), sleep(tookMs)]));
      context.checkAccess();
    }
  }

  /** Asks every frame that the agent may read and a person could see. */
  async #search(request: WordsRequest): Promise<Answer[]> {
    const context = this.#context;
    const main = await context.mainDocument();
    const ask = async (document: PageDocument, deadline: Deadline): Promise<Answer> => {
      const find = (): Promise<WordsResult> => context.callKernel(document, "findByWords", request, deadline);
      const result = await withClosedRoots(document, deadline, find);
      const renumber = (line: string): string => context.tab.refs.renumber(document, line);
      return { ...result, document, candidates: result.candidates.map(renumber), near: result.near.map(renumber) };
    };
    let hasSilentFrame = false;
    const askFrame = async (document: PageDocument, deadline: Deadline): Promise<Answer[]> => {
      const around = await this.#frameAvailability(document, deadline);
      if (around === "hidden") return [];
      const answer = await ask(document, deadline);
      return [{ ...answer, availability: worse(answer.availability, around) }];
    };
    const inFrames = context.documents
      .filter((document) => document !== main && !document.frame.failed)
      .map(
        (document) =>
          // The frames of a large page wait for it to be searched, so their time starts after that.
          () =>
            Deadline.within(FRAME_ANSWER_MS, (brief) => askFrame(document, brief)).catch((error: unknown) => {
              hasSilentFrame ||= !isDocumentChange(error);
              return [];
            }),
      );
    const inMain = await ask(main, context.deadline);
    const answers = [inMain, ...(await context.deadline.race(Promise.all(inFrames.map((start) => start())))).flat()];
    if (context.page.blocker) throw context.page.blocker;
    if (hasSilentFrame) throw silentFrame(request.words, answers);
    return answers;
  }

  async #frameAvailability(document: PageDocument, deadline: Deadline): Promise<Availability> {
    let availability: Availability = "visible";
    for await (const { child, parent } of this.#context.page.frames.towardsMain(document, deadline))
      availability = worse(availability, await parent.call("frameAvailability", child.frame.id, deadline));
    return availability;
  }
}

function inWords(targets: (string | undefined)[]): [target: string, words: Words][] {
  return targets.flatMap((target): [string, Words][] => {
    const words = target === undefined ? undefined : parseWords(target);
    return target !== undefined && words ? [[target, words]] : [];
  });
}

function worse(one: Availability, other: Availability): Availability {
  return AVAILABILITIES.indexOf(one) > AVAILABILITIES.indexOf(other) ? one : other;
}

/** The answer of the frame that has the one match. Throws if there are several. */
function only(words: Words, answers: Answer[]): Answer | undefined {
  for (const availability of AVAILABILITIES) {
    const found = answers.filter((answer) => answer.count > 0 && answer.availability === availability);
    const count = found.reduce((sum, answer) => sum + answer.count, 0);
    if (count === 1) return found[0];
    if (count > 1 && availability !== "hidden") throw wordsAmbiguous(words, count, found.flatMap(candidatesOf));
  }
  return undefined;
}

function candidatesOf({ document, candidates }: Answer): string[] {
  return document.frame.parentId ? candidates.map((line) => `${line} (in a frame)`) : candidates;
}

function silentFrame(words: Words, answers: Answer[]): PillionError {
  return new PillionError(
    "TARGET_AMBIGUOUS",
    "A frame did not answer, so it is not known whether these words match in it.",
    {
      reason: "frame_silent",
      words: formatWords(words),
      candidates: answers.flatMap(candidatesOf).slice(0, MAX_CANDIDATES),
      recovery: "Use the ref of a candidate, or try again.",
      retryable: true,
    },
  );
}
