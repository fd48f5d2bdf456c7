import { rmSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { csvOf, Directory, layout, member, PARTS, put } from "../flows/directory.ts";
import { controlBecomes, controlOf, FIELDS, openShared, waitUser } from "../live/fixtures.ts";
import { type Agent, expectRefusal, hasDesktop, succeeded, until, useRig } from "../support/index.ts";
import type { Target } from "../support/target.ts";
import { adopt, button, closePopup, inBadge, lifecycle, NOTE, tabIdAt, toolbar } from "./fixtures.ts";

describe.skipIf(!hasDesktop)("the person's controls", () => {
  const rig = useRig("extension", { headed: true });
  const inWorker = async (code: string) => (await rig.browser.worker()).evaluate(code);
  const textOf = (popup: Target): Promise<string> => popup.evaluate("document.body.innerText");
  const activityOf = async (agent: Agent) => succeeded(await agent.sync()).data.activity;

  async function openPopup(): Promise<Target> {
    const popup = await rig.browser.popup();
    onTestFinished(() => closePopup(rig, popup).catch(() => undefined));
    return popup;
  }

  test("the first install has no warning, one name, and the shortcuts", async () => {
    const page = await rig.browser.openTab("chrome://extensions/");
    await page.evaluate("chrome.developerPrivate.updateProfileConfiguration({ inDeveloperMode: true })");
    const installed = await page.evaluate(`chrome.developerPrivate.getExtensionInfo("${rig.browser.extensionId}")`);
    await page.close();
    expect(installed).toMatchObject({
      installWarnings: [],
      manifestErrors: [],
      runtimeWarnings: [],
      runtimeErrors: [],
    });

    const [name] = (await rig.call("browser_session", { action: "list" })).data.browsers;
    const popup = await openPopup();
    await until(async () => (await textOf(popup)).includes("Alt+Shift+S"));
    expect(await textOf(popup)).toMatch(new RegExp(`Connected · ${name}.*Pin Pillion`, "s"));
  });

  test("a tab that has worked in the background has its badge once it is in front", async () => {
    const agent = await rig.open(FIELDS);
    succeeded(await agent.fill("#name", "Ada"));
    const tab = await rig.tabOf(agent);
    expect(await tab.evaluate("document.querySelector('pillion-overlay') === null")).toBe(true);

    await tab.activate();
    await rig.person.click(tab, button("Hold"));
    await controlBecomes(agent, "held");
    await rig.person.click(tab, button("Hand back"));
    await controlBecomes(agent, "agent");
  });

  test("a double click counts once, on the badge and in the popup", async () => {
    const { agent, tab } = await openShared(rig, FIELDS);
    const twice = async (screen: Target) => {
      for (const name of ["Hold", "Hand back", "Stop", "Resume"]) await rig.person.doubleClick(screen, button(name));
      await controlBecomes(agent, "agent");
      // Any press that followed the last is sent before this one.
      await rig.person.key("alt+shift+s", "alt+shift+s");
      await controlBecomes(agent, "stopped");
      await rig.person.click(screen, button("Resume"));
      await controlBecomes(agent, "agent");
      return (await activityOf(agent)).map(({ kind }: { kind: string }) => kind).join(" ");
    };

    expect(await twice(tab)).toMatch(/^hold hand_back stop resume (stop )+resume$/);
    expect(await twice(await openPopup())).toMatch(/^hold hand_back stop resume (stop )+resume$/);
  });

  test("the badge works by keyboard, and reaching it leaves no key held", async () => {
    const { agent, tab } = await openShared(rig, FIELDS);
    await rig.person.clickInto(tab, "#pass");

    await rig.person.key("Tab", "Tab", "Tab", "Tab");
    expect((await waitUser(agent, 5_000)).data.ready).toBe(true);
    await until(async () => /Agent has control/.test(await inBadge(tab, "badge.innerText")));
    await rig.person.key("Return", "Return");
    await controlBecomes(agent, "stopped");
    await until(() => tab.matches(":focus:not([aria-disabled])", button("Resume")));
    await rig.person.key("space");
    await controlBecomes(agent, "agent");
  });

  test("one Hold pauses all the tabs of a parallel flow, which then finishes", async () => {
    const directory = new Directory(rig.site);
    const waiting: (() => void)[] = [];
    directory.form = () => new Promise((resolve) => waiting.push(() => resolve(layout(PARTS))));
    const agent = await rig.open("about:blank");
    const rows = put(rig, "rows.csv", csvOf(["Ada", "Bob", "Cy"].map((name) => member(name))));
    const run = agent.call("browser_flow", {
      action: "run",
      flow: put(rig, "flow.json", directory.flow()),
      rows,
      parallel: 2,
    });
    await until(() => waiting.length > 0);
    await until(async () => (await toolbar(rig)).endsWith("2 working"));
    const popup = await openPopup();

    await rig.person.click(popup, button("Hold"));
    await until(async () => (await toolbar(rig)).endsWith(": 2 held"));
    directory.form = () => layout(PARTS);
    for (const answer of waiting) answer();
    await until(async () => (await agent.read()).includes("Add a member"));
    const handBack = await rig.person.pointAt(popup, button("Hand back"));

    expect(await agent.read()).not.toContain("@example.test");
    expect(directory.names).toEqual([]);
    await rig.person.clickAt(handBack);
    expect(succeeded(await run).data).toMatchObject({ state: "completed", done: 3 });
    expect(directory.names.sort()).toEqual(["Ada", "Bob", "Cy"]);
  });

  test("a note survives the popup, a reload and the shortcut, and a code in it goes nowhere", async () => {
    const { agent, tab, press } = await openShared(rig, `${FIELDS}<script>hit("loaded")</script>`);
    await press("Hold");
    await controlBecomes(agent, "held");
    const popup = await openPopup();
    await rig.person.clickInto(popup, NOTE);
    await rig.person.type("Take the blue one");
    await until(async () => (await inBadge(tab, `badge.querySelector("input").value`)) === "Take the blue one");
    await closePopup(rig, popup);
    await rig.person.clickInto(tab, NOTE);
    await rig.person.key("End");
    await rig.person.type(", code 428571");
    await until(async () => /looks like a code/.test(await inBadge(tab, "badge.innerText")));
    await rig.person.key("F5");
    await rig.site.waitFor("loaded", 2);
    await until(async () => (await inBadge(tab, `badge.querySelector("input").value`)).includes("blue"));

    await rig.person.key("alt+shift+h");

    await waitUser(agent);
    expect((await activityOf(agent)).at(-1)).toMatchObject({
      kind: "hand_back",
      note: "Take the blue one, code ‹hidden›",
    });
    await agent.stop();
    expect(rig.pillion.storedText()).toContain("Take the blue one");
    expect(rig.pillion.storedText()).not.toContain("428571");
  });

  test("the badge keeps off the outlined and the focused field, and goes where it is put", async () => {
    const at = (id: string, side: string) => `<input id="${id}" style="position:fixed;bottom:40px;${side}:40px">`;
    const { agent, tab } = await openShared(
      rig,
      `${at("code", "right")}${at("name", "left")}<script>hit("loaded")</script>`,
    );
    const isIn = (corner: string) =>
      expect
        .poll(
          () =>
            inBadge(
              tab,
              `[badge.offsetTop < 50 ? "top" : "bottom", badge.offsetLeft < 50 ? "left" : "right"].join(" ")`,
            ).catch(String),
          { timeout: 5_000 },
        )
        .toBe(corner);

    succeeded(
      await agent.call("browser_session", { action: "request_help", message: "Enter the code.", targets: ["#code"] }),
    );
    await isIn("bottom left");
    expect(await inBadge(tab, `badge.querySelector("input").checkVisibility()`)).toBe(false);
    await rig.person.clickInto(tab, "#code");
    await rig.person.key("Tab");
    await isIn("top left");

    await rig.person.key("Tab", "Right");
    await isIn("top right");
    const from = await rig.person.pointAt(tab, button("Move"));
    await rig.person.drag(from, { x: 400, y: from.y + 60 });
    await isIn("top left");
    await rig.person.key("F5");
    await rig.site.waitFor("loaded", 2);
    await isIn("top left");
    expect(await controlOf(agent)).toBe("help");
  });

  test("a help request shows beside a hold, outlasts its notification, and ends with its tab", async () => {
    const { agent, tab, press } = await openShared(rig, FIELDS, { task_id: "Pay" });
    const url = rig.site.page(FIELDS);
    succeeded(await lifecycle(agent, "create", { url }));
    await press("Hold");
    await controlBecomes(agent, "held");
    const groups = () => inWorker("chrome.tabGroups.query({}).then((all) => all.map(({ title }) => title).join())");

    succeeded(await agent.call("browser_session", { action: "request_help", message: "Solve the puzzle." }));
    expect(await inWorker("chrome.notifications.getAll()")).toEqual({ [agent.tabId]: true });
    // It lies over the badge of the tab in front, and so goes by itself.
    await until(async () => Object.keys(await inWorker("chrome.notifications.getAll()")).length === 0);

    await expect.poll(groups).toBe("Help needed: Pay");
    expect(await toolbar(rig)).toBe("! Pillion: 1 waiting for you, 1 held");
    expect(await inBadge(tab, "badge.innerText")).toContain("needs your help in another");
    await press("Hand back");
    await expect.poll(() => toolbar(rig)).toBe("! Pillion: 1 waiting for you, 1 working");
    const waiting = waitUser(agent);
    await (await rig.browser.tab(url)).close();
    expectRefusal(await waiting, "TAB_LOST");
    await expect.poll(() => toolbar(rig)).toBe("ON Pillion: 1 working");
    await expect.poll(groups).toBe("Pillion: Pay");
  });

  test("requests for tabs are told apart, asked once, and answered one at a time", async () => {
    rig.pillion.configure({ adoption: "ask" });
    onTestFinished(() => rig.pillion.configure({ adoption: "token" }));
    const urls = [rig.site.page(`<title>Bank</title>${FIELDS}`), rig.site.page(`<title>Bank</title>${FIELDS}`)];
    for (const url of urls) await rig.browser.openTab(url);
    const [first, second] = [
      await rig.open("about:blank", { task_id: "Pay" }),
      await rig.open("about:blank", { task_id: "Pay" }),
    ];
    const [one, other] = [await tabIdAt(first, urls[0]!), await tabIdAt(first, urls[1]!)];
    const popup = await openPopup();
    const cards = (): Promise<string[]> => popup.evaluate("[...questions.children].map((card) => card.innerText)");
    for (const [agent, tabId] of [
      [first, one],
      [first, one],
      [second, one],
      [first, other],
    ] as const)
      expectRefusal(await adopt(agent, tabId, { timeout_ms: 400 }), "USER_ACTIVE", "approval_pending");

    expect(new Set(await cards()).size).toBe(3);
    expect(await cards()).toEqual([
      expect.stringContaining("pillion-tests · Pay"),
      expect.stringContaining("pillion-tests (2) · Pay"),
      expect.stringContaining(new URL(urls[1]!).pathname),
    ]);
    await rig.person.doubleClick(popup, button("Allow"));
    await rig.person.pointAt(popup, button("Allow"));
    expect(await cards()).toHaveLength(2);
    await rig.person.click(popup, button("Allow"));
    await until(async () => (await cards()).length === 1);
    await rig.person.click(popup, button("Deny"));
    await until(async () => (await cards()).length === 0);

    expectRefusal(await adopt(first, other), "FORBIDDEN");
    const replies = await Promise.all([adopt(first, one), adopt(second, one)]);
    expect(replies.map(({ error }) => error?.code ?? "ok").sort()).toEqual(["TAB_OWNED_ELSEWHERE", "ok"]);
    succeeded(await (replies[0].ok ? first : second).click("#go"));
    await rig.site.waitFor("go");
    expect(await cards()).toEqual([]);
  });

  test("setting up from nothing again replaces the extension, which keeps the shortcuts", async () => {
    const { port } = (await rig.cli("setup", "--json")).json;
    await rig.pillion.stopDaemon();
    for (const name of ["pairing.json", "extension"]) rmSync(join(rig.pillion.home, name), { recursive: true });

    expect((await rig.cli("setup", "--port", String(port))).stdout).toContain("Pin Pillion");

    expect(await rig.browser.loadExtension()).toBe(rig.browser.extensionId);
    const agent = await until(() => rig.open(FIELDS));
    await until(async () => (await toolbar(rig)).startsWith("ON"));
    await rig.person.key("alt+shift+h");
    await controlBecomes(agent, "held");
  });
});
