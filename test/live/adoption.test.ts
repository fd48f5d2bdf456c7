import { setTimeout as pause } from "node:timers/promises";
import { describe, expect, onTestFinished, test } from "vitest";
import {
  type Agent,
  DokuWiki,
  expectRefusal,
  hasDesktop,
  hasDokuWiki,
  succeeded,
  until,
  useRig,
} from "../support/index.ts";
import { controlBecomes, FIELDS, waitUser } from "./fixtures.ts";

describe.skipIf(!hasDesktop)("the person's own tabs", () => {
  const durations = { tokenMs: 3_500, leaseMs: 2_500 };
  const rig = useRig("extension", { headed: true, env: { PILLION_DURATIONS: JSON.stringify(durations) } });
  const lifecycle = (agent: Agent, action: string, fields = {}) =>
    agent.call("browser_tab_lifecycle", { action, ...fields });
  const inWorker = async (code: string) => (await rig.browser.worker()).evaluate(code);
  const managedTabs = async (): Promise<string[]> =>
    (await inWorker("chrome.storage.session.get()")).tabs.map(([id]: [number]) => String(id));
  const isSuspended = (agent: Agent) =>
    until(async () => (await agent.call("browser_session", { action: "status" })).data.suspended);

  async function ownTab(htmlOrUrl: string, fields = {}) {
    const url = htmlOrUrl.startsWith("http") ? htmlOrUrl : rig.site.page(htmlOrUrl);
    const tab = await rig.browser.openTab(url);
    onTestFinished(() => tab.close().catch(() => undefined));
    const agent = await rig.open("about:blank", fields);
    const { tabs } = succeeded(await lifecycle(agent, "list")).data;
    const { tab_id } = tabs.find((each: { url: string }) => each.url === url);
    const inspect = async () => succeeded(await lifecycle(agent, "inspect_adoption", { tab_id })).data.adoption_token;
    const adopt = async (token?: string) =>
      lifecycle(agent, "adopt_existing", { tab_id, adoption_token: token ?? (await inspect()) });
    return { tab, tab_id, agent, inspect, adopt };
  }

  test.skipIf(!hasDokuWiki)(
    "a logged-in wiki tab with unsaved text is adopted, worked in and given back with no reload",
    async () => {
      const wiki = await DokuWiki.start();
      onTestFinished(() => wiki.close());
      const { tab, agent, adopt } = await ownTab(wiki.url("draft", "login"));
      await rig.person.clickInto(tab, "[name=u]");
      await rig.person.type(`${wiki.user.login}\t${wiki.user.password}\n`);
      await until(() => tab.evaluate(`document.body.innerText.includes("Log Out")`));
      await tab.goto(wiki.url("draft", "edit"));
      await rig.person.clickInto(tab, "#wiki__text");
      await rig.person.type("Mine. ");
      await until(() => tab.evaluate(`wiki__text.value === "Mine. "`));
      const born = await tab.evaluate("performance.timeOrigin");

      const adopted = succeeded(await adopt());
      expect(adopted.page.management).toMatchObject({ managed: true, ownership_origin: "user_adopted" });
      expect(adopted.data.view).toContain('value="Mine. "');
      succeeded(await agent.act({ action: "type", target: "#wiki__text", value: "The agent's. " }));
      succeeded(await lifecycle(agent, "release_adopted"));

      expect(await tab.evaluate("performance.timeOrigin")).toBe(born);
      await rig.person.type("Mine again.");
      await until(() => tab.evaluate(`wiki__text.value.endsWith("again.")`));
      await rig.person.click(tab, "#edbtn__save");
      expect(await until(() => wiki.storedText("draft"))).toBe("Mine. The agent's. Mine again.");
    },
    60_000,
  );

  test("release undoes every policy: the DOM, CSP, dialogs and input are as on a tab never adopted", async () => {
    const url = rig.site.route("/strict", (_request, response) => {
      response.setHeader("content-security-policy", "img-src 'none'");
      return `${FIELDS}<button id="ask" onclick="hit('answer', confirm('Sure?'))">Ask</button>
        <script>const imageLoads = () => new Promise((done) => Object.assign(new Image(), { onload: () => done(true), onerror: () => done(false), src: "data:image/svg+xml,<svg xmlns='http://www.w3.org/2000/svg'/>" }))</script>`;
    });
    const { tab, agent, adopt } = await ownTab(url);
    const state = () =>
      tab.evaluate(
        `imageLoads().then((image) => ({ image, html: document.documentElement.outerHTML, bridge: typeof pillionBridge, width: innerWidth }))`,
      );
    const hasBadge = () => tab.screenPoint({ role: "button", name: "Stop" }).then(Boolean, () => false);
    const before = await state();
    succeeded(await adopt());

    succeeded(
      await lifecycle(agent, "set_policy", {
        csp: "bypass",
        dialog: "capture",
        marker: true,
        bridge: true,
        network: false,
      }),
    );
    succeeded(await lifecycle(agent, "emulate", { width: 400, height: 600 }));
    succeeded(await agent.call("browser_navigate", { action: "reload", context_id: agent.contextId }));
    succeeded(await agent.click("#ask"));
    expect(await rig.site.waitFor("answer")).toBe(false);
    await until(hasBadge);
    expect(await state()).toMatchObject({
      image: true,
      bridge: "function",
      width: 400,
      html: expect.stringMatching(/data-pillion-node-id.*pillion-overlay/s),
    });
    succeeded(await lifecycle(agent, "set_policy", { badge: false, csp: "keep" }));
    await until(async () => !(await hasBadge()));
    succeeded(await agent.call("browser_navigate", { action: "reload", context_id: agent.contextId }));
    succeeded(await lifecycle(agent, "release_adopted"));

    // The page learns its size a moment after the emulation has ended.
    await until(() => tab.evaluate("innerWidth !== 400"));
    expect(await state()).toEqual(before);
    await rig.person.click(tab, "#ask");
    await until(async () => {
      await rig.person.key("Return");
      await pause(300);
      return rig.site.hits("answer").includes(true);
    });
  });

  test("an ordinary tab is listed and read, without a debugger or a trace, and nothing else", async () => {
    const { tab, tab_id, agent } = await ownTab(`<h1>Inbox</h1>${FIELDS}<script>
      pass.value = "hunter2-secret";
      let records = 0;
      new MutationObserver((list) => (records += list.length)).observe(document, { subtree: true, childList: true, attributes: true });
    </script>`);
    await inWorker(
      "{ const attach = chrome.debugger.attach; globalThis.attached = []; chrome.debugger.attach = (...args) => (attached.push(args[0].tabId), attach(...args)); }",
    );
    const before = await tab.evaluate("records");

    const read = succeeded(await agent.call("browser_extract", { tab_id }));
    expect(read.page.management).toMatchObject({ managed: false, ownership_origin: "user_unmanaged" });
    expect(read.data.view).toMatch(/# Inbox.*textbox Password; filled/s);
    for (const [tool, fields] of [
      ["browser_interact", { action: "click", target: "#go", context_id: agent.contextId }],
      ["browser_navigate", { url: "about:blank", context_id: agent.contextId }],
      ["browser_session", { action: "sync" }],
      ["browser_screenshot", {}],
      ["browser_tab_lifecycle", { action: "close" }],
      ["browser_tab_lifecycle", { action: "set_policy", csp: "bypass" }],
    ] as const) {
      expectRefusal(await agent.call(tool, { tab_id, ...fields }), "TAB_NOT_MANAGED");
    }
    expect(await inWorker("attached")).toEqual([]);
    expect(await tab.evaluate("records")).toBe(before);
    expect(rig.site.hits("go")).toEqual([]);
  });

  test("a token is good once, for one document, task and purpose", async () => {
    const { tab, tab_id, agent, inspect, adopt } = await ownTab(FIELDS, { task_id: "one" });
    const stranger = await rig.open("about:blank", { task_id: "two" });

    const stale = await inspect();
    await tab.goto(rig.site.page(FIELDS));
    expectRefusal(await adopt(stale), "ADOPTION_TOKEN_INVALID", "document_changed");
    expectRefusal(await adopt(stale), "ADOPTION_TOKEN_INVALID", "used");
    expectRefusal(await adopt("made-up"), "ADOPTION_TOKEN_INVALID", "scope_mismatch");
    expectRefusal(
      await lifecycle(stranger, "adopt_existing", { tab_id, adoption_token: await inspect() }),
      "ADOPTION_TOKEN_INVALID",
      "scope_mismatch",
    );

    succeeded(await adopt());
    expectRefusal(await lifecycle(stranger, "inspect_adoption", { tab_id }), "TAB_OWNED_ELSEWHERE");
    expectRefusal(await lifecycle(agent, "close"), "INVALID_ARGUMENT");
    expectRefusal(
      await lifecycle(agent, "close_adopted", { close_token: await inspect() }),
      "ADOPTION_TOKEN_INVALID",
      "scope_mismatch",
    );
    const { close_token } = succeeded(await lifecycle(agent, "inspect_close_adopted")).data;
    succeeded(await lifecycle(agent, "close_adopted", { close_token }));
    await until(async () => !(await rig.browser.tabs()).some(({ targetId }) => targetId === tab.id));
  });

  test("the agent's click through redirects and the page's own reload do not suspend; the person's navigation does", async () => {
    const end = rig.site.crossOriginPage(`<h1>Arrived</h1>${FIELDS}<script>hit("arrived")</script>`);
    const redirect = (path: string, location: string) =>
      rig.site.route(path, (_request, response) => void response.writeHead(302, { location }).end());
    const { tab, agent, adopt } = await ownTab(`<a href="${redirect("/hop1", redirect("/hop2", end))}">On</a>`);
    succeeded(await adopt());

    expect(succeeded(await agent.click("a")).data.sync.view).toContain("Arrived");
    await tab.evaluate("location.reload()");
    await rig.site.waitFor("arrived", 2);
    expectRefusal(await agent.click("#go"), "CONTEXT_REVOKED", "document_changed");
    succeeded(await agent.sync());

    await rig.person.leavePageBy(tab, "ctrl+l");
    await rig.person.type(`${rig.site.crossOriginPage(`${FIELDS}<script>hit("typed")</script>`)}\n`);
    await rig.site.waitFor("typed");
    await isSuspended(agent);
    await waitUser(agent);
    for (const reply of [await agent.click("#go"), await agent.sync(), await agent.call("browser_extract")]) {
      expectRefusal(reply, "ADOPTED_TAB_SUSPENDED", "out_of_band_navigation");
    }
    expect((await waitUser(agent)).data.next).toContain("adopt it again");
    const theirs = rig.site.page(`<title>Statement</title><script>hit("opened")</script>`);
    await tab.withCdp((cdp) =>
      cdp.send("Runtime.evaluate", { expression: `void open("${theirs}")`, userGesture: true }),
    );
    // The tab is listed before the extension has heard of it, and taken it.
    await rig.site.waitFor("opened");
    const popup = await rig.browser.tab(theirs);
    await until(async () => (await managedTabs()).length === 2);
    expect((await lifecycle(agent, "list")).data.tabs).toContainEqual(
      expect.objectContaining({ url: theirs, ownership_origin: "user_unmanaged" }),
    );
    await popup.close();
    await tab.activate();
    await until(() => tab.evaluate("document.hasFocus()"));
    await rig.person.key("alt+shift+h");
    await controlBecomes(agent, "held");
    expectRefusal(await adopt(), "USER_ACTIVE", "held");
    await rig.person.key("alt+shift+h");
    await waitUser(agent);
    succeeded(await adopt());
    succeeded(await agent.click("#go"));
    await rig.site.waitFor("go");
  });

  test("adopting again does not end the person's edit", async () => {
    const { agent, tab, adopt } = await ownTab(FIELDS);
    succeeded(await adopt());
    await rig.person.clickInto(tab, "#name");
    await rig.person.type("Ad");
    await until(async () => (await agent.sync()).data.reason === "editing");

    expectRefusal(await adopt(), "USER_ACTIVE");
  });

  /** Makes the extension's account of its tabs differ from the truth, as a corrupted or raced one would. */
  const misreport = (pattern: string, replacement: string) =>
    inWorker(`{ const { send } = WebSocket.prototype; globalThis.mend = () => (WebSocket.prototype.send = send);
      WebSocket.prototype.send = function (text) { send.call(this, text.replace(${pattern}, '${replacement}')); }; }`);

  test.each([
    ["out_of_band_navigation", ({ tab }) => tab.evaluate(`location = "${rig.site.crossOriginPage(FIELDS)}"`)],
    ["lease_changed", () => misreport('/"lease":"\\w+"/g', '"lease":"another"')],
    ["generation_regressed", () => misreport('/"generation":\\d+/g', '"generation":-1')],
    ["connection_changed", () => rig.pillion.stopDaemon()],
    [
      "policy_missing",
      async () => {
        // A daemon that hangs for longer than the lease.
        const pid = (await rig.pillion.daemonPid())!;
        process.kill(pid, "SIGSTOP");
        await until(async () => (await managedTabs()).length === 0).finally(() => process.kill(pid, "SIGCONT"));
      },
    ],
  ] as [string, (own: Awaited<ReturnType<typeof ownTab>>) => Promise<unknown>][])(
    "suspension for %s lasts until the tab is adopted again",
    async (reason, cause) => {
      const own = await ownTab(FIELDS);
      const { agent, adopt } = own;
      succeeded(await adopt());

      await cause(own);
      await isSuspended(agent);
      await inWorker("globalThis.mend?.(); 0");
      expectRefusal(await agent.click("#go"), "ADOPTED_TAB_SUSPENDED", reason);
      expect(rig.site.hits("go")).toEqual([]);
      succeeded(await adopt());
      succeeded(await agent.click("#go"));
      await rig.site.waitFor("go");
    },
  );

  test("in time a token expires and the read of a frozen tab gives up, but a lease lapses only with the daemon", async () => {
    const frozen = await ownTab(FIELDS);
    const { tab, tab_id, adopt } = await ownTab(FIELDS);
    succeeded(await adopt());
    const token = await frozen.inspect();
    const expired = pause(durations.tokenMs + 100);

    await frozen.tab.withCdp(async (cdp) => {
      await cdp.send("Page.setWebLifecycleState", { state: "frozen" });
      expectRefusal(
        await frozen.agent.call("browser_extract", { tab_id: frozen.tab_id }),
        "TIMEOUT",
        "tab_unresponsive",
      );
    });
    await expired;
    expectRefusal(await frozen.adopt(token), "ADOPTION_TOKEN_INVALID", "expired");
    expect(await managedTabs()).toContain(tab_id);

    process.kill((await rig.pillion.daemonPid())!, "SIGKILL");
    await until(async () => !(await managedTabs()).includes(tab_id));
    expect(await tab.evaluate(`document.querySelector("pillion-overlay")`)).toBeNull();
  });

  test("with adoption set to ask, the person decides in the popup", async () => {
    rig.pillion.configure({ adoption: "ask" });
    onTestFinished(() => rig.pillion.configure({ adoption: "token" }));
    const { adopt } = await ownTab(`<title>My bank</title>${FIELDS}`);
    const popup = await rig.browser.popup();
    const answer = async (label: string) => {
      const reply = adopt();
      await until(async () => (await popup.evaluate("document.body.innerText")).includes("My bank"));
      await rig.person.click(popup, { role: "button", name: label });
      return reply;
    };

    expectRefusal(await answer("Deny"), "FORBIDDEN");
    succeeded(await answer("Allow"));
  });
});
