import { expect, test } from "vitest";
import { success } from "../protocol/envelope.ts";
import { hasSizeLimit, withinSizeLimit } from "./result-size.ts";

test("Claude Code is never sent more of a page than it would show its model", async () => {
  let sent: unknown;
  const args = { max_chars: 900_000, steps: [{ action: "read", max_chars: 900_000 }, { max_chars: 500 }] };

  const { warnings } = await withinSizeLimit(args, async (given) => {
    sent = given;
    return success({ view: "x".repeat(40_000) });
  });

  expect(sent).toEqual({ max_chars: 40_000, steps: [{ action: "read", max_chars: 40_000 }, { max_chars: 500 }] });
  expect(warnings).toEqual([expect.stringContaining("lowered")]);
  expect(["claude-code", "claude-code/2.1 (cli)", "cursor"].map(hasSizeLimit)).toEqual([true, true, false]);
});
