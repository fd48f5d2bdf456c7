import fc from "fast-check";
import { expect, test } from "vitest";
import { ANSWERS } from "../../protocol/approvals.ts";
import { DURATIONS } from "../../protocol/limits.ts";
import { type ApprovalRequest, Approvals } from "./approvals.ts";

function setUp() {
  const clock = { now: 0, ids: 0 };
  const approvals = new Approvals(
    () => clock.now,
    () => String(++clock.ids),
  );
  return { clock, approvals };
}

function request(digest: string, more: Partial<ApprovalRequest> = {}): ApprovalRequest {
  const control = { key: "buy", label: "Buy" };
  const question = { action: "Click Buy" };
  return { session: "s", tabId: "1", kind: "action", url: "", sites: ["shop"], control, question, digest, ...more };
}

test("a yes is for its own facts, and is lost when they change or time passes", () => {
  const { clock, approvals } = setUp();
  approvals.answer(approvals.ask(request("$20")).id, "once");
  expect(approvals.ask(request("$20")).answer).toBe("once");

  expect(approvals.ask(request("$90"))).toMatchObject({ hasChanged: true });
  expect(approvals.ask(request("$20")).answer).toBeUndefined();

  approvals.answer(approvals.ask(request("$20")).id, "once");
  clock.now += DURATIONS.approvedMs;
  expect(approvals.ask(request("$20")).answer).toBeUndefined();
});

test("a grant covers its session, sites and control, and no others", () => {
  const { approvals } = setUp();
  approvals.answer(approvals.ask(request("a")).id, "control");

  expect(approvals.isGranted(request("b"))).toBe(true);
  const others = [
    { session: "t" },
    { sites: ["bank", "shop"] },
    { control: undefined },
    { control: { key: "x", label: "" } },
  ];
  for (const other of others) expect(approvals.isGranted(request("b", other))).toBe(false);

  approvals.revoke(() => true);
  expect(approvals.isGranted(request("a"))).toBe(false);
  expect(approvals.ask(request("a")).answer).toBeUndefined();
});

test("a yes for a flow counts only once the action on its card has been sent", () => {
  const { approvals } = setUp();
  const flow = { sites: new Set<string>(), summary: { name: "f", rows: 3, steps: [], firstRows: [] } };
  const first = approvals.ask(request("row 1", { flow }));
  approvals.answer(first.id, "flow");
  expect(approvals.isGranted(request("row 1, changed", { flow }))).toBe(false);

  approvals.use(first);
  expect(approvals.isGranted(request("row 2", { flow }))).toBe(true);
  expect(approvals.isGranted(request("row 2"))).toBe(false);
});

test("in any order of events, a tab has at most one card, and no yes is used twice or for other facts", () => {
  const ask = fc.record({ digest: fc.constantFrom("a", "b", "c"), tabId: fc.constantFrom("1", "2") });
  const answer = fc.record({ card: fc.integer({ min: 1, max: 8 }), answer: fc.constantFrom(...ANSWERS) });
  const events = fc.array(fc.oneof(ask, answer), { maxLength: 40 });
  const property = fc.property(events, (sequence) => {
    const { approvals } = setUp();
    const unused = new Map<string, string>();
    approvals.on("answered", ({ id, digest }, given) => given !== "decline" && unused.set(id, digest));
    for (const event of sequence) {
      if ("card" in event) approvals.answer(String(event.card), event.answer);
      else {
        const approval = approvals.ask(request(event.digest, { tabId: event.tabId }));
        if (approval.answer && approval.answer !== "decline") {
          expect(unused.get(approval.id)).toBe(event.digest);
          unused.delete(approval.id);
          approvals.use(approval);
        }
      }
      const tabs = approvals.pending.map(({ tabId }) => tabId);
      expect(new Set(tabs).size).toBe(tabs.length);
    }
  });
  fc.assert(property, { seed: 17 });
});
