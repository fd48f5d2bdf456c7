// The page may replace any of these later, and would then see the calls.
const { parse, stringify } = JSON;
const { apply } = Reflect;
const { addEventListener: listen, dispatchEvent: dispatch } = EventTarget.prototype;
const Message = CustomEvent;

type Methods<Api> = { [Name in keyof Api]: (argument: never) => unknown };

/** `subject` is the node that the call was sent to. */
export type Handlers<Api extends Methods<Api>> = {
  [Name in keyof Api]: (argument: Parameters<Api[Name]>[0], subject: EventTarget | undefined) => ReturnType<Api[Name]>;
};

/**
 * One end of synchronous calls between two worlds of a document. They share no objects, but each hears the DOM events of
 * the other. The events have a random name, so the page cannot listen for them.
 */
export class Channel<Theirs extends Methods<Theirs>, Ours extends Methods<Ours>> {
  readonly #here: string;
  readonly #there: string;
  readonly #handlers: Handlers<Ours>;
  #result: unknown;

  constructor(name: string, end: "kernel" | "bridge", handlers: Handlers<Ours>) {
    this.#here = `${name}-${end}`;
    this.#there = `${name}-${end === "kernel" ? "bridge" : "kernel"}`;
    this.#handlers = handlers;
  }

  /** Listens until the signal aborts. */
  open(signal: AbortSignal): void {
    const start = (): void => apply(listen, window, [this.#here, this, { capture: true, signal }]);
    // `document.open()` removes every listener, and replaces the document's children.
    const observer = new MutationObserver(start);
    observer.observe(document, { childList: true });
    apply(listen, signal, ["abort", () => observer.disconnect()]);
    start();
  }

  /** Undefined if nobody is at the other end, or the call failed there. */
  call<Name extends keyof Theirs>(
    method: Name,
    argument: Parameters<Theirs[Name]>[0],
    subject: EventTarget = window,
  ): ReturnType<Theirs[Name]> | undefined {
    this.#result = undefined;
    this.#send(subject, { method, argument });
    const result = this.#result;
    this.#result = undefined;
    return result as ReturnType<Theirs[Name]> | undefined;
  }

  handleEvent(event: CustomEvent<string>): void {
    const { method, argument, result }: { method?: keyof Ours; argument: never; result?: unknown } = parse(
      event.detail,
    );
    if (method === undefined) {
      this.#result = result;
      return;
    }
    try {
      this.#send(window, { result: this.#handlers[method](argument, event.composedPath()[0]) });
    } catch {
      // An editor of an unexpected version may throw. The caller gets no result, and the page hears of no error.
    }
  }

  #send(subject: EventTarget, message: object): void {
    apply(dispatch, subject, [new Message(this.#there, { detail: stringify(message), composed: true })]);
  }
}
