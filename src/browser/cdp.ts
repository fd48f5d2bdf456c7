import type { ProtocolMapping } from "devtools-protocol/types/protocol-mapping.js";
import { EventEmitter } from "eventemitter3";
import { clip } from "../primitives/text.ts";
import { trace } from "../primitives/trace.ts";
import { messageOf } from "../protocol/errors.ts";
import type { FallbackReport, KernelCall } from "../protocol/fallback.ts";
import type { KernelOptions } from "../protocol/kernel.ts";
import type { Attachment, DetachReason } from "../protocol/relay.ts";

export type Commands = ProtocolMapping.Commands;
export type CdpEvents = ProtocolMapping.Events;

/** The browser's own refusal of a command. */
export class CdpError extends Error {}

export interface ChannelEvents {
  event: [method: string, params: unknown, sessionId: string | undefined];
  /** `disconnected` means that the whole browser is out of reach. */
  detached: [reason: DetachReason | "disconnected"];
  /** The browser has put the debugger out, and the tab is still there. */
  refused: [];
  fallback: [report: FallbackReport];
}

/** What the extension can do in a tab without the debugger. `RelayApi` explains each. */
export interface ScriptAccess extends Attachment {
  reattach(): Promise<boolean>;
  detach(): Promise<void>;
  connectPorts(options: KernelOptions): Promise<boolean>;
  callKernel(kernelId: string, call: KernelCall): Promise<string>;
  navigate(url: string | undefined): Promise<void>;
}

/** CDP to one tab. A session id names one of its frames or workers; without one, it is the tab itself. */
export abstract class Channel extends EventEmitter<ChannelEvents> {
  scripts: ScriptAccess | undefined;
  abstract send(method: string, params: object | undefined, sessionId: string | undefined): Promise<unknown>;
}

export type Sender = (method: string, params: object | undefined) => Promise<unknown>;

/** Typed commands and events for one target. */
export class CdpSession {
  readonly kind: "browser" | "page" | "iframe" | "worker";
  /** Sends a command whose name is not known until run time. */
  readonly sendRaw: Sender;
  readonly #events = new EventEmitter();

  constructor(kind: CdpSession["kind"], send: Sender) {
    this.kind = kind;
    this.sendRaw = (method, params) => {
      const sent = send(method, params);
      trace("cdp", () => {
        const began = performance.now();
        const took = (): string => `after ${(performance.now() - began).toFixed(1)} ms`;
        sent.then(
          () => trace("cdp", () => `${kind} < ${method} answered ${took()}`),
          (error: unknown) => trace("cdp", () => `${kind} < ${method} failed ${took()}: ${messageOf(error)}`),
        );
        return `${kind} > ${method} ${outline(method, params)}`;
      });
      return sent;
    };
  }

  send<Method extends keyof Commands>(
    method: Method,
    ...[params]: Commands[Method]["paramsType"]
  ): Promise<Commands[Method]["returnType"]> {
    return this.sendRaw(method, params) as Promise<Commands[Method]["returnType"]>;
  }

  /** Returns the function that stops listening. */
  on<Name extends keyof CdpEvents>(name: Name, listener: (...params: CdpEvents[Name]) => void): () => void {
    const untyped = listener as (...params: unknown[]) => void;
    this.#events.on(name, untyped);
    return () => this.#events.off(name, untyped);
  }

  deliver(method: string, params: unknown): void {
    trace("cdp", () => `${this.kind} < ${method} ${outline(method, params)}`);
    this.#events.emit(method, params);
  }
}

const SAFE_TEXT = /^(?:type|reason|frameId|requestId|functionDeclaration)$/;

/**
 * A message for the trace. A password passes through here before the scrubber knows it, and key by key, so all text
 * gives way to its length, and a key event shows only its type.
 */
function outline(method: string, params: unknown): string {
  const fields = method === "Input.dispatchKeyEvent" ? { type: Reflect.get(Object(params), "type") } : params;
  const text = JSON.stringify(fields ?? {}, (key, value: unknown) => {
    if (typeof value === "string") return SAFE_TEXT.test(key) ? value : `(${value.length} characters)`;
    return typeof value === "number" && /^(?:value|description)$/.test(key) ? "(a number)" : value;
  });
  return clip(text, 500);
}
