import { HOOK_HOST, type HookHost, type HookRequest } from "../../protocol/hooks.ts";
import { Hook } from "./wrap.ts";

/** Installs one hook in the page's own world, or in a worker. The daemon puts `order` in scope. */
declare const order: HookRequest & { wrapped?: number };

const key = Symbol.for(HOOK_HOST);
const host: HookHost = Reflect.get(globalThis, key) ?? new Map();

if (!host.has(order.id)) {
  const hook = new Hook(order);
  const listening = new AbortController();
  const remove = (): void => {
    hook.remove();
    listening.abort();
    host.delete(order.id);
    if (host.size === 0) Reflect.deleteProperty(globalThis, key);
  };
  host.set(order.id, remove);
  Reflect.defineProperty(globalThis, key, { value: host, configurable: true });
  // Hooks on one function wrap each other, so the latest must go first.
  const removeAll = (): void => {
    for (const each of [...host.values()].reverse()) each();
  };
  addEventListener(order.disposeEventName, removeAll, { signal: listening.signal });
  // A declared function replaces the property without assigning to it.
  if (order.waits) addEventListener("DOMContentLoaded", () => hook.install(), { signal: listening.signal });
  hook.install();
  order.wrapped = hook.wrapped;
}
