/** A hidden or throttled page may never draw. */
const FRAME_TIMEOUT_MS = 100;
const MAX_ROUNDS = 2;

/** The page's present time, in the form that input events are stamped with. */
export function pageTime(): number {
  return performance.timeOrigin + performance.now();
}

/** How far this document's clock is from the wall clock. */
export function clockDrift(): number {
  return pageTime() - Date.now();
}

/** The ids of animation frames and timers count up across worlds, so a gap between two of ours is work that the page has scheduled. */
export interface SchedulerIds {
  frame: number;
  timer: number;
}

export function takeSchedulerIds(): SchedulerIds {
  const frame = requestAnimationFrame(() => undefined);
  const timer = setTimeout(() => undefined, 1_000);
  cancelAnimationFrame(frame);
  clearTimeout(timer);
  return { frame, timer };
}

/**
 * Waits for the frame or the immediate timers that the page has asked for since `since`, and for nothing if it has not.
 * Returns how many timers the page has set, some of which may be due later.
 */
export async function waitForScheduledWork(since: SchedulerIds): Promise<number> {
  let before = since;
  let timers = 0;
  for (let round = 0; ; round++) {
    const now = takeSchedulerIds();
    const wantsFrame = now.frame > before.frame + 1;
    const newTimers = now.timer - before.timer - 1;
    timers += newTimers;
    if ((!wantsFrame && newTimers <= 0) || round === MAX_ROUNDS) return timers;
    // The ids that the wait itself takes are not the page's.
    before = wantsFrame ? { frame: now.frame + 1, timer: now.timer + 1 } : { frame: now.frame, timer: now.timer + 1 };
    await (wantsFrame ? nextFrame() : new Promise((resolve) => setTimeout(resolve, 1)));
  }
}

export function nextFrame(): Promise<void> {
  return new Promise((resolve) => {
    const timer = setTimeout(resolve, FRAME_TIMEOUT_MS);
    requestAnimationFrame(() => {
      clearTimeout(timer);
      // A message is handled once the frame's callbacks, the page's among them, have all run.
      void afterPostedMessages().then(resolve);
    });
  });
}

/** Some libraries, React among them, put their work off by posting themselves a message. */
export function afterPostedMessages(): Promise<void> {
  return new Promise((resolve) => {
    const { port1, port2 } = new MessageChannel();
    port1.onmessage = () => {
      port1.close();
      resolve();
    };
    port2.postMessage(null);
  });
}

/** This uses no timer, since that would take an id and look like work that the page has scheduled. */
export function afterThisTask(callback: () => void): void {
  void scheduler.postTask(callback, { priority: "user-blocking" });
}
