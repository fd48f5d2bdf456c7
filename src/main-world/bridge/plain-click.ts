/**
 * The release of a click may carry Control or Command, so that a tab that it opens stays behind. The page is shown that
 * click without the key, and everything is put back afterwards.
 */

const STAMP_TOLERANCE_MS = 2.5;

let hidden: { pageStamp: number; originals: PropertyDescriptorMap } | undefined;

/** Throws if the page has frozen the prototype. */
export function hideModifier(pageStamp: number): true {
  restoreModifier();
  const { prototype } = MouseEvent;
  const own = (name: string): PropertyDescriptor => Object.getOwnPropertyDescriptor(prototype, name) ?? {};
  const [ctrlKey, metaKey, getModifierState] = [own("ctrlKey"), own("metaKey"), own("getModifierState")];
  const without = (original: ((...args: string[]) => unknown) | undefined): (() => unknown) =>
    function (this: MouseEvent, ...args: string[]) {
      const ours = this.isTrusted && Math.abs(performance.timeOrigin + this.timeStamp - pageStamp) < STAMP_TOLERANCE_MS;
      return ours ? false : original?.apply(this, args);
    };
  Object.defineProperties(prototype, {
    ctrlKey: { ...ctrlKey, get: without(ctrlKey.get) },
    metaKey: { ...metaKey, get: without(metaKey.get) },
    getModifierState: { ...getModifierState, value: without(getModifierState.value) },
  });
  hidden = { pageStamp, originals: { ctrlKey, metaKey, getModifierState } };
  return true;
}

/** With `pageStamp`, only if that is still the click whose key is hidden. */
export function restoreModifier(pageStamp?: number): void {
  if (!hidden || (pageStamp !== undefined && pageStamp !== hidden.pageStamp)) return;
  const { originals } = hidden;
  hidden = undefined;
  Object.defineProperties(MouseEvent.prototype, originals);
}
