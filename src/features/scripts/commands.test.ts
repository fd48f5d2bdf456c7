import fc from "fast-check";
import { expect, test } from "vitest";
import { PillionError } from "../../protocol/errors.ts";
import { parseCommand } from "./commands.ts";

test("any text is a command or a clear refusal, and what is not JSON is never a command", () => {
  const valid = JSON.stringify({
    cmd: "batch",
    commands: [{ cmd: "tabs" }, { cmd: "cdp", method: "Page.getFrameTree", params: {} }],
  });
  const damaged = fc
    .tuple(fc.nat(valid.length), fc.nat(5), fc.string())
    .map(([at, cut, text]) => valid.slice(0, at) + text + valid.slice(at + cut));
  const property = fc.property(fc.oneof(damaged, fc.json(), fc.string({ unit: "binary" })), (text) => {
    try {
      parseCommand(text);
    } catch (error) {
      return error instanceof PillionError && ["INVALID_ARGUMENT", "FORBIDDEN"].includes(error.code);
    }
    return typeof JSON.parse(text).cmd === "string";
  });

  expect(parseCommand(valid).commands).toHaveLength(2);
  fc.assert(property, { seed: 1, numRuns: 2_000 });
});
