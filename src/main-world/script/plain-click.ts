/**
 * Runs in the page's own world around one click whose release carries Control or Command, so that a tab that it opens
 * stays behind. The page is shown that click without the key, and everything is put back afterwards.
 */

declare const request: { pageStamp: number; answer(undo: () => void): void };

const STAMP_TOLERANCE_MS = 2.5;

const { prototype } = MouseEvent;
const originals = Object.getOwnPropertyDescriptors(prototype);
const { ctrlKey, metaKey, getModifierState } = originals;

function without(original: ((...args: string[]) => unknown) | undefined): (...args: string[]) => unknown {
  return function (this: MouseEvent, ...args) {
    const ours =
      this.isTrusted && Math.abs(performance.timeOrigin + this.timeStamp - request.pageStamp) < STAMP_TOLERANCE_MS;
    return ours ? false : original?.apply(this, args);
  };
}

Object.defineProperties(prototype, {
  ctrlKey: { ...ctrlKey, get: without(ctrlKey.get) },
  metaKey: { ...metaKey, get: without(metaKey.get) },
  getModifierState: { ...getModifierState, value: without(getModifierState.value) },
});
request.answer(() => Object.defineProperties(prototype, { ctrlKey, metaKey, getModifierState }));
