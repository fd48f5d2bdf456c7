import { HOOK_HOST, type HookHost, type HookRequest } from "../../protocol/hooks.ts";
import { Hook } from "./wrap.ts";

/** Installs one hook in the page's own world, or in a worker. The daemon puts `request` in scope. */
declare const request: HookRequest & { wrapped?: number };

const key = Symbol.for(HOOK_HOST);
const host: HookHost = Reflect.get(globalThis, key) ?? new Map();

if (!host.has(request.id)) {
  const hook = new Hook(request);
  const listening = new AbortController();
  const remove = (): void => {
    hook.remove();
    listening.abort();
    host.delete(request.id);
    if (host.size === 0) Reflect.deleteProperty(globalThis, key);
  };
  host.set(request.id, remove);
  Reflect.defineProperty(globalThis, key, { value: host, configurable: true });
  // Hooks on one function wrap each other, so the latest must go first.
  const removeAll = (): void => {
    for (const each of [...host.values()].reverse()) each();
  };
  addEventListener(request.disposeEventName, removeAll, { signal: listening.signal });
  // A declared function replaces the property without assigning to it.
  if (request.waits) addEventListener("DOMContentLoaded", () => hook.install(), { signal: listening.signal });
  hook.install();
  request.wrapped = hook.wrapped;
}
