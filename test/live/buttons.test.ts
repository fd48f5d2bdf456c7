import { setTimeout as pause } from "node:timers/promises";
import { describe, expect, onTestFinished, test } from "vitest";
import { closePopup } from "../person/fixtures.ts";
import {
  Agent,
  CdpProxy,
  eachLink,
  expectRefusal,
  hasDesktop,
  Remote,
  type Rig,
  succeeded,
  until,
  useRig,
} from "../support/index.ts";
import { find, screenshotOf } from "../support/screenshots.ts";
import { controlBecomes, controlOf, FIELDS, openShared, waitUser } from "./fixtures.ts";

function theBadge(rig: Rig): void {
  test("holds, hands back with a note, stops and resumes", async () => {
    const { agent, tab, press } = await openShared(
      rig,
      `${FIELDS}<script>onclick = onkeydown = () => hit("page")</script>`,
    );

    await press("Hold");
    await controlBecomes(agent, "held");
    expect((await waitUser(agent, 700)).data).toMatchObject({ ready: false, reason: "held" });
    expectRefusal(await agent.click("#go"), "USER_ACTIVE", "held");
    await rig.person.clickInto(tab, { role: "textbox", name: "Note for the agent (no codes or passwords)" });
    await rig.person.type("Use the blue one\n");
    expect((await waitUser(agent)).data.ready).toBe(true);
    expect((await agent.sync()).data.activity).toMatchObject([
      { kind: "hold" },
      { kind: "hand_back", note: "Use the blue one" },
    ]);

    succeeded(await agent.click("#go"));
    await tab.evaluate("go.disabled = true");
    const stuck = agent.click("#go", { timeout_ms: 15_000 });
    await press("Stop");
    expectRefusal(await stuck, "USER_ABORTED", "user_aborted");
    expectRefusal(await waitUser(agent), "USER_ABORTED");
    expectRefusal(await rig.call("browser_session", { action: "start", ...rig.startFields }), "USER_ABORTED");

    await press("Resume");
    await controlBecomes(agent, "agent");
    await tab.evaluate("go.disabled = false");
    await agent.sync();
    succeeded(await agent.click("#go"));
    await rig.site.waitFor("go", 2);
    await rig.site.waitFor("page", 2);
    expect(rig.site.hits("page")).toHaveLength(2);
    await rig.open("about:blank");
  });

  test("keeps the agent from answering a dialog that the person has opened since it saw one", async () => {
    const { agent, tab } = await openShared(
      rig,
      `<button id="draft" onclick="hit('draft', confirm('Save the draft?'))">Close</button>
      <button id="account" onclick="hit('account', confirm('Delete your account?'))">Delete account</button>`,
    );
    const deleteAccount = await rig.person.pointAt(tab, "#account");
    const dialogIs = async (message: string | undefined) => {
      const { entries } = (await agent.call("browser_logs", { kinds: ["dialog"] })).data;
      return entries.at(-1)?.text === message;
    };
    expect(succeeded(await agent.click("#draft")).data.dialog.message).toBe("Save the draft?");
    // The browser takes no input for a dialog that is still opening or closing, and no event says when it does.
    await until(() => rig.person.key("Escape").then(() => rig.site.hits("draft").length > 0));
    await until(() => rig.person.clickAt(deleteAccount).then(() => dialogIs("Delete your account?")));
    await waitUser(agent);
    const answer = (accept: boolean) => agent.call("browser_interact", { action: "dialog", accept });

    expectRefusal(await answer(true), "CONTEXT_REVOKED", "human_intervention");
    expect((await agent.sync()).data.dialog.message).toBe("Delete your account?");
    succeeded(await answer(false));
    expect(await rig.site.waitFor("account")).toBe(false);
  });

  test("keeps a hold through a help request and a new session", async () => {
    const client = await rig.pillion.mcp();
    const agent = await Agent.start(client, { ...rig.startFields, url: rig.site.page(FIELDS), show: true });
    const tab = await rig.tabOf(agent);
    await rig.person.click(tab, { role: "button", name: "Hold" });
    await controlBecomes(agent, "held");

    const conditions = [{ target: "body", field: "exists", equals: true }];
    await agent.call("browser_session", { action: "request_help", message: "Look", until: conditions });
    await controlBecomes(agent, "held");

    await agent.stop();
    expectRefusal(await client.call("browser_session", { action: "start", ...rig.startFields }), "USER_ACTIVE", "held");
    const next = await rig.open("about:blank");
    const tab_id = agent.tabId;
    const { adoption_token } = (await next.call("browser_tab_lifecycle", { action: "inspect_adoption", tab_id })).data;
    const adopted = await next.call("browser_tab_lifecycle", { action: "adopt_existing", tab_id, adoption_token });
    expect(adopted.data).toMatchObject({ ready: false, reason: "held" });
    await rig.person.click(tab, { role: "button", name: "Hand back" });
    await controlBecomes(next, "agent");
    if (rig.link !== "extension") return;
    const popup = await rig.browser.popup();
    await rig.person.click(popup, { role: "button", name: "Hand back" });
    await until(async () => !(await popup.evaluate("document.body.innerText")).includes("holding"));
    await closePopup(rig, popup);
  });

  test("offers Hand back to someone who is editing while the agent waits, and has shortcuts", async () => {
    const { agent, tab, press, value } = await openShared(rig, FIELDS);
    await rig.person.clickInto(tab, "#name");
    await rig.person.type("Ada");
    await until(async () => (await value("name")) === "Ada");

    const waiting = waitUser(agent);
    await press("Hand back");
    expect((await waiting).data.ready).toBe(true);
    for (const [key, state] of [
      ["h", "held"],
      ["h", "agent"],
      ["s", "stopped"],
    ] as const) {
      await rig.person.key(`alt+shift+${key}`);
      await controlBecomes(agent, state);
    }
    expect(await value("name")).toBe("Ada");
    await press("Resume");
    await controlBecomes(agent, "agent");
  });

  test("cannot be pressed by the page or the agent, is never read, and moves off the agent's target", async () => {
    const corner = `<button id="corner" style="position:fixed;right:30px;bottom:25px" onclick="hit('corner')">Corner</button>`;
    const { agent, tab } = await openShared(rig, corner);
    const spot = await until(() => tab.screenPoint({ role: "button", name: "Stop" }));
    expect(spot.x).toBeGreaterThan(800);

    await tab.evaluate(`{
          const host = document.querySelector("pillion-overlay");
          for (const type of ["pointerdown", "pointerup", "click"]) for (const x of [40, 100])
            host.dispatchEvent(new PointerEvent(type, { bubbles: true, composed: true, clientX: innerWidth - x, clientY: innerHeight - 40 }));
          dispatchEvent(new KeyboardEvent("keydown", { code: "KeyS", key: "S", altKey: true, shiftKey: true }));
        }`);
    expectRefusal(await agent.click("pillion-overlay"), "TARGET_MISSING");
    succeeded(await agent.act({ action: "press", target: "#corner", key: "Alt+Shift+S" }));
    await agent.act({ action: "press", target: "#corner", key: "Tab" });
    await agent.sync();
    await agent.act({ action: "press", key: "Enter", observation_id: agent.observationId });
    expect(await controlOf(agent)).toBe("agent");

    await agent.sync();
    rig.site.forget();
    succeeded(await agent.click("#corner"));
    await rig.site.waitFor("corner");
    expect((await tab.screenPoint({ role: "button", name: "Stop" })).x).toBeLessThan(600);
    expect(await agent.read()).toMatch(/^\[@e\d+ button Corner(; focused)?\]$/);
  });

  test("is in no screenshot, and can be pressed over a modal dialog", async () => {
    const { agent, tab } = await openShared(rig, `<dialog id="modal" onclick="hit('modal')">Cookies?</dialog>`);
    const hold = await rig.person.pointAt(tab, { role: "button", name: "Hold" });

    const screenshot = screenshotOf(succeeded(await agent.call("browser_screenshot")));
    expect(find(screenshot, [255, 255, 255]).count).toBe(screenshot.width * screenshot.height);
    await tab.evaluate("modal.showModal()");
    await rig.person.clickAt(hold);
    await controlBecomes(agent, "held");
    await rig.person.click(tab, "#modal");
    await rig.site.waitFor("modal");
    expect(rig.site.hits("modal")).toHaveLength(1);
    await tab.evaluate("modal.close()");
    await rig.person.click(tab, { role: "button", name: "Hand back" });
    await controlBecomes(agent, "agent");
  });

  test("a login with a one-time code works through request_help, across a reload and a wrong try", async () => {
    const form = (words: string) =>
      `<h1>${words}</h1><form method="post" action="/verify"><label>Code <input id="code" name="code" autocomplete="one-time-code"></label></form><script>hit("form")</script>`;
    rig.site.route("/verify", ({ data }) =>
      data.code === "428571" ? `<h1 id="welcome">Welcome</h1>` : form("Wrong code"),
    );
    const agent = await rig.open(form("Enter your code"));
    const tab = await rig.tabOf(agent);
    const help = {
      message: "Please enter the code.",
      targets: ["#code"],
      until: [{ target: "#welcome", field: "exists", equals: true }],
    };

    succeeded(await agent.call("browser_session", { action: "request_help", ...help }));
    expectRefusal(await agent.call("browser_screenshot"), "USER_ACTIVE", "held");
    await tab.activate();
    await rig.person.click(tab, "h1");
    await rig.person.key("F5");
    for (const [nth, code] of [
      [2, "111111"],
      [3, "428571"],
    ] as const) {
      await rig.site.waitFor("form", nth);
      await until(() => tab.screenPoint({ role: "button", name: "Done" }));
      expect((await waitUser(agent, 100)).data).toMatchObject({ ready: false, reason: "held" });
      await rig.person.clickInto(tab, "#code");
      await rig.person.type(`${code}\n`);
    }

    expect((await waitUser(agent)).data.ready).toBe(true);
    const reply = succeeded(await agent.sync());
    expect(reply.data.view).toBe("# Welcome");
    expect(JSON.stringify(reply)).not.toMatch(/428571|111111/);
  });

  test("a help request ends on Done, or on Cancel, which ends the task", async () => {
    const { agent, press } = await openShared(rig, FIELDS);
    const ask = () => agent.call("browser_session", { action: "request_help", message: "Solve the puzzle." });

    succeeded(await ask());
    await press("Done");
    expect((await waitUser(agent)).data.ready).toBe(true);
    succeeded(await ask());
    const waiting = waitUser(agent);
    await press("Cancel");
    expectRefusal(await waiting, "USER_ABORTED");
    expect(succeeded(await agent.stop()).data.kept).toEqual([agent.tabId]);
  });
}

if (process.env.PILLION_EVERY_LINK) eachLink(theBadge, { headed: true, links: ["cdp"] });

describe.skipIf(!hasDesktop)("the badge in a launched browser", () => {
  const rig = useRig("launch", { headed: true });

  test("holds and hands back, and the browser stays open for the tab that was touched", async () => {
    const remote = new Remote(rig.site);
    const agent = await rig.open(FIELDS + remote.script, { show: true });
    await until(() => remote.run(`document.querySelector("pillion-overlay") !== null && outerWidth > 0`));
    const spot = await until(async () => {
      // The last button is Stop, and the one before it Hold or Hand back.
      const { x, y } = await remote.run("({ x: screenX + outerWidth - 110, y: screenY + outerHeight - 46 })");
      await rig.person.moveTo({ x: x + 1, y });
      await rig.person.moveTo({ x, y });
      return (await remote.run(`document.querySelector("pillion-overlay:hover") !== null`)) && { x, y };
    });

    await rig.person.clickAt(spot);
    await controlBecomes(agent, "held");
    // Two clicks in quick succession are a double click, whose second does nothing.
    await pause(1_000);
    await rig.person.clickAt(spot);
    await controlBecomes(agent, "agent");
    expect(succeeded(await agent.stop()).data.kept).toEqual([agent.tabId]);
    expect(await remote.run("1 + 1")).toBe(2);
  });
});

describe.skipIf(!hasDesktop)("in the person's own browser", () => {
  const rig = useRig("extension", { headed: true });

  describe("the badge", () => theBadge(rig));

  test("the popup holds, hands back, stops and resumes, by keyboard", async () => {
    const agent = await rig.open(`${FIELDS}`, { task_id: "Quarterly report" });
    succeeded(await agent.fill("#name", "Ada"));
    const popup = await rig.browser.popup();
    await until(async () =>
      /Connected.*Quarterly report.*Agent has control.*Filling in “Name”/s.test(
        await popup.evaluate("document.body.innerText"),
      ),
    );
    await until(() => popup.evaluate("document.hasFocus()"));

    for (const [label, state] of [
      ["Hold", "held"],
      ["Hand back", "agent"],
      ["Stop", "stopped"],
      ["Resume", "agent"],
    ] as const) {
      await until(async () => {
        if (
          await popup.evaluate(
            `document.activeElement.matches("button") && document.activeElement.textContent === "${label}"`,
          )
        )
          return true;
        await popup.evaluate("self.tabbed = false; onkeydown = () => { self.tabbed = true }; 0");
        await rig.person.key("Tab");
        await until(() => popup.evaluate("tabbed"));
        return false;
      });
      await until(() => popup.evaluate("!document.activeElement.ariaDisabled"));
      await rig.person.key("Return");
      await controlBecomes(agent, state);
    }
    await closePopup(rig, popup);
  });

  test("they type undisturbed in their own tab while the agent clicks, types and opens a popup behind it", async () => {
    const opened = rig.site.page(`<button onclick="hit('inside')">Inside</button>`);
    const agent = await rig.open(
      `${FIELDS}<a href="${opened}" target="_blank">Link</a><button id="script" onclick="hit('plain', [event.ctrlKey, event.getModifierState('Control'), event.isTrusted, window.open('${opened}').opener === window])">Script</button>`,
    );
    const own = await rig.browser.openTab(rig.site.page(`<textarea id="essay" rows="9" cols="70"></textarea>`));
    await rig.person.clickInto(own, "#essay");
    const sentence = "pack my box with five dozen liquor jugs ";
    let written = "";
    let working = true;
    const typing = (async () => {
      for (; working; written += sentence) await rig.person.type(sentence);
    })();

    await until(() => own.evaluate("essay.value"));
    succeeded(await agent.click("#go"));
    succeeded(await agent.act({ action: "type", target: "#name", value: "Ada Lovelace" }));
    const popups = [
      ...succeeded(await agent.click("a")).data.popups,
      ...succeeded(await agent.click("#script")).data.popups,
    ];
    expect(popups.map(({ url }) => url)).toEqual([opened, opened]);
    succeeded(await agent.sync({ tab_id: popups[1].tab_id }));
    succeeded(await agent.click("button"));
    working = false;
    await typing;

    await rig.site.waitFor("inside");
    expect(await rig.site.waitFor("plain")).toEqual([false, false, true, true]);
    await until(async () => (await own.evaluate("essay.value.length")) >= written.length);
    expect(await own.evaluate("essay.value")).toBe(written);
    expect(succeeded(await agent.stop()).data.closed).toHaveLength(3);
  });

  test("Stop holds for a cdp browser at any address, also after a restart, and for no other browser", async () => {
    const { httpUrl, wsUrl } = rig.browser;
    const [proxy, other] = [
      await CdpProxy.start(wsUrl),
      await rig.startBrowser({ display: undefined, extension: undefined }),
    ];
    onTestFinished(async () => void (await Promise.all([proxy.close(), other.close()])));
    const { agent, press } = await openShared(rig, FIELDS, { mode: "cdp", cdp_url: httpUrl });
    const start = (cdp_url: string) => rig.call("browser_session", { action: "start", mode: "cdp", cdp_url });
    await press("Stop");
    await controlBecomes(agent, "stopped");

    for (const address of [httpUrl, `${httpUrl}/`, httpUrl.replace("127.0.0.1", "localhost"), wsUrl])
      expectRefusal(await start(address), "USER_ABORTED");
    await rig.pillion.stopDaemon();
    expectRefusal(await start(proxy.url), "USER_ABORTED");
    await (await rig.open("about:blank", { mode: "cdp", cdp_url: other.httpUrl })).stop();

    await agent.call("browser_extract");
    await press("Resume");
    await controlBecomes(agent, "agent");
    await (await rig.open("about:blank", proxy.startFields)).stop();
  });

  test("Cancel on the debugging bar is Stop", async () => {
    const { agent, tab } = await openShared(rig, FIELDS);
    await rig.person.clickInto(tab, "#name");
    // The bar is the pane before the page, and its first control is Cancel.
    await rig.person.leavePageBy(tab, "alt+shift+a");
    await rig.person.key("space");

    await controlBecomes(agent, "stopped");
    expectRefusal(await agent.click("#go"), "USER_ABORTED");
  });
});
