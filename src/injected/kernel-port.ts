import { type FromKernel, type KernelCall, portEvents, type ToKernel } from "../protocol/fallback.ts";
import { forwardSignals, notifyDaemon, repeatSignals, type Thenable } from "./runtime/messages.ts";

/** Whether the document has a kernel of this attachment already, in any world. If so, that one makes itself known again. */
export function wakeExistingKernel(portName: string): boolean {
  return !dispatchEvent(new Event(portEvents(portName).probe, { cancelable: true }));
}

/** The kernel's end of the way by which the daemon reaches it while the browser refuses the debugger. */
export class KernelPort {
  readonly #events: ReturnType<typeof portEvents>;
  readonly #lifetime: AbortSignal;
  readonly #run: (call: KernelCall) => Thenable<string>;

  constructor(portName: string, lifetime: AbortSignal, run: (call: KernelCall) => Thenable<string>) {
    this.#events = portEvents(portName);
    this.#lifetime = lifetime;
    this.#run = run;
  }

  /** This can be repeated after `document.open()` has removed the listeners. */
  listen(): void {
    for (const type of [this.#events.probe, this.#events.toKernel])
      addEventListener(type, this, { signal: this.#lifetime });
  }

  handleEvent(event: Event): void {
    if (event.type === this.#events.probe) {
      event.preventDefault();
      repeatSignals();
      return;
    }
    const message: ToKernel = JSON.parse((event as CustomEvent<string>).detail);
    if (message.type === "connect") this.#connect();
    else if (message.type === "ping") this.#send({ type: "pong" });
    else this.#run(message).then((reply) => this.#send({ type: "reply", serial: message.serial, reply }));
  }

  #connect(): void {
    forwardSignals((signal) => this.#send({ type: "signal", signal }));
    repeatSignals();
    if (window !== top) return;
    navigation.addEventListener("navigate", reportLeaving, { signal: this.#lifetime });
    addEventListener("submit", reportLeaving, { signal: this.#lifetime });
  }

  #send(message: FromKernel): void {
    dispatchEvent(new CustomEvent(this.#events.fromKernel, { detail: JSON.stringify(message) }));
  }
}

/** Without the debugger, the browser does not say that a navigation is the page's own. */
function reportLeaving(event: Event): void {
  const stays = event.defaultPrevented || (event instanceof NavigateEvent && event.destination.sameDocument);
  if (!stays) notifyDaemon({ type: "leaving" });
}

export function framePosition(): number[] {
  const position: number[] = [];
  for (let frame: Window = window; frame !== frame.parent; frame = frame.parent) {
    const { parent } = frame;
    position.unshift(Array.from({ length: parent.length }, (_, index) => parent[index]).indexOf(frame));
  }
  return position;
}

export function frameOwnerAt(index: number): Element | undefined {
  const owners = [...document.querySelectorAll<HTMLIFrameElement>("iframe,frame,object")];
  const [embed, another] = document.embeds;
  // An `embed` does not say which window it holds, so it can be matched only if it is the one that is left.
  return (
    owners.find(({ contentWindow }) => contentWindow && contentWindow === window[index]) ??
    (another ? undefined : embed)
  );
}
