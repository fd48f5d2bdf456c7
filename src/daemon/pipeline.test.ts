import { writeFileSync } from "node:fs";
import { expect, test, vi } from "vitest";
import { BUTTON, fakeSession } from "../../test/support/in-process-daemon.ts";
import { expectRefusal } from "../../test/support/refusals.ts";
import { PillionError } from "../protocol/errors.ts";
import { fingerprintOf } from "./fingerprint.ts";

/** The logic between a call and the kernel, against a scripted page. */

const ONE_CLICK = ["mouseMoved", "mousePressed", "mouseReleased"];
const changed = new PillionError("TARGET_CHANGED", "Changed.", { reason: "label" }).serialize();
const covered = new PillionError("TARGET_NOT_READY", "Covered.", { reason: "covered" }).serialize();

test("a click is sent once, and its reply names the node", async () => {
  const { click, page } = await fakeSession();

  expect(await click()).toMatchObject({ ok: true, data: { action: "click", ref: "@e1", name: "Pay" } });
  expect(page.input).toEqual(ONE_CLICK);
});

test("a mode on another site adds no call to a click, and none is asked to read the page for a card", async () => {
  const { click, page, runtime } = await fakeSession();
  const send = vi.spyOn(page, "send");
  const arm = vi.spyOn(page.kernel, "arm");
  const methodsOfClick = async () => {
    await click();
    send.mockClear();
    expect((await click()).ok).toBe(true);
    return send.mock.calls.map(([method]) => method);
  };

  const unrestricted = await methodsOfClick();
  expect(unrestricted.filter((method) => !/^(?:Runtime.callFunctionOn|Input)/.test(method))).toEqual([]);
  writeFileSync(runtime.home.path("config.json"), '{"ask_sites":["bank.test"]}');
  expect(await methodsOfClick()).toEqual(unrestricted);
  expect(arm.mock.calls.map(([{ review }]) => review)).toEqual([undefined, undefined, undefined, undefined]);
});

test.each([
  ["blocked before the page saw it", { blocked: changed, reachedPage: false }, "TARGET_CHANGED", "none"],
  ["blocked after the page saw the press", { blocked: changed, reachedPage: true }, "TARGET_CHANGED", "unknown"],
  ["never seen by the guard", { reachedPage: false }, "ACTION_FAILED", "unknown"],
])("a click that is %s", async (_case, report, code, effect) => {
  const { click, page } = await fakeSession();
  const { confirm } = page.kernel;
  page.kernel.confirm = ({ id }) => ({ report: { id, delivered: false, ...report } });

  expectRefusal(await click(), code, undefined, effect);
  page.kernel.confirm = confirm!;
  const again = await click();

  if (effect === "unknown") expectRefusal(again, "CONTEXT_REVOKED", "unknown_outcome");
  else expect(again.ok).toBe(true);
});

test("a target that never becomes ready gets no input, and the refusal says what was checked and waited for", async () => {
  const { click, page } = await fakeSession();
  page.kernel.arm = () => ({ state: "waiting", error: covered, node: BUTTON });

  const reply = await click({ timeout_ms: 400, expect: [{ target: "#a", field: "exists", equals: true }] });

  expectRefusal(reply, "TARGET_NOT_READY", "covered");
  expect(reply.error.details.checked).toEqual(["control", "target", "as_seen", "expect"]);
  expect(reply.error.details.waited).toEqual([expect.stringMatching(/^\d+ ms for the target to be ready$/)]);
  expect(page.input).toEqual([]);
});

test("a target that was not ready is refused as that, also if time runs out during the next look", async () => {
  const { click, page } = await fakeSession();
  page.kernel.arm = () => {
    page.kernel.arm = () => new Promise(() => {});
    return { state: "waiting", error: covered, node: BUTTON };
  };

  expectRefusal(await click({ timeout_ms: 400 }), "TARGET_NOT_READY", "covered");
  expect(page.input).toEqual([]);
});

test("the person stepping in between the checks and the input stops the input", async () => {
  const { click, page } = await fakeSession();
  const { arm } = page.kernel;
  page.kernel.arm = (request) => {
    page.personClicks();
    return arm!(request);
  };

  expectRefusal(await click(), "USER_ACTIVE", "recent_input");
  expect(page.input).toEqual([]);
});

test("steps stop at the first failure, and say what ran", async () => {
  const { call, page, context_id } = await fakeSession();
  const { arm } = page.kernel;
  page.kernel.arm = (request) =>
    page.input.length > 0 ? Promise.reject(PillionError.deserialize(changed)) : arm!(request);

  const step = { action: "click", target: "@e1" };
  const reply = await call("browser_interact", { steps: [step, step, step], context_id });

  expectRefusal(reply, "TARGET_CHANGED", "label", "committed");
  expect(reply.data.steps.map(({ status }: { status?: string }) => status)).toEqual([undefined, "failed", "skipped"]);
  expect(page.input).toEqual(ONE_CLICK);
});

test("a mistake in a later step is found before the first is run", async () => {
  const { call, page, context_id } = await fakeSession();
  const steps = [
    { action: "click", target: "@e1" },
    { action: "fill", target: "@e1" },
  ];

  expect((await call("browser_interact", { steps, context_id })).error.message).toBe("steps[1]: fill needs value.");
  expect(page.input).toEqual([]);
});

test("under strict, a context is good for one action", async () => {
  const { click } = await fakeSession({ policy: "strict" });

  expect((await click()).ok).toBe(true);
  expectRefusal(await click(), "CONTEXT_REVOKED", "spent");
});

test("a dialog is answered only once a delivered reply has shown it", async () => {
  const { call, page } = await fakeSession();
  const answer = () => call("browser_interact", { action: "dialog", accept: true });
  page.openDialog("Delete everything?");

  expectRefusal(await answer(), "TARGET_CHANGED", "dialog");
  await call("browser_session", { action: "sync" }, (deadline) => deadline.abort(new PillionError("CANCELLED", "")));
  expectRefusal(await answer(), "TARGET_CHANGED", "dialog");
  expect(page.input).toEqual([]);

  await call("browser_session", { action: "sync" });
  expect((await answer()).ok).toBe(true);
  expect(page.input).toEqual(["dialog true"]);
});

test("a key's fingerprint is the one that release 0.1.0 stored, in whatever order the fields come", () => {
  const expected = [{ equals: "1", field: "text", target: "#n" }];
  const args = { idempotency_key: "k", expect: expected, context_id: "c1", target: "#b", action: "click" };

  expect(fingerprintOf("browser_interact", args)).toBe(
    '["browser_interact",[["action","click"],["target","#b"],["expect",[{"target":"#n","field":"text","equals":"1"}]],["idempotency_key","k"]]]',
  );
});
