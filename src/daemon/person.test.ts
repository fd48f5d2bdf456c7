import { expect, onTestFinished, test, vi } from "vitest";
import { fakeSession } from "../../test/support/in-process-daemon.ts";
import type { Session } from "../core/sessions/session.ts";
import { Deadline } from "../primitives/deadline.ts";
import type { PersonCommand } from "../protocol/person.ts";

const start = { action: "start", mode: "extension" };

function press(session: Session | undefined, command: PersonCommand): void {
  session?.onPersonRequest(undefined, { type: "command", command });
}

test("a session without a tab is held too, and hears the note in its first tab", async () => {
  const { callAs, sessions } = await fakeSession();
  const call = (action: string, fields = {}) => callAs("other", "browser_session", { action, ...fields });
  await call("start", start);
  const session = sessions.all[1]!;
  press(session, "hold");

  expect((await call("sync")).error.details.reason).toBe("held");
  expect((await call("wait_user", { timeout_ms: 20 })).data).toMatchObject({ ready: false, reason: "held" });
  expect(session.tabs.size).toBe(0);
  const waiting = call("wait_user");
  session.onPersonRequest(undefined, { type: "note", text: "Use the blue one" });
  press(session, "hand_back");
  expect((await waiting).data.ready).toBe(true);
  expect((await call("sync")).data.activity).toMatchObject([{ kind: "hand_back", note: "Use the blue one" }]);
});

test("the client of a held session gets no other, even by ending it, and another client does", async () => {
  const { call, callAs, session } = await fakeSession({ task_id: "pay" });
  const refusal = async () => (await call("browser_session", { ...start, task_id: "read" })).error?.details.reason;
  const link = session.liveLink!;
  session.runtime.browsers.emit("link", link);
  press(session, "hold");

  expect(await refusal()).toBe("held");
  expect(JSON.stringify((await call("browser_session", start)).error)).toContain("pressed Hand back");
  expect((await call("browser_session", { action: "stop" })).ok).toBe(true);
  expect(await refusal()).toBe("held");
  expect((await callAs("other", "browser_session", start)).ok).toBe(true);
  link.emit("person", session.id, undefined, { type: "command", command: "hand_back" });
  expect(await refusal()).toBeUndefined();
});

test("the popup hears at once that a tab was detached", async () => {
  const { session, page } = await fakeSession();
  const show = vi.spyOn(session.liveLink!, "showSessions");

  page.emit("detached", "detached");

  expect(show).toHaveBeenLastCalledWith([
    expect.objectContaining({ status: expect.objectContaining({ state: "suspended" }) }),
  ]);
});

test("the sessions of a parallel flow are held and stopped together", async () => {
  const { sessions, session, click } = await fakeSession();
  const request = { browser: session.browser, starter: "flow", helps: session };
  const helper = await Deadline.within(1_000, (deadline) => sessions.start(request, deadline));

  press(helper, "hold");
  expect((await click()).error.details.reason).toBe("held");
  press(session, "stop");
  expect(helper.stopped).toBe(true);
});

test.each([
  ["extension", "no new task starts in this browser", false],
  ["launch", "two minutes", true],
])("after Stop in mode %s the badge says “%s”, and an hour later a start is ok: %s", async (mode, words, starts) => {
  const { call, session, tab } = await fakeSession({ mode });
  press(session, "stop");
  expect(tab.display.status.doing).toContain(words);
  expect((await call("browser_session", { action: "start", mode })).error.code).toBe("USER_ABORTED");

  const clock = vi.spyOn(Date, "now").mockReturnValue(Date.now() + 3_600_000);
  onTestFinished(() => clock.mockRestore());

  expect(tab.display.status.doing.includes(words)).toBe(!starts);
  expect((await call("browser_session", { action: "start", mode })).ok).toBe(starts);
});

test("resuming one of two stopped sessions lets no new one start", async () => {
  const { call, sessions } = await fakeSession();
  await call("browser_session", start);
  for (const session of sessions.all) press(session, "stop");

  press(sessions.all[0], "resume");
  expect((await call("browser_session", start)).error.code).toBe("USER_ABORTED");
  press(sessions.all[1], "resume");
  expect((await call("browser_session", start)).ok).toBe(true);
});

test("a stopped agent does not learn where the person goes in its tab", async () => {
  const { call, page, session } = await fakeSession();
  press(session, "stop");
  page.fire("Page.navigatedWithinDocument", { frameId: "main", url: "https://shop.test/private" });

  expect((await call("browser_session", { action: "status" })).page.url).toBe("https://shop.test/");
});
