import { setTimeout as sleep } from "node:timers/promises";
import type { PageDocument } from "../../browser/page/document.ts";
import type { Page } from "../../browser/page/page.ts";
import type { Call } from "../../core/gate/call-context.ts";
import { isReadable, locate, mainDocument, tryLocate } from "../../core/tabs/documents.ts";
import type { ManagedTab } from "../../core/tabs/managed-tab.ts";
import { Deadline } from "../../primitives/deadline.ts";
import { ignore } from "../../primitives/trace.ts";
import { PillionError } from "../../protocol/errors.ts";
import type { QuietRequest } from "../../protocol/kernel.ts";
import { DEFAULTS } from "../../protocol/limits.ts";
import { matchesUrl } from "../../session/watching/url-pattern.ts";
import { lineOf, requireNetwork, untilIdle } from "../logs/network.ts";
import { acrossDocuments } from "../views/view.ts";

/** Styles, properties and globals change without a mutation, so a condition is looked at this often regardless. */
const RECHECK_MS = 100;
/** A page that never stops changing is looked at no more often than this. */
const PACE_MS = 15;
/** A frame that takes longer than this to answer is passed over in that round. */
const FRAME_MS = 1_000;
const MAX_NAMED_REQUESTS = 10;

/** One call's wait on one tab. */
export class Wait {
  /** What a timeout has to tell about how things stood. */
  facts: () => object = () => ({});
  readonly #call: Call;
  readonly #tab: ManagedTab;
  readonly #page: Page;

  constructor(call: Call, tab: ManagedTab, page: Page) {
    this.#call = call;
    this.#tab = tab;
    this.#page = page;
  }

  selector(target: string, gone: boolean): Promise<void> {
    return this.#poll(async (main) => {
      const found = tryLocate(this.#tab, main, target);
      const seen = found !== undefined && (await found.document.call("sees", found.node, this.#call.deadline));
      return gone ? !seen && this.#hasArrived() : seen;
    });
  }

  text(text: string, gone: boolean): Promise<void> {
    const { deadline } = this.#call;
    return this.#poll(async (main) => {
      const frames = this.#page.frames.documents.filter((it) => it !== main && isReadable(this.#tab, it.frame));
      const inFrames = frames.map((frame) =>
        Deadline.within(FRAME_MS, (brief) => frame.call("sees", { text }, brief)).catch(ignore),
      );
      const inMain = await main.call("sees", { text }, deadline);
      if (inMain) return !gone;
      const answers = await deadline.race(Promise.all(inFrames));
      return gone ? answers.every((seen) => seen === false) && this.#hasArrived() : answers.includes(true);
    });
  }

  async url(pattern: string, gone: boolean): Promise<void> {
    const { frames, notifier } = this.#page;
    await notifier.waitFor(() => {
      if (this.#page.blocker) throw this.#page.blocker;
      // A pattern must not be a way to spell out an address that the site lists hide.
      this.#call.runtime.config.current().sites.require(frames.main.url);
      return matchesUrl(pattern, frames.main.url) !== gone && this.#hasArrived();
    }, this.#call.deadline);
  }

  async truth(text: string): Promise<void> {
    const { prepare } = await import("../scripts/prepare.ts");
    const { readableDocument, readWithScript } = await import("../scripts/running.ts");
    const { deadline } = this.#call;
    const script = prepare(text, true);
    const options = { awaits: false, as: "truth", maxChars: 0 } as const;
    return this.#poll(async () => {
      const main = await readableDocument(this.#tab, deadline);
      try {
        return (await readWithScript(main, script, options, deadline, DEFAULTS.readyTimeoutMs)).result === true;
      } catch (thrown) {
        const { reason, thrown: last_thrown } = PillionError.from(thrown).facts;
        // What the expression reads may not exist yet.
        if (reason !== "script_threw") throw thrown;
        this.facts = () => ({ last_thrown });
        return false;
      }
    });
  }

  quiet(request: Omit<QuietRequest, "root" | "ms">, root: string | undefined): Promise<void> {
    const { deadline } = this.#call;
    return this.#poll(async (main) => {
      if (!this.#hasArrived()) return false;
      const { document, node } =
        root === undefined ? { document: main, node: undefined } : locate(this.#tab, main, root);
      const quiet = await document.call("awaitQuiet", { ...request, root: node, ms: deadline.remainingMs }, deadline);
      return quiet && this.#hasArrived();
    });
  }

  async networkIdle(quietMs: number, maxInFlight: number, ignored: string[]): Promise<void> {
    const { deadline, runtime } = this.#call;
    const page = this.#page;
    requireNetwork(page, "type");
    await mainDocument(this.#tab, page, deadline);
    const counts = ({ url }: { url: string }): boolean => !ignored.some((pattern) => matchesUrl(pattern, url));
    this.facts = () => {
      const shown = runtime.config.lastValid().sites.allows(page.frames.main.url);
      const named = page.requests.inFlight.filter(counts).slice(0, shown ? MAX_NAMED_REQUESTS : 0);
      return { in_flight: named.map((request) => lineOf(request, (url) => runtime.scrubber.text(url))) };
    };
    if (!(await untilIdle(page, { quietMs, maxInFlight, counts }, deadline))) throw page.blocker;
  }

  /** On a page that is still arriving, anything is absent. */
  #hasArrived(): boolean {
    const { navigation } = this.#page;
    return navigation.hasReached("domcontentloaded") && !navigation.isUnderWay();
  }

  /** Looks until `holds`, across navigations. */
  #poll(holds: (main: PageDocument) => Promise<boolean>): Promise<void> {
    const { deadline } = this.#call;
    return acrossDocuments(deadline, async () => {
      for (;;) {
        const main = await mainDocument(this.#tab, await this.#tab.usable(deadline), deadline);
        const began = performance.now();
        if (await holds(main)) return;
        // The page keeps at least half of its time, however large it is.
        const rest = sleep(Math.max(PACE_MS, performance.now() - began));
        await deadline.race(Promise.all([main.call("nextChange", RECHECK_MS, deadline), rest]));
      }
    });
  }
}

export async function wait(call: Call, until: (wait: Wait) => Promise<void>): Promise<{ waited_ms: number }> {
  const began = performance.now();
  call.session.requireRunning();
  const tab = await call.task();
  const page = await tab.usable(call.deadline);
  // A background tab's timers crawl.
  if (!tab.control.turn.obstacle() && !page.blocker) await call.deadline.race(page.foreground.wake());
  const waiting = new Wait(call, tab, page);
  try {
    await until(waiting);
  } catch (thrown) {
    if (!(thrown instanceof PillionError) || thrown.code !== "TIMEOUT") throw thrown;
    const facts = { ...thrown.facts, ...waiting.facts() };
    throw new PillionError("TIMEOUT", "What the wait is for did not come about in time.", facts);
  }
  tab.adoption?.require();
  return { waited_ms: Math.round(performance.now() - began) };
}
