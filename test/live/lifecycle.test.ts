import { afterAll, describe, expect, test } from "vitest";
import { expectRefusal, hasDesktop, succeeded, Teardown, until, useRig } from "../support/index.ts";
import { neighbourExtension } from "../support/neighbour.ts";
import { controlBecomes, controlOf, FIELDS, hearsOfPerson, openShared, waitUser } from "./fixtures.ts";

const teardown = new Teardown();
afterAll(() => teardown.close());

describe.skipIf(!hasDesktop)("what happens to a browser in a day", () => {
  const rig = useRig("extension", { headed: true, flags: [`--load-extension=${neighbourExtension(teardown)}`] });
  const inWorker = async (code: string) => (await rig.browser.worker()).evaluate(code);

  test("a tab that the person opens from the context menu is theirs, even if the agent has acted meanwhile", async () => {
    const url = rig.site.page("Mine");
    const { agent, tab } = await openShared(
      rig,
      `<a id="link" href="${url}" oncontextmenu="hit('menu')">Link</a>${FIELDS}`,
    );
    await rig.person.rightClick(tab, "#link");
    await rig.site.waitFor("menu");
    await hearsOfPerson(agent);
    succeeded(await waitUser(agent));
    succeeded(await agent.sync());
    succeeded(await agent.act({ action: "scroll", direction: "down" }));

    await rig.person.key("Down", "Return");
    await rig.browser.tab(url);
    await until(async () => (await agent.call("browser_session", { action: "status" })).data.tabs.length === 2);

    expect(succeeded(await agent.stop()).data.closed).toEqual([]);
    expect((await rig.browser.tabs()).map((each) => each.url)).toContain(url);
  });

  test("a form is filled beside another extension's frame, and real input returns once that has gone", async () => {
    const agent = await rig.open(`<input aria-label="Name" oninput="hit('name', value)">
      <button onclick="hit('go', event.isTrusted)">Go</button>`);
    const tab = await rig.tabOf(agent);
    await tab.evaluate(`dispatchEvent(new Event("offer"))`);
    await until(async () => (await agent.call("browser_screenshot")).error?.details.reason === "debugger_refused");

    succeeded(await agent.fill(agent.ref("textbox", "Name"), "Kim"));
    expect(await rig.site.waitFor("name")).toBe("Kim");
    await tab.evaluate("menu.remove()");
    succeeded(await agent.click(agent.ref("button", "Go")));
    expect(await rig.site.waitFor("go")).toBe(true);
  });

  test("a help request still ends on its conditions after such a frame and a restart of the daemon", async () => {
    const agent = await rig.open(FIELDS);
    const tab = await rig.tabOf(agent);
    const conditions = [{ target: "#pass", field: "exists", equals: false }];
    succeeded(await agent.call("browser_session", { action: "request_help", message: "Log in.", until: conditions }));

    await tab.evaluate(`dispatchEvent(new Event("offer"))`);
    expect(succeeded(await agent.sync()).data.reason).toBe("held");
    await rig.pillion.stopDaemon();
    expect(await controlOf(agent)).toBe("help");
    await tab.evaluate("pass.remove()");
    expect(succeeded(await waitUser(agent)).data.ready).toBe(true);
  });

  test("the agent works in a minimised window, which stays minimised", async () => {
    const agent = await rig.open(FIELDS);
    const { windowId } = await inWorker(`chrome.tabs.get(${agent.tabId})`);
    const state = async () => (await inWorker(`chrome.windows.get(${windowId})`)).state;
    await inWorker(`chrome.windows.update(${windowId}, { state: "minimized" })`);
    await until(async () => (await state()) === "minimized");

    succeeded(await agent.goto(agent.url));
    succeeded(await agent.click("#go"));
    await rig.site.waitFor("go");
    expect(succeeded(await agent.call("browser_screenshot")).images).toHaveLength(1);
    expect(await state()).toBe("minimized");
    await inWorker(`chrome.windows.update(${windowId}, { state: "maximized", focused: true })`);
    await until(async () => (await state()) === "maximized");
  });

  test("a discarded tab fails fast", async () => {
    const agent = await rig.open(FIELDS);
    await inWorker(`chrome.tabs.discard(${agent.tabId})`);

    await until(async () => (await agent.sync({ timeout_ms: 2_000 })).error?.code === "TAB_LOST");
  });

  test("a dialog that the person answers is noticed, and one that they open is never captured", async () => {
    const { agent, tab } = await openShared(rig, `<button onclick="hit('answer', confirm('Sure?'))">Ask</button>`);
    expect(succeeded(await agent.click("button")).data.dialog).toMatchObject({ type: "confirm", message: "Sure?" });

    await until(async () => {
      await rig.person.key("Escape");
      return (await waitUser(agent, 300)).ok && rig.site.hits("answer").length > 0;
    });
    await waitUser(agent);
    expectRefusal(await agent.click("button"), "CONTEXT_REVOKED", "human_intervention");
    expect(rig.site.hits("answer")).toEqual([false]);

    succeeded(await agent.call("browser_tab_lifecycle", { action: "set_policy", dialog: "capture" }));
    await until(async () => {
      await rig.person.click(tab, "button");
      return until(async () => (await agent.call("browser_extract")).error?.code === "DIALOG_OPEN", 1_000);
    });
    await until(async () => (await agent.call("browser_interact", { action: "dialog", accept: true })).ok);
    expect(await rig.site.waitFor("answer", 2)).toBe(true);
  });

  test("a hold and a Stop survive a killed daemon, and the badge comes back to lift them", async () => {
    const { agent, press } = await openShared(rig, FIELDS);
    const restartedWith = async (state: string) => {
      await controlBecomes(agent, state);
      process.kill((await rig.pillion.daemonPid())!, "SIGKILL");
      await until(async () => (await agent.call("browser_session", { action: "status" })).ok);
      expect(await controlOf(agent)).toBe(state);
      await agent.call("browser_extract");
    };

    await press("Hold");
    await restartedWith("held");
    expectRefusal(await agent.click("#go"), "USER_ACTIVE", "held");
    await rig.person.key("alt+shift+h");
    await controlBecomes(agent, "agent");
    await rig.person.key("alt+shift+s");
    await restartedWith("stopped");
    expectRefusal(await rig.call("browser_session", { action: "start" }), "USER_ABORTED");
    await until(async () => {
      await press("Resume");
      return until(async () => (await controlOf(agent)) === "agent", 1_000);
    });
    expectRefusal(await agent.click("#go"), "CONTEXT_REVOKED", "reconnected");
    expect(rig.site.hits("go")).toEqual([]);
  });

  test("a browser that is restarted connects again under its name, and its old tabs are lost", async () => {
    const profile = teardown.tempFolder("profile");
    const names = async () => (await rig.call("browser_session", { action: "list" })).data.browsers;
    const [first] = await names();
    const before = await rig.startBrowser({ profile, display: undefined });
    const browser = await until(async () => (await names()).find((name: string) => name !== first));
    const agent = await rig.open(FIELDS, { browser });
    const { url } = agent;
    await before.close();

    expectRefusal(await agent.sync(), "BROWSER_UNAVAILABLE");
    await rig.startBrowser({ profile, display: undefined });
    await until(async () => (await agent.sync()).error.code === "TAB_LOST");
    succeeded(await agent.call("browser_tab_lifecycle", { action: "create", url }));
    succeeded(await agent.click("#go"));
    await rig.site.waitFor("go");
  });
});
