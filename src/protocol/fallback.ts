import { advice, EXTRACT, REQUEST_HELP } from "./advice.ts";
import { PillionError } from "./errors.ts";
import type { KernelMethod, KernelSignal, ReplyFate } from "./kernel.ts";

/**
 * The way to a kernel while the browser refuses the debugger. The extension puts a script in each frame, which talks to
 * the service worker through a port, and to the kernel through DOM events whose names the page cannot guess.
 */

export const KERNEL_PORT = "kernel";

export function portEvents(portName: string): { probe: string; toKernel: string; fromKernel: string } {
  return { probe: `${portName}?`, toKernel: `${portName}>`, fromKernel: `${portName}<` };
}

/** A kernel runs the call of each `serial` once, and answers a repeat with the same reply. */
export interface KernelCall {
  serial: number;
  method: KernelMethod;
  argument: unknown;
  lastReply?: ReplyFate | undefined;
}

/** Signals are numbered in each document, because they may arrive by both ways, or be sent again. */
export type NumberedSignal = KernelSignal & { serial: number };

export type ToKernel = { type: "connect" } | { type: "ping" } | ({ type: "call" } & KernelCall);

export type FromKernel =
  { type: "signal"; signal: NumberedSignal } | { type: "reply"; serial: number; reply: string } | { type: "pong" };

/** What the browser says about the main frame's navigation without the debugger. */
export type NavigationReport =
  | { stage: "started" | "domcontentloaded" | "load" }
  | { stage: "moved" | "aborted"; url: string }
  | { stage: "committed"; url: string; byBrowser: boolean; byForm: boolean; error?: string };

export type FallbackReport =
  | { type: "signal"; kernelId: string; isMain: boolean; signal: NumberedSignal }
  | { type: "gone"; kernelId: string }
  | { type: "frame_loaded" }
  | ({ type: "navigation" } & NavigationReport);

/** A tab's main frame, where the debugger cannot be asked about it. */
export interface MainFrame {
  id: string;
  url: string;
  failed: boolean;
}

/** One CDP input command, for the kernel to carry out by script. */
export interface InputCommand {
  method: string;
  params: Record<string, unknown>;
}

export interface FallbackApi {
  simulateInput(command: InputCommand): void;
  /** The frame's index among its parent's frames, after those of its ancestors. */
  framePosition(): number[];
  registerFrameAt(request: { index: number; frameId: string }): void;
  /** Takes the focus from a field of a page that is not in front, which the page does not notice. */
  dropHiddenFocus(): void;
  traverseHistory(offset: number): void;
}

/** `sent` says that the debugger left while the browser had the command, which may therefore have run. */
export function debuggerRefused(sent = false): PillionError {
  return new PillionError(
    "ACTION_FAILED",
    "This needs the debugger, which the browser refuses while another extension, such as a password manager, has a frame in the page.",
    {
      reason: "debugger_refused",
      ...(sent && { sent }),
      recovery: advice`${EXTRACT}, fill, click and navigation still work, and such a frame often goes once its field is left. For anything else, use ${REQUEST_HELP}.`,
    },
  );
}

export function isDebuggerRefusal(error: unknown): error is PillionError {
  return error instanceof PillionError && error.facts.reason === "debugger_refused";
}
