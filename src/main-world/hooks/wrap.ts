import { HOOK_BINDING, type HookKind, type HookReport, type HookRequest } from "../../protocol/hooks.ts";
import { describe } from "./describe.ts";

/** `eval` is not here: a wrapped one would lose its caller's scope, so the debugger reports it instead. */
const PATHS: Partial<Record<HookKind, string[]>> = {
  fetch: ["fetch"],
  xhr: ["open", "setRequestHeader", "send"].map((name) => `XMLHttpRequest.prototype.${name}`),
  websocket: ["WebSocket", "WebSocket.prototype.send"],
  timers: ["setTimeout", "setInterval"],
  cookies: ["Document.prototype.cookie"],
  storage: ["getItem", "setItem", "removeItem", "clear"].map((name) => `Storage.prototype.${name}`),
};

type Callable = (...args: unknown[]) => unknown;

const { apply, construct } = Reflect;
const { stringify } = JSON;

function isObject(value: unknown): value is object {
  return Object(value) === value;
}

function propertyOf(owner: object | null, key: string): PropertyDescriptor | undefined {
  if (!owner) return undefined;
  return Object.getOwnPropertyDescriptor(owner, key) ?? propertyOf(Object.getPrototypeOf(owner), key);
}

/** One hook in one document or worker. */
export class Hook {
  /** How many functions it has wrapped. */
  wrapped = 0;
  readonly #request: HookRequest;
  readonly #undo: (() => void)[] = [];
  readonly #proxies = new WeakSet<object>();
  #left: number;
  #reporting = false;
  #removed = false;

  constructor(request: HookRequest) {
    this.#request = request;
    this.#left = request.limit;
  }

  install(): void {
    const { kind, name } = this.#request;
    if (this.#removed) return;
    for (const path of name ? [name] : (PATHS[kind] ?? [])) this.#follow(globalThis, path.split("."), path);
  }

  remove(): void {
    // The page may have kept a wrapper, which from now on only passes calls on.
    this.#left = 0;
    this.#removed = true;
    for (const undo of this.#undo.splice(0).reverse()) undo();
  }

  #follow(owner: object, [key = "", ...rest]: string[], path: string): void {
    const property = propertyOf(owner, key);
    if (!property) {
      if (this.#request.waits) this.#awaitAssignment(owner, key, () => this.#follow(owner, [key, ...rest], path));
    } else if (rest.length > 0) {
      const next: unknown = Reflect.get(owner, key);
      if (isObject(next)) this.#follow(next, rest, path);
    } else if (typeof property.value === "function") {
      if (!this.#proxies.has(property.value)) this.#replace(owner, key, { value: this.#wrap(property.value, path) });
    } else if (this.#request.kind === "cookies" && property.get && property.set) {
      this.#replace(owner, key, {
        get: this.#wrap(property.get, "get cookie"),
        set: this.#wrap(property.set as Callable, "set cookie"),
      });
    }
  }

  #replace(owner: object, key: string, parts: PropertyDescriptor): void {
    const own = Object.getOwnPropertyDescriptor(owner, key);
    if (!Reflect.defineProperty(owner, key, { ...(own ?? { configurable: true, writable: true }), ...parts })) return;
    this.wrapped++;
    this.#restoreLater(owner, key, parts, own);
  }

  #awaitAssignment(owner: object, key: string, then: () => void): void {
    const set = (value: unknown): void => {
      Reflect.defineProperty(owner, key, { value, configurable: true, enumerable: true, writable: true });
      then();
    };
    const parts = { get: () => undefined, set };
    if (Reflect.defineProperty(owner, key, { ...parts, configurable: true }))
      this.#restoreLater(owner, key, parts, undefined);
  }

  #restoreLater(owner: object, key: string, parts: PropertyDescriptor, before: PropertyDescriptor | undefined): void {
    this.#undo.push(() => {
      const now = Object.getOwnPropertyDescriptor(owner, key);
      // What the page has put there since is the page's.
      if (now?.value !== parts.value || now?.get !== parts.get) return;
      if (before) Reflect.defineProperty(owner, key, before);
      else Reflect.deleteProperty(owner, key);
    });
  }

  /** A proxy keeps the function's name, length, properties and prototype. */
  #wrap(original: Callable, path: string): Callable {
    const call = path.replace(".prototype", "");
    const proxy: Callable = new Proxy(original, {
      apply: (target, self, args) => this.#observe(call, args, () => apply(target, self, args)),
      construct: (target, args, newTarget) =>
        this.#observe(`new ${call}`, args, () => construct(target, args, newTarget === proxy ? target : newTarget)),
    });
    this.#proxies.add(proxy);
    return proxy;
  }

  #observe<Result>(call: string, args: unknown[], run: () => Result): Result {
    if (this.#left <= 0 || this.#reporting) return run();
    this.#left--;
    // The function may change its arguments.
    const given = this.#quietly(() => args.slice(0, 10).map(describe)) ?? [];
    const report = (outcome: "returned" | "threw", value: unknown): unknown =>
      this.#quietly(() => {
        const record: HookReport = {
          hook: this.#request.id,
          call,
          args: given,
          ...(value !== undefined && { [outcome]: describe(value) }),
          stack: stackHere(),
          documentUrl: location.href,
        };
        Reflect.get(globalThis, HOOK_BINDING)(stringify(record));
      });
    try {
      const result = run();
      report("returned", result);
      return result;
    } catch (thrown) {
      report("threw", thrown);
      throw thrown;
    }
  }

  /** Nothing that goes wrong in recording reaches the page, and recording is not itself recorded. */
  #quietly<Result>(work: () => Result): Result | undefined {
    this.#reporting = true;
    try {
      return work();
    } catch {
      return undefined;
    } finally {
      this.#reporting = false;
    }
  }
}

/** The host's own frames would use up most of the engine's usual ten. */
function stackHere(): string {
  const usual: unknown = Reflect.get(Error, "stackTraceLimit");
  Reflect.set(Error, "stackTraceLimit", 16);
  const { stack } = new Error();
  Reflect.set(Error, "stackTraceLimit", usual);
  return String(stack).slice(0, 8_000);
}
