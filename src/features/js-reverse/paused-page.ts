import type { Protocol } from "devtools-protocol";
import { CdpError } from "../../browser/cdp.ts";
import { advice, field } from "../../protocol/advice.ts";
import { invalid, PillionError } from "../../protocol/errors.ts";
import { REVERSE } from "../../protocol/limits.ts";
import type { Inspection } from "./inspection.ts";
import type { Pause, PausedFrame } from "./pauses.ts";
import { type Located, locateStack, mapOf } from "./sources.ts";
import { evaluateInFrame, expand, propertiesOf } from "./values.ts";

/** Reading the stack, the scopes and expressions of a paused page. */

export interface PauseState {
  paused: boolean;
  breakpoints?: string[];
  exception?: string | undefined;
  stack?: Located[];
  async_stack?: Located[];
}

/** How much of a scope's code is searched for the original names of its variables. */
const SCOPE_CHARS = 50_000;

export function requirePause({ inspector }: Inspection): Pause {
  const { current } = inspector.pauses;
  if (current) return current;
  throw invalid("action", "The page is not paused.").with({ recovery: "Set a breakpoint and make the page reach it." });
}

export function frameOf({ frames }: Pause, index = 0): PausedFrame {
  const frame = frames[index];
  if (!frame) throw invalid("frame", `The stack has frames 0 to ${frames.length - 1}.`);
  return frame;
}

export async function pauseState(inspection: Inspection, depth: number = REVERSE.stackFrames): Promise<PauseState> {
  const pause = inspection.inspector.pauses.current;
  if (!pause) return { paused: false };
  const { breakpoints, exception, frames, earlier } = pause;
  const later = await locateStack(inspection, earlier.slice(0, Math.max(0, depth - frames.length)));
  return {
    paused: true,
    ...(breakpoints.length > 0 && { breakpoints }),
    exception: exception && inspection.redactor.body(exception),
    stack: await locateStack(inspection, frames.slice(0, depth)),
    ...(later.length > 0 && { async_stack: later }),
  };
}

/** By minified name, what the source map calls the identifiers in a scope. */
async function originalNames(
  inspection: Inspection,
  { script }: PausedFrame,
  { startLocation, endLocation }: Protocol.Debugger.Scope,
): Promise<Map<string, string>> {
  const names = new Map<string, string>();
  const [map, text] = await Promise.all([mapOf(inspection, script), script.text()]);
  if (!map || !text || !startLocation || !endLocation) return names;
  const start = text.offsetOf(script.fromEngine(startLocation));
  const end = Math.min(text.offsetOf(script.fromEngine(endLocation)), start + SCOPE_CHARS);
  for (const { 0: word, index } of text.content.slice(start, end).matchAll(/(?<![.\w$])[A-Za-z_$][\w$]*/g)) {
    const name = names.has(word) ? undefined : map.original(text.positionOf(start + index))?.name;
    if (name) names.set(word, name);
  }
  return names;
}

export async function scopesOf(inspection: Inspection, { session }: Pause, frame: PausedFrame): Promise<object[]> {
  const { redactor, inspector } = inspection;
  const read = async (scope: Protocol.Debugger.Scope) => {
    const [properties, names] = await Promise.all([
      propertiesOf(session, scope.object),
      originalNames(inspection, frame, scope),
    ]);
    const isOwn = scope.type === "local" || scope.type === "block" || scope.type === "catch";
    const variables = await Promise.all(
      properties.slice(0, REVERSE.variables).map(async ({ name, value }) => {
        const original = names.get(name) ?? name;
        if (typeof value?.value === "string") inspector.credentials.learnField(original, value.value);
        return { name, original, value: await expand(session, value, isOwn ? 1 : 0) };
      }),
    );
    return { type: scope.type, variables, more: properties.length - variables.length };
  };
  // All are read before any is scrubbed, since one scope may name a credential that another only holds.
  const scopes = await Promise.all(frame.engine.scopeChain.filter(({ type }) => type !== "global").map(read));
  return scopes.map(({ type, variables, more }) => ({
    type,
    variables: variables.map(({ name, original, value }) => ({
      name,
      ...(original !== name && { original }),
      value: redactor.named(original, value),
    })),
    ...(more > 0 && { more: `${more} more: evaluate them by name.` }),
  }));
}

export async function evaluate(
  inspection: Inspection,
  pause: Pause,
  frame: PausedFrame,
  expression: string,
  readOnly: boolean,
): Promise<{ result: unknown }> {
  const { session } = pause;
  // Reading the scopes teaches the scrubber the credentials in them.
  await scopesOf(inspection, pause, frame);
  const { result, exceptionDetails } = await evaluateInFrame(session, frame, expression, readOnly).catch(
    (error: unknown) => {
      if (!(error instanceof CdpError)) throw error;
      throw new PillionError("TIMEOUT", "The expression ran too long, or the page went on.", { reason: "expression" });
    },
  );
  if (!exceptionDetails)
    return {
      result: inspection.redactor.named(
        /[\w$]*(?=\W*$)/.exec(expression.slice(-200))?.[0] ?? "",
        await expand(session, result),
      ),
    };
  if (readOnly && result.className === "EvalError")
    throw invalid("expression", "The engine cannot rule out that the expression changes something.").with({
      reason: "side_effect",
      recovery: advice`Read variables and properties, or pass ${field("read_only", false)} with ${field("context_id")}.`,
    });
  throw new PillionError("ACTION_FAILED", "The expression threw.", {
    reason: "script_threw",
    thrown: inspection.redactor.body(
      String(result.description ?? result.value)
        .split("\n", 1)
        .join(),
    ),
    recovery: "Correct the expression and call again; variables go by their minified names.",
  });
}
