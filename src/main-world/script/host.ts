import type { RunningScript, ScriptOutcome, ScriptRequest } from "../../protocol/script.ts";
import { withPolyfills } from "./read-only-polyfills.ts";
import { describe, toBoundedJson } from "./result.ts";

/**
 * Runs one script in the page's own world, and leaves nothing behind. For a read-only script all of this runs under
 * the engine's side-effect check, so that no getter or `toJSON` in the result can write either.
 */

/** The daemon wraps the bundle in a function that takes this. */
declare const request: ScriptRequest;

const MAX_THROWN = 2_000;

let halted = false;
let waiting = 0;

async function haltable(awaited: unknown): Promise<unknown> {
  waiting++;
  try {
    return await awaited;
  } finally {
    // A rejection would run the script's own `catch`; this runs nothing.
    if (halted) await new Promise(() => undefined);
    waiting--;
  }
}

function returned(value: unknown): ScriptOutcome {
  if (request.as === "truth") return `v${Boolean(value)}`;
  if (value === undefined) return "u";
  const { json, whole } = toBoundedJson(request.as === "value" ? value : describe(value), request.maxChars);
  return `${whole ? "v" : "c"}${json}`;
}

function threw(thrown: unknown): ScriptOutcome {
  const text = thrown instanceof Error || typeof thrown === "string" ? describe(thrown) : undefined;
  return `t${(text ?? toBoundedJson(thrown, MAX_THROWN).json).slice(0, MAX_THROWN)}`;
}

function running(promise: unknown): RunningScript {
  const ending = Promise.resolve(promise).then(returned).catch(threw);
  return {
    ending: () => ending,
    halt(): boolean {
      halted = true;
      return waiting > 0;
    },
  };
}

function isThenable(value: unknown): boolean {
  return typeof value === "object" && value !== null && "then" in value && typeof value.then === "function";
}

try {
  const { run } = request;
  const value = run({ withPolyfills, haltable });
  request.outcome = request.awaits && isThenable(value) ? running(value) : returned(value);
} catch (thrown) {
  request.outcome = threw(thrown);
}
