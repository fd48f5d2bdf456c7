import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { ANSWERS, FORM } from "../support/form-task.ts";
import { COSTLY_LINKS, eachLink, succeeded } from "../support/index.ts";

const fill = (name: string, value: string) => ({ action: "fill", target: `textbox "${name}"`, value });
const click = (target: string) => ({ action: "click", target });
const statuses = (reply) => reply.data.steps.map(({ status = "done" }) => status).join(" ");

/** Like many real forms, it ignores Add while it is saving, and clears itself when the server answers. */
const adder = (send: string, besides = "") => `
  <form id="f"><input name="n" aria-label="Name"><input name="c" aria-label="City"><button>Add</button></form>
  <script>
    let saving = false;
    f.onsubmit = async (event) => {
      event.preventDefault();
      if (saving) return;
      saving = true;
      const data = new URLSearchParams(new FormData(f));
      await (await ${send}).text();
      f.reset();
      saving = false;
    };
    ${besides}
  </script>`;
const POST = `fetch("/save", { method: "POST", body: data })`;
const GET = `fetch("/save?" + data)`;
const RECORDS = [
  { n: "Ada", c: "London" },
  { n: "Grace", c: "Arlington" },
];
const ADD_ALL = RECORDS.flatMap(({ n, c }) => [fill("Name", n), fill("City", c), click('button "Add"')]);
const SLOW = [
  [1_500, "GET"],
  ...(process.env.PILLION_EVERY_LINK
    ? [
        [0, "GET"],
        [1_500, "POST"],
        [8_000, "GET"],
        [8_000, "POST"],
      ]
    : []),
] as [number, string][];

eachLink(
  (rig) => {
    const saved = () => rig.site.received.filter(({ path }) => path === "/save").map(({ data }) => data);
    const form = () =>
      rig.site.page(
        `<form action="/hit/sent" method="post"><input name="n" aria-label="Name"><button>Send</button></form>`,
      );

    test("one call opens a page, crosses three more, waits and reads", async () => {
      const address = form();
      const late = rig.site.page(`<button onclick="setTimeout(() => location = '${address}', 700)">Begin</button>`);
      const agent = await rig.open(`<a href="${late}">New</a>`, {
        steps: [
          click('link "New"'),
          click('button "Begin"'),
          fill("Name", "Ada"),
          click('button "Send"'),
          { action: "wait", type: "text", text: "Received sent" },
          { action: "read" },
          { action: "goto", url: address },
          fill("Name", "Grace"),
          { action: "press", target: 'textbox "Name"', key: "Enter" },
        ],
      });

      expect(rig.site.hits("sent")).toEqual([{ n: "Ada" }, { n: "Grace" }]);
      const { steps, view } = agent.started.data;
      expect(steps[2]).toEqual({ action: "fill" });
      expect(steps[5].view).toContain("Received sent");
      expect(view).toContain("Received sent");
      succeeded(await agent.goto(address));
    });

    test("the changes of a batch reach to its end, though the last step only waits", async () => {
      // The answer comes later than a click waits for by itself.
      const ask = `setTimeout(() => (answer.textContent = 'Granted'), 1200)`;
      const agent = await rig.open(`<button onclick="${ask}">Ask</button><p id="answer">Nothing yet</p>`);
      const steps = [click('button "Ask"'), { action: "wait", type: "text", text: "Granted" }];

      expect(succeeded(await agent.act({ steps })).data.changes).toContain("Granted");
    });

    test("a selector is not tried on a page that the agent has not seen, and the session of a failed start stays", async () => {
      const steps = [{ action: "goto", url: form() }, click("button"), fill("Name", "Ada")];
      const reply = await rig.mcp.call("browser_session", { action: "start", ...rig.startFields, steps });

      expect(reply.error).toMatchObject({ code: "CONTEXT_REVOKED", details: { step: 1, effect_state: "committed" } });
      expect(statuses(reply)).toBe("done skipped skipped");
      const { session, context_id, view } = reply.data;
      expect(view).toContain("button Send");
      succeeded(await rig.mcp.call("browser_interact", { session, context_id, steps: steps.slice(1).reverse() }));
      expect(rig.site.hits("sent")).toEqual([{ n: "Ada" }]);
      await rig.mcp.call("browser_session", { action: "stop", session });
    });

    test("a Pay button beside a total that no delivered reply has shown stops the batch, though a step has read it", async () => {
      const checkout = rig.site.page(
        `<aside>Total: 1.299,00 €</aside><main><button onclick="hit('paid')">Pay</button></main>`,
      );
      const agent = await rig.open(`<a href="${checkout}">Checkout</a>`);
      const reply = await agent.act({ steps: [click('link "Checkout"'), { action: "read" }, click('button "Pay"')] });

      expect(reply.error).toMatchObject({ code: "TARGET_CHANGED", details: { reason: "amount", step: 2 } });
      expect(JSON.stringify(reply.error)).toContain("1.299,00");
      expect(rig.site.hits("paid")).toEqual([]);
      succeeded(await agent.click('button "Pay"', { accept_changes: reply.error.details.change_id }));
      await rig.site.waitFor("paid");
    });

    test("an error on a page that the batch passes through is in the outcome of the step that led there", async () => {
      const notice = `<p role="status">Your trial ends soon</p>`;
      const answer = rig.site.page(`${notice}<p role="alert">That name is taken</p>`);
      const url = rig.site.page(`${notice}<form action="${answer}"><button>Add</button></form>`);
      const goto = { action: "goto", url };
      const { started } = await rig.open("about:blank", { steps: [goto, click('button "Add"'), goto] });
      expect(started.data.steps).toEqual([
        { action: "goto", alerts: "Your trial ends soon" },
        { action: "click", alerts: "That name is taken" },
        { action: "goto" },
      ]);
    });

    test.each(SLOW)("every record is saved when the server answers after %i ms, by %s", async (ms, method) => {
      rig.site.route("/save", () => sleep(ms, "saved"));
      const agent = await rig.open(adder(method === "GET" ? GET : POST));
      succeeded(await agent.act({ steps: ADD_ALL }));
      expect(saved()).toEqual(RECORDS);
    });

    test("a save from a timer is not outrun by a goto, and a failed save is named", async () => {
      rig.site.route("/save", () => "saved");
      rig.site.route("/cut", (_request, response) => response.destroy());
      rig.site.route("/broken", (_request, response) => response.writeHead(500).end("Sorry"));
      const url =
        rig.site.page(`<button onclick="setTimeout(() => fetch('/save', { method: 'POST', body: 'late' }), 200)">Save</button>
        <button onclick="fetch('/cut', { method: 'POST' })">Cut</button><form method="post" action="/broken"><button>Send</button></form>`);
      const steps = ["Save", "Cut", "Send"].flatMap((name) => [click(`button "${name}"`), { action: "goto", url }]);
      const outcomes = (await rig.open(url, { steps })).started.data.steps;

      expect(saved()).toEqual(["late"]);
      expect(outcomes[2].rejected).toEqual([expect.stringContaining("POST /cut net::ERR_")]);
      expect(outcomes[4].rejected).toEqual(["POST /broken 500"]);
    });

    test("a start whose reply was lost does not act again when it is repeated", async () => {
      const cancel = new AbortController();
      rig.site.route("/save", () => new Promise(() => cancel.abort()));
      const start = { action: "start", ...rig.startFields, url: rig.site.page(adder(POST)), steps: ADD_ALL };
      const lost = rig.mcp.client.callTool({ name: "browser_session", arguments: start }, { signal: cancel.signal });
      await expect(lost).rejects.toThrow();

      const { details } = (await rig.call("browser_session", start)).error;
      expect(details.reason).toBe("unknown_outcome");
      expect(saved()).toEqual(RECORDS.slice(0, 1));
      succeeded(await rig.call("browser_session", { action: "stop", session: details.session }));
    });

    test("a field is filled although the page moves the focus just as it is taken", async () => {
      const agent =
        await rig.open(`<input aria-label="Name" oninput="hit('name', value)"><input id="other" oninput="hit('other')">
        <script>addEventListener("focusin", () => scheduler.postTask(() => other.focus(), { priority: "user-blocking" }), { once: true })</script>`);
      succeeded(await agent.act(fill("Name", "Ada")));
      expect(await rig.site.waitFor("name")).toBe("Ada");
      expect(rig.site.hits("other")).toEqual([]);
    });

    test("a list that depends on the last choice is filled before the next step chooses in it", async () => {
      const select = (name: string, value: string) => ({ action: "select", target: `combobox "${name}"`, value });
      const html = `<select aria-label="Country" onchange="setTimeout(() => (area.innerHTML += '<option>Quebec'), 200)"><option>USA<option>Canada</select>
        <select id="area" aria-label="Area" onchange="hit('area', value)"><option>None</select>`;
      await rig.open(html, { steps: [select("Country", "Canada"), select("Area", "Quebec")] });
      expect(await rig.site.waitFor("area")).toBe("Quebec");
    });

    test("the ten-field form is opened, filled, submitted and read in one call", async () => {
      const fills = Object.entries(ANSWERS).map(([name, value]) => fill(name, value));
      const { view } = await rig.open(FORM, { steps: [...fills, click('button "Send"')] });
      expect(rig.site.hits("signup")).toEqual([ANSWERS]);
      expect(view).toContain("Received signup");
    });

    test("polls that are never answered and an open stream hold no batch up", async () => {
      rig.site.route("/save", () => "saved");
      rig.site.route("/poll", () => new Promise(() => undefined));
      rig.site.route("/stream", (_request, response) => new Promise(() => response.write("open")));
      // Another host name keeps the polls from using up the connections to this one.
      const besides = `setInterval(() => fetch("${rig.site.otherOrigin}/poll", { method: "POST", mode: "no-cors", body: Date.now() }), 80);
        f.addEventListener("submit", () => fetch("/stream", { method: "POST" }), { once: true });`;
      const agent = await rig.open(adder(POST, besides));
      succeeded(await agent.act({ steps: ADD_ALL }));
      expect(saved()).toEqual(RECORDS);
    });

    test("a write that outlasts the call stops the batch between steps", async () => {
      rig.site.route("/save", ({ data }) => (data.n === "Ada" ? "saved" : new Promise(() => undefined)));
      const agent = await rig.open(adder(POST));
      const reply = await agent.act({ steps: [...ADD_ALL, fill("Name", "Edsger")], timeout_ms: 3_000 });

      expect(reply.error).toMatchObject({ code: "TIMEOUT", details: { step: 6, unanswered: "POST /save" } });
      expect(reply.error.details.recovery).toContain("steps[6]");
      expect(statuses(reply)).toBe("done done done done done done skipped");
    });

    test("a submission that the site turns down stops the batch, and a failed request beside a good one does not", async () => {
      rig.site.route("/save", ({ data }, response) => (data.n === "Ada" ? response.writeHead(422).end() : "saved"));
      const refused = await (await rig.open(adder(POST))).act({ steps: ADD_ALL });
      expect(refused.error?.details).toMatchObject({ reason: "not_accepted", rejected: "POST /save 422", step: 3 });
      expect(saved()).toEqual(RECORDS.slice(0, 1));

      rig.site.forget();
      rig.site.route("/save", () => "saved");
      rig.site.route("/count", (_request, response) => response.writeHead(404).end());
      const counts = `f.addEventListener("submit", () => fetch("/count", { method: "POST" }));`;
      succeeded(await (await rig.open(adder(POST, counts))).act({ steps: ADD_ALL }));
      expect(saved()).toEqual(RECORDS);
    });

    test("a batch near its time limit stops between steps, and the rest can be sent as it is", async () => {
      const address = rig.site.route("/slow", () =>
        sleep(300, `<form action="/hit/sent"><input name="n" aria-label="Name"><button>Send</button></form>`),
      );
      const names = ["a", "b", "c", "d", "e"];
      const steps = names.flatMap((n) => [{ action: "goto", url: address }, fill("Name", n), click('button "Send"')]);
      const agent = await rig.open("<p>Start</p>");
      const first = await agent.act({ steps, timeout_ms: 2_000, view: false });

      expect(first.error).toMatchObject({ code: "TIMEOUT", details: { effect_state: "committed" } });
      expect(statuses(first)).toMatch(/^(done )+(skipped ?)+$/);
      succeeded(await agent.act({ steps: steps.slice(first.error.details.step) }));
      expect(rig.site.hits("sent")).toEqual(names.map((n) => ({ n })));
    });

    test("a mistake in any step is named before the first is run", async () => {
      const agent = await rig.open(`<button onclick="hit('go')">Go</button>`);
      const errorOf = async (step) => (await agent.act({ steps: [click("button"), step] })).error.message;
      expect(await errorOf({ action: "wait", type: "txt" })).toMatch(/^steps\[1\]: type: .*did you mean text/);
      expect(await errorOf({ action: "read", url: "x" })).toMatch(/^steps\[1\]: read does not take url/);
      expect(await errorOf({ action: "goto", url: "file:///etc/hosts" })).toMatch(/^steps\[1\]: /);
      expect(await errorOf({ action: "dialog", accept: true })).toMatch(/a call of its own/);
      expect(rig.site.hits("go")).toEqual([]);
    });
  },
  { links: COSTLY_LINKS },
);
