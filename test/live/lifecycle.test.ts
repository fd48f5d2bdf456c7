import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, describe, expect, test } from "vitest";
import { expectRefusal, hasDesktop, succeeded, Teardown, until, useRig } from "../support/index.ts";
import { controlBecomes, controlOf, FIELDS, openShared, waitUser } from "./fixtures.ts";

const teardown = new Teardown();
afterAll(() => teardown.close());

/** An extension that, like a password manager, puts a frame of its own in the page when asked to. */
function neighbour(): string {
  const folder = join(teardown.tempFolder("neighbour"), "extension");
  const everywhere = { matches: ["http://127.0.0.1/*"] };
  const files = {
    "manifest.json": JSON.stringify({
      manifest_version: 3,
      name: "Neighbour",
      version: "1",
      content_scripts: [{ ...everywhere, js: ["content.js"] }],
      web_accessible_resources: [{ ...everywhere, resources: ["menu.html"] }],
    }),
    "content.js": `addEventListener("offer", () => document.body.append(Object.assign(document.createElement("iframe"), { id: "menu", src: chrome.runtime.getURL("menu.html") })));`,
    "menu.html": "<button>Fill password</button>",
  };
  mkdirSync(folder);
  for (const [name, text] of Object.entries(files)) writeFileSync(join(folder, name), text);
  return folder;
}

describe.skipIf(!hasDesktop)("what happens to a browser in a day", () => {
  const rig = useRig("extension", { headed: true, flags: [`--load-extension=${neighbour()}`] });
  const inWorker = async (code: string) => (await rig.browser.worker()).evaluate(code);

  test("a tab that the person opens from the context menu is theirs, even if the agent has acted meanwhile", async () => {
    const url = rig.site.page("Mine");
    const { agent, tab } = await openShared(
      rig,
      `<a id="link" href="${url}" oncontextmenu="hit('menu')">Link</a>${FIELDS}`,
    );
    await rig.person.rightClick(tab, "#link");
    await rig.site.waitFor("menu");
    succeeded(await waitUser(agent));
    succeeded(await agent.sync());
    succeeded(await agent.act({ action: "scroll", direction: "down" }));

    await rig.person.key("Down", "Return");
    await rig.browser.tab(url);
    await until(async () => (await agent.call("browser_session", { action: "status" })).data.tabs.length === 2);

    expect(succeeded(await agent.stop()).data.closed).toEqual([]);
    expect((await rig.browser.tabs()).map((each) => each.url)).toContain(url);
  });

  test("another extension's frame is named and left alone, and the tab works again once it has gone", async () => {
    const agent = await rig.open(FIELDS);
    const tab = await rig.tabOf(agent);
    await tab.evaluate(`dispatchEvent(new Event("offer"))`);

    const refusal = await until(async () => {
      const reply = await agent.sync({ tab_id: agent.tabId });
      return reply.error?.details.cause && reply;
    });
    expectRefusal(refusal, "TAB_LOST", "detached");
    expect(refusal.error.details.cause).toContain("password manager");
    expectRefusal(await agent.call("browser_tab_lifecycle", { action: "close" }), "TAB_LOST", "detached");
    await tab.evaluate("menu.remove()");
    await until(async () => (await agent.sync({ tab_id: agent.tabId })).ok);
    succeeded(await agent.click("#go"));
    await rig.site.waitFor("go");
  });

  test("an adopted tab that navigates behind such a frame is suspended", async () => {
    const agent = await rig.open(FIELDS);
    const tab = await rig.tabOf(agent);
    const lifecycle = async (action: string, fields = {}) =>
      succeeded(await next.call("browser_tab_lifecycle", { action, tab_id: agent.tabId, ...fields })).data;
    succeeded(await agent.call("browser_tab_lifecycle", { action: "keep" }));
    await agent.stop();
    const next = await rig.open("about:blank");
    await lifecycle("adopt_existing", { adoption_token: (await lifecycle("inspect_adoption")).adoption_token });

    await tab.evaluate(`dispatchEvent(new Event("offer"))`);
    await controlBecomes(next, "lost");
    await tab.goto(rig.site.page("<h1>Statements</h1>"));
    await until(async () => (await next.call("browser_session", { action: "status" })).data.suspended);
    expectRefusal(await next.sync({ tab_id: agent.tabId }), "ADOPTED_TAB_SUSPENDED", "out_of_band_navigation");
  });

  test("a help request still ends on its conditions after such a frame and a restart of the daemon", async () => {
    const agent = await rig.open(FIELDS);
    const tab = await rig.tabOf(agent);
    const conditions = [{ target: "#pass", field: "exists", equals: false }];
    succeeded(await agent.call("browser_session", { action: "request_help", message: "Log in.", until: conditions }));

    await tab.evaluate(`dispatchEvent(new Event("offer"))`);
    await controlBecomes(agent, "lost");
    await tab.evaluate("menu.remove()");
    await until(async () => (await agent.sync({ tab_id: agent.tabId })).data?.reason === "held");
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
