import { writeFileSync } from "node:fs";
import { expect, test, vi } from "vitest";
import { fakeSession } from "../../test/support/in-process-daemon.ts";
import { PillionError } from "../protocol/errors.ts";
import { writeSecrets } from "../store/secrets.ts";

const start = { action: "start", mode: "extension" };

test("a conversation whose session has ended never gets that of another on the same connection", async () => {
  const { callAs } = await fakeSession();
  const call = (args: object) => callAs("mcp:shared", "browser_session", { ...args });
  const first = (await call(start)).data.session;
  expect((await call({ action: "status" })).data.session).toBe(first);
  const second = (await call(start)).data.session;
  await call({ action: "stop", session: first });

  const { error } = await call({ action: "stop" });

  expect(error).toMatchObject({ code: "INVALID_ARGUMENT", details: { reason: "session" } });
  expect(JSON.stringify(error)).not.toContain(second);
  expect((await call({ action: "stop", session: second })).ok).toBe(true);
  await call(start);
  expect((await call({ action: "stop" })).ok).toBe(true);
});

test("nor does one whose session went idle", async () => {
  const { callAs, sessions } = await fakeSession();
  const call = (args: object) => callAs("mcp:shared", "browser_session", { ...args });
  await sessions.stop(sessions.get((await call(start)).data.session, "mcp:shared"), { idle: true });
  await call(start);

  expect((await call({ action: "stop" })).error.details.reason).toBe("session");
});

test("a remote client reaches no session, context or run but its own", async () => {
  const { callAs, session, context_id, page } = await fakeSession({ workspace_key: "shop" });
  const [ada, bob] = ["token:aa:ada", "token:bb:bob"];
  const own = (await callAs(ada, "browser_session", { ...start, workspace_key: "shop" })).data.session;
  const { run_id } = (await callAs(ada, "browser_run_ops", { action: "status" })).data;

  expect((await callAs(bob, "browser_session", { action: "stop", session: own })).error.code).toBe("NOT_FOUND");
  expect((await callAs(bob, "browser_interact", { action: "click", target: "@e1", context_id })).ok).toBe(false);
  expect(page.input).toEqual([]);
  const finalize = { action: "finalize_task", workspace_key: "shop" };
  expect((await callAs(bob, "browser_tab_lifecycle", finalize)).data.sessions).toEqual([]);
  expect((await callAs(ada, "browser_tab_lifecycle", finalize)).data.sessions).toEqual([own]);
  for (const id of [run_id, session.run.id])
    expect((await callAs(bob, "browser_run_ops", { action: "status", run_id: id })).error.code).toBe("NOT_FOUND");
  expect((await callAs(bob, "browser_run_ops", { action: "list" })).data.runs).toEqual([]);
  expect((await callAs(ada, "browser_run_ops", { action: "list" })).data.runs).toMatchObject([{ run_id }]);
  expect((await callAs(bob, "browser_session", { action: "list" })).data.sessions).toEqual([]);
});

test("the badge names a remote client", async () => {
  const { tab } = await fakeSession({}, "token:aa:build server");

  expect(tab.display.status.who).toBe("build server");
});

test.each([
  [true, 1],
  [false, 0],
])("with a tab that no session opened, a launched browser ends if headless is %s", async (headless, closings) => {
  const { runtime, call, session } = await fakeSession({ mode: "launch" });
  const link = session.liveLink!;
  Object.assign(link, { headless, release: async () => {}, listTabs: async () => [{ id: "stray" }] });
  const close = vi.spyOn(runtime.browsers, "close");

  await call("browser_session", { action: "stop" });

  expect(close).toHaveBeenCalledTimes(closings);
});

test("a launched browser at Google's sign-in says why that will fail", async () => {
  const { call, page } = await fakeSession({ mode: "launch" });
  page.fire("Page.navigatedWithinDocument", {
    frameId: "main",
    url: "https://accounts.google.com/v3/signin/identifier",
  });

  expect((await call("browser_session", { action: "status" })).warnings).toEqual([
    expect.stringContaining("Google refuses"),
  ]);
});

test("on an endpoint that opens no tabs, a start without an address lists those that there are", async () => {
  const { call, session } = await fakeSession();
  const refusal = new PillionError("BROWSER_UNAVAILABLE", "This browser opens no new tabs.", { reason: "no_new_tabs" });
  vi.spyOn(session.liveLink!, "openTab").mockRejectedValue(refusal);

  const { data } = await call("browser_session", { action: "start", mode: "cdp", cdp_url: "http://127.0.0.1:9222" });

  expect(data.tabs).toContainEqual(expect.objectContaining({ tab_id: "own" }));
});

test("a remote client cannot name an endpoint", async () => {
  const { callAs, sessions } = await fakeSession();
  const fields = { action: "start", mode: "cdp", cdp_url: "http://127.0.0.1:9222" };

  expect((await callAs("token:aa:ada", "browser_session", fields)).error.code).toBe("FORBIDDEN");
  expect(sessions.all).toHaveLength(1);
});

test("a stored secret is not sent to an endpoint elsewhere that the operator has not listed", async () => {
  const { call, runtime, page, context_id } = await fakeSession({ mode: "cdp", cdp_url: "wss://browsers.test/" });
  await writeSecrets(runtime.home, [{ name: "shop", origin: "https://shop.test", value: "open sesame 7" }]);
  const arm = vi.spyOn(page.kernel, "arm");
  const fill = () => call("browser_interact", { action: "fill", target: "@e1", secret: "shop", context_id });

  expect((await fill()).error.details.reason).toBe("secret_endpoint");
  expect(arm).not.toHaveBeenCalled();
  writeFileSync(runtime.home.path("config.json"), '{ "secret_endpoints": ["browsers.test"] }');
  await fill();
  expect(arm).toHaveBeenCalled();
});
