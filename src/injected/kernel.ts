import type { KernelOptions } from "../protocol/kernel.ts";
import { answerFirst } from "./afterwards.ts";
import { answer } from "./answer.ts";
import { api } from "./api.ts";
import { takeSuspects } from "./dom/closed-roots.ts";
import { revealRoot } from "./dom/flat-tree.ts";
import { registerFrame } from "./dom/frame-owners.ts";
import { invalidate, watchMutations } from "./dom/mutations.ts";
import { rememberPasswordFields } from "./dom/sensitive.ts";
import { keepListening, listen } from "./events.ts";
import { alive, signal, withdraw } from "./signal.ts";

/** The entry point of the kernel, which runs in an isolated world in every frame of a managed tab. */

/** The daemon wraps the bundle in a function that takes this. */
declare const boot: KernelOptions;

function call(method: keyof typeof api, argument: unknown): Promise<string> {
  watchMutations();
  invalidate();
  return answer(() => Reflect.apply(api[method], undefined, [argument]));
}

/** For a read: its answer, and then the elements it passed that might have a closed shadow root. */
function callWithSuspects(method: keyof typeof api, argument: unknown): object {
  return answerFirst(async () => [await call(method, argument), ...takeSuspects()]);
}

const entryPoints = { call, callWithSuspects, registerFrame, revealRoot };

dispatchEvent(new Event(boot.disposeEventName));
Object.assign(globalThis, { pillion: entryPoints });
rememberPasswordFields();
keepListening(() => {
  listen();
  addEventListener(boot.disposeEventName, withdraw, { signal: alive });
});
signal({ type: "ready" });
