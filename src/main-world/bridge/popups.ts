/**
 * A window that a page opens comes to the front, and takes the keys that the person is typing, unless it is opened
 * during input that has Control or Command down. So one that is opened some time after the agent's click is put off for
 * a few milliseconds, until the daemon has sent such a key. The page gets a handle that stands for it.
 */

/** If the daemon's key does not come, the window is opened all the same. */
const KEY_WITHIN_MS = 500;
/** These can be called before the window is there. Anything else that the page asks of it opens it at once. */
const QUEUED_METHODS = new Set<PropertyKey>(["focus", "blur", "close", "postMessage", "addEventListener"]);

export class DeferredPopups {
  readonly #waiting = new Set<() => Window | null>();
  readonly #handles = new WeakMap<object, object>();

  /** The handle that the page was given for a window, which it may compare with the source of a message. */
  handleOf(source: unknown): unknown {
    return this.#handles.get(Object(source)) ?? source;
  }

  openAll(): void {
    for (const open of this.#waiting) open();
  }

  defer(openWindow: () => Window | null): object {
    const queue: ((popup: Window) => unknown)[] = [];
    let popup: Window | null = null;
    const open = (): Window | null => {
      if (!this.#waiting.delete(open)) return popup;
      popup = openWindow();
      if (!popup) return null;
      this.#handles.set(popup, handle);
      for (const task of queue.splice(0)) task(popup);
      return popup;
    };
    const isWaiting = (): boolean => this.#waiting.has(open);
    const whenOpen = (task: (popup: Window) => unknown): unknown => (popup ? task(popup) : void queue.push(task));
    const handle: object = new Proxy(
      {},
      {
        get: (_nothing, key) => {
          if (key === "closed") return !isWaiting() && (popup?.closed ?? true);
          if (key === "then") return undefined;
          if (QUEUED_METHODS.has(key))
            return (...args: unknown[]) => whenOpen((real) => Reflect.apply(Reflect.get(real, key), real, args));
          const real = open();
          const value: unknown = real && Reflect.get(real, key);
          return typeof value === "function" && /^[a-z]/.test(String(key)) ? value.bind(real) : this.handleOf(value);
        },
        set(_nothing, key, value): boolean {
          whenOpen((real) => Reflect.set(real, key, value));
          return true;
        },
      },
    );
    this.#waiting.add(open);
    setTimeout(open, KEY_WITHIN_MS);
    return handle;
  }
}
