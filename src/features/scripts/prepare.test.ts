import fc from "fast-check";
import { expect, test } from "vitest";
import { prepare } from "./prepare.ts";

const THROWS = Symbol("throws");
const HELPERS = { withPolyfills: (receiver: unknown) => receiver, haltable: (awaited: unknown) => awaited };

function resultOf(script: string, readOnly: boolean): unknown {
  return new Function(`return ${prepare(script, readOnly).source}`)()(HELPERS);
}

const expression = fc.letrec<{ expression: string }>((tie) => {
  const inner = tie("expression");
  return {
    expression: fc.oneof(
      { maxDepth: 4 },
      fc.constantFrom("1", "null", "'a'", "({ closest: () => ({ matches: () => 2 }) })"),
      ...[".closest()", "?.closest()", "?.a.matches()", "?.a /* c */ .matches()", "?.matches?.()"].map((call) =>
        inner.map((it) => `(${it})${call}`),
      ),
      fc.tuple(inner, inner).map(([a, b]) => `${a},${b}`),
      inner.map((it) => `typeof(${it})`),
    ),
  };
}).expression;

function outcome(run: () => unknown): unknown {
  try {
    return JSON.stringify(run());
  } catch (error) {
    return error instanceof TypeError ? THROWS : error;
  }
}

test("a prepared script has the value that the engine gives the original", () => {
  const frames = fc.constantFrom("$", "let x = 1;$;", "if (1)$;else 0", "try{$}finally{}", "0;\n$ // c");
  fc.assert(
    fc.property(expression, frames, fc.boolean(), (value, frame, readOnly) => {
      const script = frame.replace("$", () => value);
      const expected = outcome(() => new Function("script", "return eval(script)")(script));
      // A stand-in within an optional chain gives undefined where the original throws.
      fc.pre(expected !== THROWS || !readOnly);
      expect(outcome(() => resultOf(script, readOnly))).toBe(expected);
    }),
    { seed: 6, numRuns: 500 },
  );
});

test("awaits nest, and only a function that is handed on is a callback", async () => {
  expect(await resultOf("await await(async()=>await[1])()", false)).toEqual([1]);
  expect(prepare("await new Promise((go) => setTimeout(go))", false).hasCallbacks).toBe(false);
  expect(prepare("await new Promise((go) => setTimeout(() => go()))", false).hasCallbacks).toBe(true);
});

test("a script cannot close the function that it is put in", () => {
  expect(() => prepare("}); write(); ({", true)).toThrow("not valid JavaScript");
});
