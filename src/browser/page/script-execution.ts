import hostSource from "built:script-host";
import type { Protocol } from "devtools-protocol";
import { Deadline } from "../../primitives/deadline.ts";
import { ignore } from "../../primitives/trace.ts";
import { advice, field } from "../../protocol/advice.ts";
import { PillionError } from "../../protocol/errors.ts";
import type { RunningScript, ScriptOptions } from "../../protocol/script.ts";
import { CdpError } from "../cdp.ts";
import { documentChanged, type PageDocument } from "./document.ts";
import { Interrupter } from "./interrupter.ts";

/** A script in the form in which the page's host runs it. */
export interface PreparedScript {
  /** A function that takes the helpers and returns the script's result. */
  source: string;
  readOnly: boolean;
  /** It loops or waits, so it may have to be ended from outside. */
  mayRunLong: boolean;
  /** It has functions that the page may call at any time. */
  hasCallbacks: boolean;
}

export interface ScriptResult {
  /** Left out for `undefined`. */
  result?: unknown;
  /** Set when `result` is only the start of the value's JSON, as text. */
  truncated?: string;
}

type Evaluated = Protocol.Runtime.EvaluateResponse;

/** A page that takes longer than this to answer is taken to be stuck in the script. */
const BUSY_MS = 200;
const TERMINATE_MS = 700;

export const TRUNCATED = "This is the start of the result's JSON: return less, or raise max_chars.";

let serial = 0;

function resultOf(ending: string): ScriptResult {
  const text = ending.slice(1);
  if (ending.startsWith("t")) throw threw(text);
  if (ending.startsWith("u")) return {};
  if (ending.startsWith("v")) return { result: JSON.parse(text) };
  return { result: text, truncated: TRUNCATED };
}

export function refusedAsWrite(cause: string): PillionError {
  return new PillionError("INVALID_ARGUMENT", `${cause}, so it is not run as read-only.`, {
    reason: "side_effect",
    recovery: advice`Use plain reads (location or a link's properties for new URL, getBoundingClientRect for visibility, match for matchAll), or run it without ${field("read_only")}, with a sync's ${field("context_id")} and ${field("observation_id")}.`,
  });
}

function threw(thrown: string): PillionError {
  return new PillionError("ACTION_FAILED", "The script threw.", {
    reason: "script_threw",
    thrown,
    recovery: "Correct the script and call again.",
  });
}

/** One script, sent to the page's own world in one document and no other. */
export class ScriptExecution {
  /** Settles when the script ends, which may be never. */
  readonly result: Promise<ScriptResult>;
  readonly #document: PageDocument;
  readonly #script: PreparedScript;
  readonly #name = `pillion-script-${++serial}`;
  /** The script's synchronous part. It gives a handle if the script goes on after that. */
  readonly #started: Promise<Evaluated>;
  #over = false;

  /** The engine itself ends a synchronous part that lasts for `limitMs`. */
  constructor(document: PageDocument, script: PreparedScript, options: ScriptOptions, limitMs: number) {
    const { session, frame } = document;
    const { readOnly, source, mayRunLong } = script;
    this.#document = document;
    this.#script = script;
    if (document.gone || !frame.pageWorld) throw documentChanged();
    if (mayRunLong && !readOnly) Interrupter.of(session).watch(this.#name);
    const fields = `awaits:${options.awaits && !readOnly},as:"${options.as}",maxChars:${options.maxChars}`;
    const endsAt = performance.now() + limitMs;
    this.#started = session.send("Runtime.evaluate", {
      expression: `(request=>{${hostSource};return request.outcome})({${fields},run:${source}})\n//# sourceURL=${this.#name}`,
      uniqueContextId: frame.pageWorld,
      objectGroup: this.#name,
      throwOnSideEffect: readOnly,
      timeout: limitMs,
    });
    this.result = this.#follow().catch((error: unknown) => {
      if (!(error instanceof CdpError)) throw error;
      if (performance.now() < endsAt) throw documentChanged();
      throw new PillionError("TIMEOUT", "The script ran out of time, and was ended.", {
        reason: "timeout_ms",
        script: "stopped",
        recovery: advice`Make the script do less, or raise ${field("timeout_ms")}.`,
      });
    });
    this.result.catch(ignore).then(() => {
      this.#over = true;
    });
  }

  async #follow(): Promise<ScriptResult> {
    const started = await this.#started;
    const { result, exceptionDetails } = (await this.#askHandle(started, "ending")) ?? started;
    if (!exceptionDetails) return resultOf(String(result.value));
    // The host catches all that can be caught, which leaves the engine's own refusals.
    const said = exceptionDetails.exception?.description ?? exceptionDetails.text;
    if (this.#script.readOnly && exceptionDetails.exception?.className === "EvalError")
      throw refusedAsWrite("The engine cannot rule out that the script changes something");
    throw threw(said.split("\n", 1).join());
  }

  #askHandle({ result, exceptionDetails }: Evaluated, method: keyof RunningScript): Promise<Evaluated> | undefined {
    const { objectId } = result;
    if (!objectId || exceptionDetails || this.#script.readOnly) return undefined;
    const functionDeclaration = `function(){return this.${method}()}`;
    return this.#document.session.send("Runtime.callFunctionOn", { objectId, functionDeclaration, awaitPromise: true });
  }

  /** Ends the script as far as that can be done, and says whether none of its code can run any more. */
  async halt(): Promise<"stopped" | "may_be_running"> {
    const { hasCallbacks, readOnly } = this.#script;
    if (this.#document.frame.document !== this.#document || readOnly) return "stopped";
    const gated = this.#started.then(
      async (started) => (await this.#askHandle(started, "halt"))?.result.value ?? true,
      () => true,
    );
    const answer = (): Promise<unknown> => Deadline.within(BUSY_MS, () => gated).catch(ignore);
    let ended = await answer();
    if (ended === undefined) {
      const interrupter = Interrupter.of(this.#document.session);
      const terminated = await Deadline.within(TERMINATE_MS, (brief) => interrupter.terminate(this.#name, brief)).catch(
        ignore,
      );
      ended = terminated || (await answer());
    }
    return (ended || this.#over) && !hasCallbacks ? "stopped" : "may_be_running";
  }

  release(): void {
    const { session } = this.#document;
    Interrupter.of(session).forget(this.#name);
    this.#started
      .then(({ result }) =>
        result.objectId ? session.send("Runtime.releaseObjectGroup", { objectGroup: this.#name }) : undefined,
      )
      .catch(ignore);
  }
}
