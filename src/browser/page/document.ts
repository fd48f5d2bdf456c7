import { setMaxListeners } from "node:events";
import type { Protocol } from "devtools-protocol";
import { abortable, type Deadline } from "../../primitives/deadline.ts";
import { ignore } from "../../primitives/trace.ts";
import { PillionError } from "../../protocol/errors.ts";

import { isDebuggerRefusal, type KernelCall } from "../../protocol/fallback.ts";
import {
  type DeliveryReport,
  type KernelApi,
  type KernelMethod,
  type KernelReply,
  READS,
  type ReplyFate,
} from "../../protocol/kernel.ts";

import { CdpError, type CdpSession } from "../cdp.ts";
import type { Frame } from "./frames.ts";

export type KernelArgument<Method extends KernelMethod> = Parameters<KernelApi[Method]>[0];
export type KernelResult<Method extends KernelMethod> = Awaited<ReturnType<KernelApi[Method]>>;

export function documentChanged(): PillionError {
  return new PillionError("CONTEXT_REVOKED", "The page was replaced.", { reason: "document_changed" });
}

export function isDocumentChange(error: unknown): boolean {
  return error instanceof PillionError && error.facts.reason === "document_changed";
}

/** Deep serialization names the shadow root of an element, closed or not, and the frame that it holds. */
const NAMING_ROOTS: Protocol.Runtime.SerializationOptions = {
  serialization: "deep",
  additionalParameters: { maxNodeDepth: 0, includeShadowTree: "none" },
};

interface SerializedElement {
  value?: { frameId?: string; shadowRoot?: { value?: { backendNodeId: number } } | null };
}

function withRootsFound([answer, ...possibleHosts]: [{ value: string }, ...SerializedElement[]]): KernelReply {
  const reply: KernelReply = JSON.parse(answer.value);
  const closedRoots = possibleHosts.flatMap(({ value }) => value?.shadowRoot?.value?.backendNodeId ?? []);
  return "value" in reply ? { ...reply, value: Object.assign({ closedRoots }, reply.value) } : reply;
}

/** What a document needs of its page. */
export interface DocumentHost {
  /** Gives a signal that aborts while the page cannot answer, as when a dialog is open. */
  unblocked(): AbortSignal;
  /** Calls a kernel that the debugger has lost. Undefined if the debugger has found it again meanwhile. */
  callByPort(document: PageDocument, call: KernelCall): Promise<string | undefined>;
}

const READS_GROUP = "pillion-reads";
const RELEASE_AFTER_MS = 1_000;
const releasing = new WeakSet<CdpSession>();

/** The page keeps the answer to a read until it is released. One command does that for many, and is in no call's way. */
function releaseReadsSoon(session: CdpSession): void {
  if (releasing.has(session)) return;
  releasing.add(session);
  setTimeout(() => {
    releasing.delete(session);
    session.send("Runtime.releaseObjectGroup", { objectGroup: READS_GROUP }).catch(ignore);
  }, RELEASE_AFTER_MS).unref();
}

let lastSerial = 0;
let lastCall = 0;

/** One document in one frame, and the way to its kernel. */
export class PageDocument {
  readonly serial = ++lastSerial;
  /** The name that the kernel gave itself, by which it is known again after the debugger has been away. */
  readonly kernelId: string;
  frame: Frame;
  session: CdpSession;
  /** The isolated world that the kernel runs in. */
  world = { id: 0, uniqueId: "" };
  /** Whether the debugger reaches the kernel through `session` and `world`. */
  attached = false;
  /** The serial of the kernel's latest signal. */
  lastSignal = 0;
  title = "";
  /** How many refs the kernel has issued. */
  issued = 0;
  /** How many of the person's interventions here the daemon has heard of. */
  interventions = 0;
  /** How far ahead of an input's stamp this document's clock reads; known once an action has needed it. */
  clockOffset: number | undefined;
  /** The guard's latest report, which arrives even if the document is about to go. */
  deliveryReport: DeliveryReport | undefined;
  /** The latest confirmation that the kernel has sent unasked. */
  confirmation: { id: number; reply: KernelReply } | undefined;
  /** The agent has been shown amounts or values of this document. */
  hasShownFigures = false;
  /** What became of the last reply, until the kernel has been told. */
  lastReply: ReplyFate | undefined;
  readonly #lifetime = new AbortController();
  readonly #host: DocumentHost;

  constructor(kernelId: string, frame: Frame, session: CdpSession, host: DocumentHost) {
    this.kernelId = kernelId;
    this.frame = frame;
    this.session = session;
    this.#host = host;
    setMaxListeners(0, this.#lifetime.signal);
  }

  get gone(): boolean {
    return this.#lifetime.signal.aborted;
  }

  end(reason: PillionError = documentChanged()): void {
    this.#lifetime.abort(reason);
  }

  /** Sends a command that needs the page to answer, and fails as soon as it cannot. */
  async whileResponsive<Result>(command: () => Promise<Result>, deadline: Deadline): Promise<Result> {
    const signals = [this.#host.unblocked(), this.#lifetime.signal, deadline.signal];
    for (const signal of signals) signal.throwIfAborted();
    return abortable(command(), ...signals);
  }

  async call<Method extends KernelMethod>(
    method: Method,
    argument: KernelArgument<Method>,
    deadline: Deadline,
  ): Promise<KernelResult<Method>> {
    return this.#answer(method, { value: argument }, deadline);
  }

  /** Like `call`, with an object of the kernel's world as the argument. */
  async callWith<Method extends KernelMethod>(
    method: Method,
    objectId: string,
    deadline: Deadline,
  ): Promise<KernelResult<Method>> {
    return this.#answer(method, { objectId }, deadline).finally(() => this.#release(objectId));
  }

  async #answer<Method extends KernelMethod>(
    method: Method,
    argument: Protocol.Runtime.CallArgument,
    deadline: Deadline,
  ): Promise<KernelResult<Method>> {
    const reply = await this.whileResponsive(() => this.#invoke(method, argument), deadline);
    if ("error" in reply) throw PillionError.deserialize(reply.error);
    return reply.value as KernelResult<Method>;
  }

  /** Like `call`, where the answer does not matter. */
  callNoWait<Method extends KernelMethod>(method: Method, argument: KernelArgument<Method>): void {
    if (!this.gone) this.#invoke(method, { value: argument }).catch(ignore);
  }

  async #invoke(method: KernelMethod, argument: Protocol.Runtime.CallArgument): Promise<KernelReply> {
    const serial = ++lastCall;
    const { lastReply } = this;
    this.lastReply = undefined;
    let reply: KernelReply | undefined;
    while (!reply) {
      const { world } = this;
      if (this.attached || argument.objectId) {
        reply = await this.#invokeByDebugger(method, argument, serial, lastReply).catch((error: unknown) => {
          if (!isDebuggerRefusal(error) || argument.objectId) throw error;
          if (this.world === world) this.attached = false;
          return undefined;
        });
      } else {
        const json = await this.#host.callByPort(this, { serial, method, argument: argument.value, lastReply });
        reply = json === undefined ? undefined : JSON.parse(json);
      }
    }
    this.noteReply(reply);
    return reply;
  }

  noteReply({ issued, title }: KernelReply): void {
    this.issued = Math.max(this.issued, issued);
    this.title = title;
  }

  async #invokeByDebugger(
    method: KernelMethod,
    argument: Protocol.Runtime.CallArgument,
    serial: number,
    lastReply: ReplyFate | undefined,
  ): Promise<KernelReply> {
    const reads = READS.has(method);
    const { result, exceptionDetails } = await this.session
      .send("Runtime.callFunctionOn", {
        functionDeclaration: `function(argument,serial,lastReply){return pillion.${reads ? "callAndListHosts" : "call"}("${method}",argument,serial,lastReply)}`,
        uniqueContextId: this.world.uniqueId,
        arguments: [argument, { value: serial }, { value: lastReply }],
        awaitPromise: true,
        ...(reads && { serializationOptions: NAMING_ROOTS, objectGroup: READS_GROUP }),
      })
      // The browser refuses a call into a live world for no other reason than that the world has gone.
      .catch((error: unknown) =>
        Promise.reject(error instanceof CdpError ? (this.#lifetime.signal.reason ?? documentChanged()) : error),
      );
    if (exceptionDetails)
      throw new Error(`The kernel failed: ${exceptionDetails.exception?.description ?? exceptionDetails.text}`);
    if (reads) releaseReadsSoon(this.session);
    return reads ? withRootsFound(result.deepSerializedValue?.value) : JSON.parse(result.value);
  }

  #release(objectId: string | undefined): void {
    if (objectId) this.session.send("Runtime.releaseObject", { objectId }).catch(ignore);
  }

  /** Tells the kernel which frame each element outside shadow roots holds, and returns the ids of those frames. */
  async registerFrameOwners(): Promise<string[]> {
    const { result } = await this.session.send("Runtime.evaluate", {
      expression: `[...document.querySelectorAll("iframe,frame")]`,
      uniqueContextId: this.world.uniqueId,
      serializationOptions: NAMING_ROOTS,
    });
    const { objectId, deepSerializedValue } = result;
    const owners: SerializedElement[] = deepSerializedValue?.value ?? [];
    const ids = owners.map(({ value }) => value?.frameId);
    await this.session
      .send("Runtime.callFunctionOn", {
        functionDeclaration: "function(ids){this.forEach((owner,at)=>ids[at]&&pillion.registerFrame(owner,ids[at]))}",
        objectId,
        arguments: [{ value: ids }],
      })
      .finally(() => this.#release(objectId));
    return ids.flatMap((id) => id ?? []);
  }

  /** Hands the kernel a node that only the debugger can find. */
  async passNode(
    entryPoint: "registerFrame" | "revealRoot",
    backendNodeId: number,
    ...values: unknown[]
  ): Promise<void> {
    const { object } = await this.session.send("DOM.resolveNode", { backendNodeId, executionContextId: this.world.id });
    const { objectId } = object;
    if (!objectId) return;
    await this.session.send("Runtime.callFunctionOn", {
      functionDeclaration: "function(entryPoint,...values){pillion[entryPoint](this,...values)}",
      objectId,
      arguments: [entryPoint, ...values].map((value) => ({ value })),
    });
    this.#release(objectId);
  }
}
