import type { Dom } from "../dom/dom.ts";
import { contains } from "../dom/flat-tree.ts";
import { takeSchedulerIds } from "../runtime/timing.ts";

/** A timer of half a second needs a little more than that to have run. */
const MAX_WAIT_MS = 560;
/** An animation that began longer ago than this is not the action's. */
const MAX_ANIMATION_AGE_MS = 150;
const SHOWS_OR_HIDES = /^(?:opacity|visibility|display|(?:max)?(?:height|width))$/i;

/**
 * Waits for what a page has put off, such as a menu after a delay or suggestions after a pause in typing. No script can
 * see when a timer is due. So each timer that an action has set is waited for until the page changes, or time is up.
 */
export class LateWork {
  readonly #dom: Dom;
  #done: Promise<void> | undefined;
  #abandon: (() => void) | undefined;

  constructor(dom: Dom) {
    this.#dom = dom;
  }

  /** Resolves once the last action's work is done. Undefined if it has left none. */
  get done(): Promise<void> | undefined {
    return this.#done;
  }

  /** An action on `target` has just ended, during which the page set this many timers. */
  follow(target: Element | undefined, timers: number): void {
    this.abandon();
    if (timers === 0 && transitionsAround(target).length === 0) return;
    const done = this.#wait(target, timers).then(() => {
      if (this.#done === done) this.#done = undefined;
    });
    this.#done = done;
  }

  /** The next action is about to begin, and must find no timer of the kernel's among the page's. */
  abandon(): void {
    this.#abandon?.();
    this.#abandon = this.#done = undefined;
  }

  async #wait(target: Element | undefined, timers: number): Promise<void> {
    const { mutations, volatility } = this.#dom;
    const timeUp = Promise.withResolvers<void>();
    const allRun = Promise.withResolvers<void>();
    const timer = setTimeout(timeUp.resolve, MAX_WAIT_MS);
    let pending = timers;
    let ids = takeSchedulerIds();
    mutations.flush();
    const unsubscribe = mutations.subscribe((records) => {
      const before = ids;
      ids = takeSchedulerIds();
      pending += ids.timer - before.timer - 1;
      // A script's animation changes styles at every frame, and no timer is behind that.
      const animates = ids.frame > before.frame + 1 && records.every(({ type }) => type === "attributes");
      if (!animates && records.some((record) => !volatility.isVolatile(record.target)) && --pending <= 0)
        allRun.resolve();
    });
    const stop = (): void => {
      clearTimeout(timer);
      unsubscribe();
      timeUp.resolve();
    };
    this.#abandon = stop;
    if (timers > 0) await Promise.race([allRun.promise, timeUp.promise]);
    unsubscribe();
    const finished = transitionsAround(target).map((animation) => animation.finished);
    await Promise.race([Promise.allSettled(finished), timeUp.promise]);
    stop();
  }
}

/** The short animations, just begun, that show or hide something. Those in the target are its answer to the pointer. */
function transitionsAround(target: Element | undefined): Animation[] {
  return document.getAnimations().filter(({ effect, playState, currentTime }) => {
    if (playState !== "running" || Number(currentTime) > MAX_ANIMATION_AGE_MS) return false;
    if (!(effect instanceof KeyframeEffect) || effect.pseudoElement) return false;
    if (Number(effect.getComputedTiming().endTime) > MAX_WAIT_MS || (target && contains(target, effect.target)))
      return false;
    return effect.getKeyframes().some((frame) => Object.keys(frame).some((name) => SHOWS_OR_HIDES.test(name)));
  });
}
