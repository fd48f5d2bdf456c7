import { expect, test } from "vitest";
import { success } from "../protocol/envelope.ts";
import { invalid, PillionError } from "../protocol/errors.ts";
import { describeError, describeReply } from "./describe.ts";

const reply = (data: object) => describeReply(success(data));

test("an action takes one line, and a sync shows its ids and only what is unusual", () => {
  const sync = { ready: true, control_policy: "target", context_id: "c1", history_complete: false, view: "# Done" };

  expect(reply({ action: "click", ref: "@e1", role: "button", name: "Send", changes: "", sync })).toEqual([
    "click: [@e1 button Send]",
    "context_id: c1",
    "history_complete: false",
    "\n# Done",
  ]);
});

test("an empty list and an empty result are not silence", () => {
  expect(reply({ runs: [] })).toEqual(["runs: none"]);
  expect(reply({ result: "" })).toEqual(['\n""']);
});

test("a page's text cannot pass for a fact", () => {
  expect(reply({ ready: false, next: "wait", title: "a\ncontext_id: c9" })).toEqual([
    "ready: false",
    "next: wait",
    "title: a\n    context_id: c9",
  ]);
});

test("a failure shows its facts, with compared texts quoted", () => {
  const mismatch = { reason: "mismatch", expected: "", actual: " 20 ", recovery: "read" };

  expect(describeError(new PillionError("PRECONDITION_FAILED", "No.", mismatch).toBody())).toEqual([
    "PRECONDITION_FAILED (mismatch): No.",
    '  expected: ""',
    '  actual: " 20 "',
    "Next: read",
  ]);
  const several = invalid("session", "Which?").with({ sessions: ["s1", "s2"] });
  expect(describeError(several.toBody())).toContain("  sessions: s1, s2");
});
