import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { type Agent, expectRefusal, hasDesktop, type Reply, succeeded, until, useRig } from "../support/index.ts";
import { BUYER, CHECKOUT, MODES, on, TEN_FIELDS, writesTo } from "./approval-pages.ts";
import { ApprovalPopup } from "./approval-popup.ts";

const SOON = { timeout_ms: 1_500 };
const PAY = `<h1>Invoice 7</h1><p>Total <b id="total">$20.00</b></p><button id="pay" onclick="hit('paid', total.textContent)">Pay</button>`;
const ROWS = `<table>${["Ada", "Grace", "Edsger"]
  .map((name) => `<tr id="${name}"><td>${name}<td><button onclick="hit('deleted', '${name}')">Delete</button>`)
  .join("")}</table><button id="export" onclick="hit('exported')">Export</button>`;

describe.skipIf(!hasDesktop)("on a site that asks", () => {
  const rig = useRig("extension", { headed: true, config: MODES });
  const open = (html: string, fields = {}) => rig.open(on("ask", rig.site.page(html)), fields);
  const change = async (agent: Agent, code: string) => (await rig.tabOf(agent)).evaluate(`${code}; 0`);
  const waitUser = (agent: Agent, timeout_ms = 15_000) =>
    agent.call("browser_session", { action: "wait_user", timeout_ms });
  const expectPending = (reply: Reply, effect = "none") =>
    expectRefusal(reply, "USER_ACTIVE", "approval_pending", effect);

  test("a purchase of ten fields asks once, with its total and without its secrets", async () => {
    const agent = await open(CHECKOUT, { task_id: "Buy a lamp" });
    const buying = agent.act({ steps: [...TEN_FIELDS, { action: "click", target: "#buy" }] });
    const popup = await ApprovalPopup.open(rig);
    const card = await popup.card();

    expect(card).toMatch(/Buy a lamp.*Click “Place order”.*ask\.localhost.*Total \$124\.00/s);
    const { Password, "Card number": number, ...shown } = BUYER;
    for (const [name, value] of Object.entries({ ...shown, Delivery: "Express" }))
      expect(card).toContain(`${name}\n${value}`);
    expect(await popup.target.evaluate("document.body.innerHTML")).not.toMatch(new RegExp(`${Password}|${number}`));
    expect(await writesTo(rig)).toEqual([]);

    await popup.press("Allow once");
    succeeded(await buying);
    await popup.close();
    expect(await rig.site.waitFor("bought")).toEqual({ ...BUYER, Delivery: "Express", Terms: "on" });

    const report = await rig.cli("report", "--json");
    const page = readFileSync(report.json.path, "utf8");
    expect(page.match(/Ask for your approval/g)).toHaveLength(1);
    expect(page).toMatch(/Allow once.*Place order/s);
  });

  test("an unanswered card stays, has no twin, and its later yes is used once", async () => {
    const agent = await open(PAY);
    expectPending(await agent.click("#pay", SOON));
    expectPending(await agent.click(agent.ref("button", "Pay"), SOON));
    expect((await waitUser(agent, 300)).data).toMatchObject({ ready: false, reason: "approval_pending" });

    const waiting = waitUser(agent);
    await ApprovalPopup.answer(rig, "Allow once");
    expect((await waiting).data).toMatchObject({ ready: true, approval: "allowed" });
    expect(await writesTo(rig, agent)).toEqual([]);

    succeeded(await agent.click("#pay"));
    expectPending(await agent.click("#pay", SOON));
    await ApprovalPopup.answer(rig, "Decline");
    expectRefusal(await agent.click("#pay"), "FORBIDDEN", "person_declined");
    expect(await ApprovalPopup.cards(rig)).toEqual([]);
    expect(await writesTo(rig, agent)).toEqual(["paid"]);
  });

  test("if the total changes after the yes, nothing is bought, whatever the agent passes", async () => {
    const agent = await open(PAY);
    expectPending(await agent.click("#pay", SOON));
    await ApprovalPopup.answer(rig, "Allow once");
    await change(agent, `total.textContent = "$900.00"`);

    const refused = await agent.click("#pay");
    expectRefusal(refused, "TARGET_CHANGED", "amount");
    expectPending(await agent.click("#pay", { ...SOON, accept_changes: refused.error.details.change_id }));
    expectPending(await agent.click("#pay", { ...SOON, as_seen: false }));
    const card = await ApprovalPopup.answer(rig, "Allow once");
    expect(card).toMatch(/differs from what you allowed.*\$900\.00/s);

    // This time it changes after every check, while the click is on its way.
    await change(agent, `pay.onpointerover = () => { total.textContent = "$5,000.00" }`);
    expectRefusal(await agent.click("#pay", { as_seen: false }), "TARGET_CHANGED", "amount");
    expect(await writesTo(rig, agent)).toEqual([]);
  });

  test("a total in the page counts for a button in a payment frame of an open site", async () => {
    const frame = rig.site.page(`<button onclick="hit('paid')">Pay now</button>`);
    const agent = await open(`<p>Total <b id="total">$20.00</b></p><iframe src="${frame}"></iframe>`);
    const pay = () => agent.click('button "Pay now"', { ...SOON, as_seen: false });
    expectPending(await pay());
    expect(await ApprovalPopup.answer(rig, "Allow once")).toContain("Total $20.00");
    await change(agent, `total.textContent = "$21.00"`);
    expectPending(await pay());
    expect(await writesTo(rig, agent)).toEqual([]);

    await change(agent, `total.textContent = "$20.00"`);
    expectPending(await pay());
    await ApprovalPopup.answer(rig, "Allow once");
    succeeded(await pay());
    await rig.site.waitFor("paid");
  });

  test("a control or the site can be allowed for the session, and taken back", async () => {
    const agent = await open(ROWS);
    const deleting = agent.click("#Ada button");
    expect(await ApprovalPopup.answer(rig, "Allow “Delete”")).toMatch(/Click “Delete”.*Ada/s);
    succeeded(await deleting);
    succeeded(await agent.click("#Grace button"));
    expectPending(await agent.click("#export", SOON));
    await ApprovalPopup.answer(rig, "Allow this site");
    succeeded(await agent.click("#export"));

    const other = await open(ROWS);
    expectPending(await other.click("#Edsger button", SOON));
    await other.stop();
    const popup = await ApprovalPopup.open(rig);
    expect(await popup.cards()).toEqual([]);
    for (const left of [1, 0]) {
      await popup.press("Ask again");
      await until(async () => (await popup.text()).split("Allowed: ").length - 1 === left);
    }
    await popup.close();
    expectPending(await agent.click("#Edsger button", SOON));
    expect(await writesTo(rig, agent)).toEqual(["deleted", "deleted", "exported"]);
  });

  test("a field that saves itself is held until the person answers", async () => {
    const agent = await open(`<label>Role <select id="role" onchange="hit('role', this.value)">
      <option>Reader<option>Editor<option>Admin</select></label>`);
    const choosing = agent.act({ action: "select", target: "#role", value: "Editor" });
    const popup = await ApprovalPopup.open(rig);
    expect(await popup.card()).toMatch(/save these changes.*Role\nEditor/s);
    expect(await writesTo(rig)).toEqual([]);
    await popup.press("Allow once");
    succeeded(await choosing);
    expect(await rig.site.waitFor("role")).toBe("Editor");

    const promoting = agent.act({ action: "select", target: "#role", value: "Admin" });
    await until(async () => (await popup.card()).includes("Admin"));
    await popup.press("Decline");
    await popup.close();
    expectRefusal(await promoting, "FORBIDDEN", "person_declined", "committed");
    expect(await writesTo(rig, agent)).toEqual(["role"]);
  });

  test("only the step whose own request is held is said to be done", async () => {
    const agent = await open(
      `<input id="bio" aria-label="Bio" oninput="hit('bio')"><input id="city" aria-label="City">`,
    );
    const first = await agent.fill("#bio", "Ada", SOON);
    expectRefusal(first, "USER_ACTIVE", "approval_pending", "committed");
    expect(first.error.details.held).toBeDefined();
    const second = await agent.fill("#city", "London", SOON);
    expectPending(second);
    expect(second.error.details.held).toBeUndefined();
    expect(await (await rig.tabOf(agent)).evaluate("city.value")).toBe("");
  });

  test("a script, a dialog, a drop, an upload, Enter and an address that writes each go through after one yes", async () => {
    writeFileSync(join(rig.pillion.cwd, "a.csv"), "a");
    const agent = await open(`<input id="file" type="file" aria-label="File" onchange="hit('upload')">
      <p id="card" draggable="true">Card</p><p id="bin" ondragover="event.preventDefault()" ondrop="hit('drop')">Bin</p>
      <input id="chat" aria-label="Message" onkeydown="event.key === 'Enter' && hit('sent', this.value)">`);
    const script = `setTimeout(() => confirm("Delete all?") && hit("dialog"));${"\n".repeat(40)}0`;
    const ids = { context_id: agent.contextId, observation_id: agent.observationId };
    const calls: [card: RegExp, call: () => Promise<Reply>][] = [
      [
        /Run this script.*setTimeout.*There is more in this box/s,
        () => agent.call("browser_execute_js", { script, ...ids }),
      ],
      [
        /Delete all\?/,
        () =>
          until(async () => (await agent.sync()).data.dialog).then(() => agent.act({ action: "dialog", accept: true })),
      ],
      [/Drag “Card”.*Bin/s, () => agent.act({ action: "drag", target: "#card", to: "#bin" })],
      [/Upload to “File”.*a\.csv/s, () => agent.act({ action: "upload", target: "#file", files: ["a.csv"] })],
      [/Type in “Message”.*hello⏎/s, () => agent.act({ action: "type", target: "#chat", value: "hello\n" })],
      [
        /address that may change.*action=trash/s,
        () => agent.goto(new URL("/hit/trashed?action=trash", agent.url).href),
      ],
    ];
    for (const [card, call] of calls) {
      const reply = call();
      expect(await ApprovalPopup.answer(rig, "Allow once")).toMatch(card);
      succeeded(await reply);
    }
    expect(await writesTo(rig, agent)).toEqual(["dialog", "drop", "upload", "sent", "trashed"]);
  });

  test("a job, a hook and a list that is paged by a button each go through after one yes", async () => {
    const agent = await open(`<table id="list"><tr><th>Name<th>Role<tbody id="rows"></table>
      <button id="more" onclick="show()">More</button><script>
        let page = 0;
        function show() {
          rows.innerHTML = ["a", "b"].map((each) => "<tr><td>" + each + page + "<td>Reader").join("");
          more.disabled = ++page === 3;
        }
        show()</script>`);
    const ids = () => ({ context_id: agent.contextId, observation_id: agent.observationId });
    const job = agent.call("browser_job_ops", { action: "start", script: "hit('job')", ...ids() });
    expect(await ApprovalPopup.answer(rig, "Allow once")).toContain("hit('job')");
    succeeded(await job);
    await rig.site.waitFor("job");

    const reverse = await rig.pillion.mcp({ args: ["js-reverse"] });
    succeeded(await agent.sync());
    const hook = reverse.call("js_hooks", { session: agent.session, action: "add", kind: "fetch", ...ids() });
    expect(await ApprovalPopup.answer(rig, "Allow once")).toContain("Hook fetch");
    succeeded(await hook);

    succeeded(await agent.sync());
    const paging = agent.act({ action: "export_rows", target: "#list", next: "#more", output: "paged.csv" });
    expect(await ApprovalPopup.answer(rig, "Allow once")).toContain("Click “More” again and again");
    expect(succeeded(await paging).data.count).toBe(6);
  });

  test("a control that is allowed for the session covers the entries of its own form, and no others", async () => {
    const agent = await open(`<form onsubmit="hit('search'); return false"><input id="q" aria-label="Query">
      <button id="go">Search</button></form><form><input id="bio" aria-label="Bio"></form>`);
    const search = (fields = {}) => agent.click("#go", fields);
    const first = search();
    await ApprovalPopup.answer(rig, "Allow “Search”");
    succeeded(await first);
    succeeded(await agent.fill("#q", "lamps"));
    succeeded(await search());

    succeeded(await agent.fill("#bio", "planted"));
    await change(agent, `document.forms[0].onsubmit = () => (hit("autosave"), false)`);
    expectPending(await search(SOON), "committed");
    expect(await ApprovalPopup.answer(rig, "Decline")).toMatch(/Bio\nplanted/);
    expect(await writesTo(rig, agent)).toEqual(["search", "search"]);
  });

  test("a card lists the entries of a form's earlier step, and no password that Tab has led to", async () => {
    const agent = await open(`<input id="plan" aria-label="Plan"><form onsubmit="hit('joined'); return false">
      <input id="user" aria-label="User"><input type="password" aria-label="Password"><button>Join</button></form>`);
    succeeded(await agent.fill("#plan", "Gold"));
    await change(agent, "plan.remove()");
    succeeded(await agent.sync());
    const typing = agent.act({ action: "type", target: "#user", value: "ada\thunter2\t\n" });
    const first = await ApprovalPopup.answer(rig, "Allow once");
    expect(first).toMatch(/New value\nada\n.*Plan\nGold/s);
    const second = await ApprovalPopup.answer(rig, "Allow once");
    expect(second).toMatch(/“Join”.*Password\n•/s);
    expect(first + second).not.toContain("hunter2");
    succeeded(await typing);
    await rig.site.waitFor("joined");
  });

  test("the person's sign-in may post to a read-only site during a help request, long after their click", async () => {
    const target = on("read", `${rig.site.origin}/hit/signed-in`);
    const relay = rig.site.page(`<form method="post" action="${target}"></form>
      <script>setTimeout(() => document.forms[0].submit(), 3200)</script>`);
    const agent = await rig.open(`<a id="in" href="${relay}">Sign in</a>`, { show: true });
    await agent.call("browser_session", { action: "request_help", message: "Sign in", timeout_ms: 500 });
    await rig.person.click(await rig.tabOf(agent), "#in");
    await rig.site.waitFor("signed-in");
  });

  test("confirm asks on an open site too, and the card is answered by keyboard", async () => {
    const agent = await rig.open(PAY.replace("Pay<", "&lt;img src=x onerror=alert(1)&gt;Pay<"));
    const paying = agent.click("#pay", { confirm: true });
    const popup = await ApprovalPopup.open(rig);
    expect(await popup.card()).toContain("<img src=x onerror=alert(1)>Pay");
    expect(await popup.target.evaluate(`document.querySelectorAll(".approval img").length`)).toBe(0);
    await popup.tabTo("button", "Allow once");
    await rig.person.key("Return");
    succeeded(await paying);
    await popup.close();
    expect(await writesTo(rig, agent)).toEqual(["paid"]);
  });

  test("a card takes none of the person's typing", async () => {
    const agent = await open(PAY);
    const own = await rig.browser.openTab(rig.site.page(`<textarea id="essay"></textarea>`));
    await rig.person.clickInto(own, "#essay");
    await rig.person.type("before ");
    expectPending(await agent.click("#pay", SOON));
    const worker = await rig.browser.worker();
    expect(await worker.evaluate("chrome.action.getBadgeText({})")).toBe("!");
    expect(await worker.evaluate("chrome.notifications.getAll()")).toHaveProperty("approval");
    await rig.person.type("after\n");

    await until(async () => (await own.evaluate("essay.value")) === "before after\n");
    expect(await writesTo(rig, agent)).toEqual([]);
    await own.close();
  });

  test("a flow is approved once for all its rows, and that covers nothing else", async () => {
    const url = on(
      "ask",
      rig.site.page(`<label>Name <input id="who"></label>
      <button onclick="hit('added', who.value).then(() => done.textContent = 'Added ' + who.value)">Add</button><p id="done">`),
    );
    const steps = [
      { action: "goto", url },
      { action: "fill", target: 'textbox "Name"', value: "{{name}}" },
      { action: "click", target: 'button "Add"' },
      { action: "wait", type: "text", text: "Added {{name}}" },
    ];
    const [flow, rows] = ["flow.json", "rows.csv"].map((name) => join(rig.pillion.cwd, name)) as [string, string];
    writeFileSync(flow, JSON.stringify({ schema: "pillion.flow.v1", name: "add-user", params: ["name"], steps }));
    writeFileSync(rows, "name\nAda\nGrace\nEdsger\nBarbara\n");
    const agent = await open(PAY);
    const running = agent.call("browser_flow", { action: "run", flow, rows, parallel: 2 });

    expect(await ApprovalPopup.answer(rig, "Allow all 4 rows")).toMatch(/Click “Add”.*“add-user”, which has 4 rows/s);
    expect(succeeded(await running).data.done).toBe(4);
    expect(rig.site.hits("added").sort()).toEqual(["Ada", "Barbara", "Edsger", "Grace"]);
    succeeded(await agent.sync());
    expectPending(await agent.click('button "Add"', SOON));
  });

  test("no page, input, script or setting answers a card or loosens the person's mode", async () => {
    const popup = await ApprovalPopup.open(rig);
    await popup.tabTo("summary", "Sites");
    await rig.person.key("Return");
    await popup.tabTo("[aria-label=Site]");
    await rig.person.type("own.localhost\n");
    await until(async () => (await popup.text()).includes("1 listed"));
    await popup.close();

    const { extensionId } = rig.browser;
    const address = `chrome-extension://${extensionId}/popup.html`;
    const tries = `
      for (const type of ["answer", "mode"]) {
        const message = { type, event: type, id: "1", answer: "site", site: "own.localhost", mode: "open" };
        postMessage(message, "*");
        try { chrome.runtime.connect("${extensionId}").postMessage(message) } catch {}
      }
      document.body.append(Object.assign(document.createElement("iframe"), { src: "${address}" }));`;
    const agent = await rig.open(on("own", rig.site.page(PAY)), { show: true });
    expectPending(await agent.click("#pay", SOON));
    const shown = await ApprovalPopup.open(rig);
    await shown.card();

    // The popup is open and has the focus, and another session has a tab on an open site.
    const helper = await rig.open(`<button id="b">Allow once</button>`);
    for (const key of ["Tab", "Tab", "Enter"]) await helper.act({ action: "press", target: "#b", key });
    succeeded(await helper.sync());
    const ids = { context_id: helper.contextId, observation_id: helper.observationId };
    succeeded(await helper.call("browser_execute_js", { script: `${tries}; 0`, ...ids }));
    await shown.close();
    await change(agent, tries.replace(/document.body.*/, ""));

    for (const args of [
      ["unset", "ask_sites"],
      ["set", "allow_sites", "*", "chrome-extension:", "javascript:"],
    ])
      expect((await rig.cli("config", ...args)).code).toBe(0);
    for (const url of [address, "javascript:pay.click()"])
      expectRefusal(await agent.goto(url), "FORBIDDEN", "site_denied");
    expectRefusal(await agent.call("browser_tab_lifecycle", { action: "create", url: address }), "FORBIDDEN");
    expectPending(await agent.click("#pay", { ...SOON, confirm: false }));

    // The popup's page in a tab is not the popup.
    const inTab = await rig.browser.openTab(address);
    const port = `new Promise((done) => {
      const port = chrome.runtime.connect();
      port.onMessage.addListener(() => done("served"));
      port.onDisconnect.addListener(() => done("refused"));
    })`;
    expect(await inTab.evaluate(port)).toBe("refused");
    await inTab.close();

    await rig.cli("daemon", "stop");
    await rig.cli("daemon", "start");
    const later = await until(() => rig.open(on("own", rig.site.page(PAY))));
    expectPending(await later.click("#pay", SOON));
    expect(await writesTo(rig, later)).toEqual([]);

    // Nor does the same browser's debugging port lead round the mode.
    const byPort = await rig.open(on("own", rig.site.page(PAY)), { mode: "cdp", cdp_url: rig.browser.httpUrl });
    expectRefusal(await byPort.click("#pay"), "FORBIDDEN", "approval_unavailable");
  }, 60_000);
});
