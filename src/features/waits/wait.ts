import { setTimeout as sleep } from "node:timers/promises";
import type { PageDocument } from "../../browser/page/document.ts";
import type { PreparedScript } from "../../browser/page/script-execution.ts";
import { checkTabAccess } from "../../core/gate/gate.ts";
import type { TabContext } from "../../core/gate/tab-context.ts";
import { Deadline } from "../../primitives/deadline.ts";
import { ignore } from "../../primitives/trace.ts";
import { matchesUrl } from "../../primitives/urls.ts";
import { PillionError } from "../../protocol/errors.ts";
import type { QuietRequest } from "../../protocol/kernel.ts";
import { DEFAULTS } from "../../protocol/limits.ts";
import { parseWords } from "../../protocol/words.ts";
import { requestLine, requireNetwork, waitForIdle } from "../logs/index.ts";
import { readWithScript } from "../scripts/index.ts";
import { acrossDocuments } from "../views/index.ts";

/** Styles, properties and globals change without a mutation, so a condition is checked this often regardless. */
const RECHECK_MS = 100;
/** On a page that never stops changing, it is checked no more often than this. */
const PACE_MS = 15;
/** A frame that takes longer than this to answer is skipped in that round. */
const FRAME_MS = 1_000;
const MAX_NAMED_REQUESTS = 10;

/** One call's wait on one tab. Each public method waits for one kind of condition. */
export class Wait {
  readonly #context: TabContext;
  /** What a timeout should say about how things stood. */
  #factsAtTimeout: () => object = () => ({});

  private constructor(context: TabContext) {
    this.#context = context;
  }

  static async run(context: TabContext, until: (wait: Wait) => Promise<void>): Promise<{ waited_ms: number }> {
    const began = performance.now();
    const { tab, page, deadline } = context;
    // A background tab's timers run slowly.
    if (!tab.control.turn.obstacle()) await deadline.race(page.foreground.wake());
    const wait = new Wait(context);
    try {
      await until(wait);
    } catch (thrown) {
      if (!(thrown instanceof PillionError) || thrown.code !== "TIMEOUT") throw thrown;
      const facts = { ...thrown.facts, ...wait.#factsAtTimeout() };
      throw new PillionError("TIMEOUT", "What the wait is for did not come about in time.", facts);
    }
    checkTabAccess(context, "read_records");
    return { waited_ms: Math.round(performance.now() - began) };
  }

  selector(target: string, gone: boolean): Promise<void> {
    const context = this.#context;
    const words = parseWords(target);
    const isVisible = async (main: PageDocument): Promise<boolean> => {
      if (words) return context.words.isVisible(words);
      const found = context.tryLocate(main, target);
      return found !== undefined && context.callKernel(found.document, "isVisible", found.node);
    };
    return this.#poll(async (main) => {
      const seen = await isVisible(main);
      return gone ? !seen && this.#hasArrived() : seen;
    });
  }

  text(text: string, gone: boolean): Promise<void> {
    const context = this.#context;
    return this.#poll(async (main) => {
      const inFrames = context.documents
        .filter((document) => document !== main)
        .map((frame) => Deadline.within(FRAME_MS, (brief) => frame.call("isVisible", { text }, brief)).catch(ignore));
      if (await context.callKernel(main, "isVisible", { text })) return !gone;
      const answers = await context.deadline.race(Promise.all(inFrames));
      return gone ? answers.every((seen) => seen === false) && this.#hasArrived() : answers.includes(true);
    });
  }

  async url(pattern: string, gone: boolean): Promise<void> {
    const { page, deadline } = this.#context;
    await page.notifier.waitFor(() => {
      // This also keeps a pattern from spelling out an address that the site lists hide.
      this.#context.checkAccess();
      return matchesUrl(pattern, page.frames.main.url) !== gone && this.#hasArrived();
    }, deadline);
  }

  truthy(prepared: PreparedScript): Promise<void> {
    const options = { awaits: false, as: "truth", maxChars: 0 } as const;
    return this.#poll(async (main) => {
      try {
        return (await readWithScript(this.#context, main, prepared, options, DEFAULTS.readyTimeoutMs)).result === true;
      } catch (thrown) {
        const { reason, thrown: last_thrown } = PillionError.from(thrown).facts;
        // What the expression reads may not exist yet.
        if (reason !== "script_threw") throw thrown;
        this.#factsAtTimeout = () => ({ last_thrown });
        return false;
      }
    });
  }

  quiet(request: Omit<QuietRequest, "root" | "ms">, root?: string): Promise<void> {
    const context = this.#context;
    return this.#poll(async (main) => {
      if (!this.#hasArrived()) return false;
      const { document = main, node } = root === undefined ? {} : await context.words.pin(main, root);
      const ms = context.deadline.remainingMs;
      return (await context.callKernel(document, "awaitQuiet", { ...request, root: node, ms })) && this.#hasArrived();
    });
  }

  async networkIdle(quietMs: number, maxInFlight: number, ignored: string[]): Promise<void> {
    const { page, runtime, deadline } = this.#context;
    requireNetwork(page, "type");
    const counts = ({ url }: { url: string }): boolean => !ignored.some((pattern) => matchesUrl(pattern, url));
    this.#factsAtTimeout = () => {
      const named = page.requests.inFlight
        .filter(counts)
        .slice(0, runtime.mayShow(page.frames.main.url) ? MAX_NAMED_REQUESTS : 0);
      return { in_flight: named.map((request) => requestLine(request, (url) => runtime.scrubber.text(url))) };
    };
    if (!(await waitForIdle(page, { quietMs, maxInFlight, counts }, deadline))) throw page.blocker;
  }

  /** On a page that is still arriving, anything is absent. */
  #hasArrived(): boolean {
    const { navigation } = this.#context.page;
    return navigation.hasReached("domcontentloaded") && !navigation.isUnderWay();
  }

  /** Checks again and again until the condition holds, across navigations. */
  #poll(holds: (main: PageDocument) => Promise<boolean>): Promise<void> {
    const context = this.#context;
    const { deadline } = context;
    return acrossDocuments(deadline, async () => {
      for (;;) {
        const main = await context.mainDocument();
        context.checkAccess();
        const began = performance.now();
        if (await holds(main)) return;
        // The page keeps at least half of its time, however large it is.
        const pause = sleep(Math.max(PACE_MS, performance.now() - began));
        await deadline.race(Promise.all([main.call("nextChange", RECHECK_MS, deadline), pause]));
      }
    });
  }
}
