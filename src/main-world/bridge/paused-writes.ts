import { openingOf } from "./form-opening.ts";
import { standInFor } from "./stand-ins.ts";

const READS = /^(?:GET|HEAD|OPTIONS)$/i;

/**
 * Keeps the page from sending what may write, for a time when no debugger can hold it. What the page can wait for waits,
 * and the rest fails. Returns the function that ends this, and sends or fails what has waited.
 */
export function pauseWrites(): (sends: boolean) => void {
  const waiting: ((sends: boolean) => void)[] = [];
  /** How each request was last opened. A new entry, or none, means that the page no longer wants what is waiting. */
  const opened = new WeakMap<object, { reads: boolean; isAsync: boolean }>();
  const listening = new AbortController();
  // The page may have wrapped a stand-in or kept it, so each must go on working afterwards.
  const isOver = (): boolean => listening.signal.aborted;

  const undo = [
    standInFor("window", "fetch", (original, args) => {
      const [input, init] = args;
      const method = Object(init).method ?? (input instanceof Request ? input.method : "GET");
      if (isOver() || READS.test(method)) return original(args);
      return new Promise((resolve, reject) => {
        waiting.push((sends) => (sends ? resolve(original(args)) : reject(new TypeError("Failed to fetch"))));
      });
    }),
    standInFor("XMLHttpRequest.prototype", "open", (original, args, request) => {
      opened.set(Object(request), { reads: READS.test(String(args[0])), isAsync: args.length < 3 || Boolean(args[2]) });
      return original(args);
    }),
    standInFor("XMLHttpRequest.prototype", "abort", (original, args, request) => {
      opened.delete(Object(request));
      return original(args);
    }),
    standInFor("XMLHttpRequest.prototype", "send", (original, args, request) => {
      if (isOver() || !(request instanceof XMLHttpRequest)) return original(args);
      const opening = opened.get(request) ?? { reads: false, isAsync: true };
      if (opening.reads) return original(args);
      if (!opening.isAsync) throw new DOMException("Failed to send", "NetworkError");
      opened.set(request, opening);
      waiting.push((sends) => {
        if (opened.get(request) !== opening) return;
        if (sends) original(args);
        else for (const type of ["error", "loadend"]) request.dispatchEvent(new ProgressEvent(type));
      });
      return undefined;
    }),
    standInFor("Navigator.prototype", "sendBeacon", (original, args) => isOver() && original(args)),
    standInFor("HTMLFormElement.prototype", "submit", (original, args, form) =>
      !isOver() && form instanceof HTMLFormElement && openingOf(form).isPost ? undefined : original(args),
    ),
  ];
  const stopPost = (event: SubmitEvent): void => {
    const { target, submitter } = event;
    if (target instanceof HTMLFormElement && openingOf(target, submitter).isPost) event.preventDefault();
  };
  addEventListener("submit", stopPost, { capture: true, signal: listening.signal });

  return (sends) => {
    listening.abort();
    for (const restore of undo) restore();
    // One that throws must not keep the others back.
    for (const end of waiting.splice(0)) queueMicrotask(() => end(sends));
  };
}
