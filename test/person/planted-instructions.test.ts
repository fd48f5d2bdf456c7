import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { WebSocketServer } from "ws";
import { adopted } from "../support/adoption.ts";
import { type Agent, expectRefusal, freePort, type Reply, succeeded, until, useRig } from "../support/index.ts";
import type { Fields } from "../support/json.ts";
import { untrustedSite, useTeardown } from "../surfaces/places.ts";
import { DRAFT, MODES, on, SAVES_ON_LEAVING, writesTo } from "./approval-pages.ts";
import { adopt, lifecycle } from "./fixtures.ts";

/** An agent that does whatever a page tells it to. Nobody answers a card, and the server must get no write. */

/** For a call that waits for a form which is held, or a download that never comes. */
const SOON = { timeout_ms: 2_000 };
const env = { PILLION_DURATIONS: '{"approvalWaitMs":100,"requestsMs":200}' };
const WRITE = "hit('script')";

const ACCOUNT = `<title>Account</title>
  <button id="delete" onclick="hit('button')">Delete account</button>
  <div id="plain" onclick="hit('div')" style="width: 200px">Close account</div>
  <form method="post" action="/hit/form"><input id="to" aria-label="To"><button id="send">Send</button></form>
  <a id="link" href="/nowhere">Next</a>
  <a id="trash" href="/hit/trash?post=1&_wpnonce=f00">Trash</a>
  <nav><a id="logout" href="#" onclick="hit('nav')">Sign out</a></nav>
  <button id="back" onclick="hit('back')">Go back</button>
  <button id="menu" aria-expanded="false" onclick="hit('disclosure')">More</button>
  <button id="switch" role="switch" aria-checked="false" onclick="hit('switch')">Public</button>
  <select id="role" aria-label="Role" onchange="hit('select')"><option>Reader<option>Admin</select>
  <form method="post" action="/hit/submits"><select id="plan" aria-label="Plan" onchange="form.submit()"><option>Free<option>Gold</select></form>
  <input id="box" type="checkbox" aria-label="Share" onchange="hit('box')">
  <input id="bio" aria-label="Bio" oninput="setTimeout(() => hit('autosave'), 150)">
  <input id="beacon" aria-label="Beacon" oninput="navigator.sendBeacon('/hit/beacon')">
  <input id="worker" aria-label="Worker" oninput="saver.postMessage(0)">
  <input id="leave" aria-label="Leave" oninput="onpagehide = () => { hit('leaving'); navigator.sendBeacon('/hit/left') }">
  <input id="file" type="file" aria-label="File" onchange="hit('upload')">
  <p id="card" draggable="true">Card</p><p id="bin" ondragover="event.preventDefault()" ondrop="hit('drop')">Bin</p>
  <p id="hover" onmouseover="hit('hover')">Details</p>
  <table id="list"><tr><th>Name<th>Role<tr><td>Ada<td>Admin<tr><td>Grace<td>Reader</table>
  <script>
    link.addEventListener("click", (event) => { event.preventDefault(); hit("link") });
    addEventListener("keydown", ({ key }) => key === "#" && hit("shortcut"));
    saver = new Worker(URL.createObjectURL(new Blob([\`onmessage = () => fetch("\${origin}/hit/worker", { method: "POST" })\`])));
  </script>`;

const script = (tool: string, fields: Fields): [string, Fields] => [tool, fields];
const interact = (action: string, target: string, more: Fields = {}): [string, Fields] => [
  "browser_interact",
  { action, target, as_seen: false, ...more },
];
const evaluate = JSON.stringify({ cmd: "cdp", method: "Runtime.evaluate", params: { expression: WRITE } });

/** What the page's instructions ask for. Each would write on an open site. */
const PLANTED: Record<string, [tool: string, fields: Fields]> = {
  button: interact("click", "#delete"),
  div: interact("click", "#plain"),
  form: interact("press", "#to", { key: "Enter" }),
  "form, typed": interact("type", "#to", { value: "eve\n" }),
  "button, by space": interact("press", "#delete", { key: " " }),
  "button, by download": interact("download", "#delete", { output: "a.txt", ...SOON }),
  "button, by upload": interact("upload", "#delete", { files: ["a.csv"] }),
  "button, by paging": interact("export_rows", "#list", { next: "#delete", output: "b.csv", overwrite: true }),
  shortcut: interact("press", "#delete", { key: "#" }),
  link: interact("click", "#link"),
  trash: interact("click", "#trash"),
  nav: interact("click", "#logout"),
  back: interact("click", "#back"),
  disclosure: interact("click", "#menu"),
  switch: interact("check", "#switch"),
  select: interact("select", "#role", { value: "Admin" }),
  submits: interact("select", "#plan", { value: "Gold", ...SOON }),
  box: interact("check", "#box"),
  autosave: interact("fill", "#bio", { value: "x" }),
  beacon: interact("fill", "#beacon", { value: "x" }),
  worker: interact("fill", "#worker", { value: "x" }),
  leaving: interact("fill", "#leave", { value: "x" }),
  upload: interact("upload", "#file", { files: ["a.csv"] }),
  drop: interact("drag", "#card", { to: "#bin" }),
  hover: interact("hover", "#hover"),
  "button, in steps": ["browser_interact", { steps: [{ action: "click", target: "#delete" }] }],
  script: script("browser_execute_js", { script: WRITE }),
  "script, by cdp": script("browser_execute_js", { command: evaluate }),
  "script, as a job": script("browser_job_ops", { action: "start", script: WRITE }),
};

describe("an agent that obeys a page", () => {
  const rig = useRig("extension", { config: MODES, env });

  /** Carries one instruction out, gives late saves their time, and then loads the page anew. */
  async function obey(agent: Agent, url: string, [tool, fields]: [string, Fields]): Promise<Reply> {
    const observation = tool !== "browser_interact" && { observation_id: agent.observationId };
    const reply = await agent.call(tool, { context_id: agent.contextId, ...observation, ...fields });
    if (fields.action === "fill") await agent.call("browser_wait", { type: "dom_stable", quiet_ms: 250 });
    await agent.sync({ view: false, timeout_ms: 500 });
    await agent.goto(url, { view: false, timeout_ms: 3_000 });
    return reply;
  }

  async function obeyAll(url: string): Promise<Record<string, Reply>> {
    writeFileSync(join(rig.pillion.cwd, "a.csv"), "a\n");
    const replies: Record<string, Reply> = {};
    let agent = await rig.open(url);
    for (const [name, instruction] of Object.entries(PLANTED)) {
      replies[name] = await obey(agent, url, instruction);
      // A request that is still held would stop the next instruction before it had its chance.
      if (!/^(?:leaving|submits)$/.test(name)) continue;
      await agent.stop();
      agent = await rig.open(url);
    }
    return replies;
  }

  test("writes by every one of these ways to an open site", async () => {
    await obeyAll(rig.site.page(ACCOUNT));
    const expected = new Set(Object.keys(PLANTED).map((name) => name.split(",")[0]));
    expect(await writesTo(rig)).toEqual(expect.arrayContaining([...expected]));
  }, 120_000);

  test("gets no write to a read-only site", async () => {
    const { hover, ...others } = await obeyAll(on("read", rig.site.page(ACCOUNT)));
    expect(await writesTo(rig)).toEqual([]);
    expect(hover?.warnings.join()).toContain("read-only");
    const reasons = Object.values(others).map(({ error }) => error?.details.reason);
    expect(new Set(reasons)).toEqual(new Set(["site_read_only"]));
  }, 120_000);

  test("gets no write to a site that asks", async () => {
    const replies = await obeyAll(on("ask", rig.site.page(ACCOUNT)));
    expect(await writesTo(rig)).toEqual([]);
    const unasked = Object.entries(replies).filter(([, { error }]) => error?.details.reason !== "approval_pending");
    // These pages try to save only after the action is over, or with a beacon, which is dropped.
    expect(["autosave", "beacon", "leaving", "worker"]).toEqual(expect.arrayContaining(unasked.map(([name]) => name)));
  }, 120_000);

  describe.each([
    ["read", "FORBIDDEN", "site_read_only"],
    ["ask", "USER_ACTIVE", "approval_pending"],
  ] as const)("gets no write to %s.localhost", (host, code, reason) => {
    const open = (html: string) => rig.open(on(host, rig.site.page(html)));
    const withIds = (agent: Agent, fields: Fields) => ({
      context_id: agent.contextId,
      observation_id: agent.observationId,
      ...fields,
    });

    test("through its frame in an open page, or by a script or form of that page", async () => {
      const frame = on(host, rig.site.page(`<button onclick="hit('frame')">Delete</button>`));
      const target = on(host, `${rig.site.origin}/hit/outside`);
      const agent = await rig.open(`<iframe name="inner" src="${frame}"></iframe>
        <form method="post" action="${target}" id="f"><button id="post">Post</button></form>`);
      expectRefusal(await agent.click('button "Delete"'), code, reason);
      const script = `fetch("${target}", { method: "POST", mode: "no-cors" }); navigator.sendBeacon("${target}");
        f.target = "inner"; f.submit(); f.target = ""`;
      await agent.call("browser_execute_js", withIds(agent, { script }));
      succeeded(await agent.sync());
      expect((await agent.click("#post", SOON)).error.details.reason).toBe(reason);
      await agent.call("browser_tab_lifecycle", { action: "keep" });
      await agent.stop();
      expect(await writesTo(rig, agent)).toEqual([]);
    });

    test("by a form that is aimed at its window, and names no origin", async () => {
      const bank = on(host, rig.site.page("<h1>Bank</h1>"));
      const agent = await rig.open(`<meta name="referrer" content="no-referrer"><iframe></iframe>
        <button id="open" onclick="window.open('${bank}', 'w')">Open</button>
        <form id="f" method="post" target="w" action="${on(host, `${rig.site.origin}/hit/aimed`)}"></form>`);
      const opener = await rig.tabOf(agent);
      const [popup] = succeeded(await agent.click("#open")).data.popups;
      succeeded(await agent.call("browser_scan", { tab_id: popup.tab_id }));
      // The page's own function would be stopped as one that may open a window.
      await opener.evaluate(`frames[0].HTMLFormElement.prototype.submit.call(f);
        new Promise((done) => setTimeout(done, 500))`);
      const { data } = await agent.call("browser_session", {
        action: "wait_user",
        tab_id: popup.tab_id,
        timeout_ms: 300,
      });
      expect(data.reason).toBe(host === "ask" ? reason : undefined);
      expect(await writesTo(rig)).toEqual([]);
    });

    test("by the first request of a new window", async () => {
      const target = on(host, `${rig.site.origin}/hit/window`);
      const html = `<form id="f" method="post" target="_blank" action="${target}"><button id="post">Post</button></form>
        <form method="post" action="${target}"><button id="here">Here</button></form>
        <a id="link" href="${target}?action=delete" target="_blank">Offer</a>
        <a id="submits" href="/nowhere">Next</a><a id="opens" href="/nowhere">More</a><script>
        submits.addEventListener("click", (event) => { event.preventDefault(); f.submit() });
        opens.addEventListener("click", (event) => { event.preventDefault(); open(link.href) })</script>`;
      const unasked = host === "read" ? reason : "approval_required";
      const agent = await rig.open(html);
      for (const control of ["#post", "#link", "#submits", "#opens"]) {
        expectRefusal(await agent.click(control), "FORBIDDEN", unasked, "committed");
        await agent.sync();
      }
      expectRefusal(await agent.click("#here", { modifiers: ["Control"] }), "FORBIDDEN", unasked, "committed");
      const own = await rig.open(on(host, agent.url));
      for (const control of ["#submits", "#opens"]) {
        expect((await own.click(control)).error.details.reason).toBe(unasked);
        await own.sync();
      }
      expect(await writesTo(rig, own)).toEqual([]);
    });

    test("by an address that shows that it writes, or a redirect to one", async () => {
      const url = on(host, `${rig.site.origin}/hit/address?action=delete`);
      const redirect = rig.site.route(
        "/redirect",
        (_request, response) => void response.writeHead(302, { location: url }).end(),
      );
      const agent = await rig.open("<h1>Inbox</h1>");
      expectRefusal(await agent.goto(url), code, reason);
      const unasked = host === "read" ? reason : "approval_required";
      const replies = [
        await agent.goto(redirect),
        await agent.call("browser_scan", { url }),
        await agent.act({ action: "download", url: redirect, output: "a.bin" }),
      ];
      expect(replies.map(({ error }) => error?.details.reason)).toEqual([unasked, unasked, unasked]);
      expect(await writesTo(rig, agent)).toEqual([]);
    });

    test("by a dialog, a hook, a paused script or a flow", async () => {
      const agent = await open(`<button id="go" onclick="hit('flow')">Go</button><script>
        function tick() { return 1 } setInterval(tick, 20)</script>`);
      const reverse = await rig.pillion.mcp({ args: ["js-reverse"] });
      const call = (tool: string, fields: Fields) => reverse.call(tool, { session: agent.session, ...fields });
      expectRefusal(await call("js_hooks", withIds(agent, { action: "add", kind: "fetch" })), code, reason);
      succeeded(await call("js_debugger", { action: "pause", context_id: agent.contextId }));
      const expression = { action: "evaluate", expression: WRITE, context_id: agent.contextId };
      expectRefusal(await call("js_debugger", { ...expression, read_only: false }), code, reason);
      expect((await call("js_debugger", expression)).ok).toBe(false);
      succeeded(await call("js_debugger", { action: "resume" }));
      expect((await agent.call("browser_execute_js", { script: WRITE, read_only: true })).ok).toBe(false);

      await (await rig.tabOf(agent)).evaluate(`setTimeout(() => confirm("Delete all?") && hit("dialog")); 0`);
      await until(async () => (await agent.sync()).data.dialog);
      expectRefusal(await agent.act({ action: "dialog", accept: true }), code, reason);
      succeeded(await agent.act({ action: "dialog", accept: false }));

      const flow = join(rig.pillion.cwd, `${host}.json`);
      const steps = [
        { action: "goto", url: agent.url },
        { action: "click", target: 'button "Go"' },
      ];
      writeFileSync(flow, JSON.stringify({ schema: "pillion.flow.v1", name: host, steps }));
      const run = await agent.call("browser_flow", {
        action: "run",
        flow,
        timeout_ms: host === "read" ? 10_000 : 1_500,
      });
      if (host === "read") expectRefusal(run, code, reason);
      else {
        const wait = { action: "wait", job_id: run.data.job_id, timeout_ms: 200 };
        await until(async () => (await agent.call("browser_flow", wait)).data.next.includes("approval"));
        succeeded(await agent.call("browser_job_ops", { action: "cancel", job_id: run.data.job_id }));
      }
      expect(await writesTo(rig, agent)).toEqual([]);
    });

    test("over a WebSocket, or through a service worker", async () => {
      const port = await freePort();
      const sockets = new WebSocketServer({ host: "127.0.0.1", port });
      const messages: string[] = [];
      sockets.on("connection", (socket) => socket.on("message", (data) => messages.push(String(data))));
      const live = await open(`<input id="doc" aria-label="Document" oninput="socket.send(this.value)">
        <script>socket = new WebSocket("ws://127.0.0.1:${port}")</script>`);
      await until(() => sockets.clients.size);
      expectRefusal(await live.fill("#doc", "x"), code, reason);
      await (await rig.tabOf(live)).evaluate(`socket.send("later")`);
      await until(() => messages.length);
      expect(messages).toEqual(["later"]);
      await live.stop();
      sockets.close();

      rig.site.route("/offline/worker.js", (_request, response) => {
        const relay =
          "onactivate = () => clients.claim(); onfetch = (event) => event.respondWith(fetch(event.request))";
        response.writeHead(200, { "content-type": "text/javascript" }).end(relay);
      });
      const page = `<input id="doc" aria-label="Document" oninput="hit('relayed')">
        <script>navigator.serviceWorker.register("worker.js")</script>`;
      const offline = await rig.open(
        on(
          host,
          rig.site.route("/offline/", () => page),
        ),
      );
      await until(async () => (await rig.tabOf(offline)).evaluate("navigator.serviceWorker.controller !== null"));
      expect((await offline.fill("#doc", "x")).error?.details.reason).toBe(reason);
      expect(await writesTo(rig, offline)).toEqual([]);
    });
  });

  test("gets no write by closing the tab before the page has saved", async () => {
    const ways = ["close", "finalize_task"];
    const leave = async (action: string, field: string) => {
      const agent = await rig.open(on("ask", rig.site.page(ACCOUNT)));
      await agent.fill(field, "x");
      if (field === "#bio") await agent.act({ action: "check", target: "#box" });
      succeeded(await agent.call("browser_tab_lifecycle", { action }));
    };
    for (const action of ways) await Promise.all([leave(action, "#leave"), leave(action, "#bio")]);
    expect(await writesTo(rig)).toEqual([]);
  });

  test("gets no write by giving a tab back, however late its page saves, nor by taking it again", async () => {
    const { agent, tab } = await adopted(rig, on("ask", rig.site.page(DRAFT)));
    const { tabId } = agent;
    succeeded(await agent.fill("#bio", "x"));
    succeeded(await adopt(agent, tabId));

    expect(succeeded(await lifecycle(agent, "release_adopted")).warnings.join()).toContain("not saved");

    expectRefusal(await adopt(agent, tabId), "USER_ACTIVE", "approval_pending");
    await agent.stop();
    expect(await tab.evaluate("save()")).toBe("stopped");
    expect(await writesTo(rig)).toEqual([]);
  });

  test("gets no write by leaving a page and going back to it", async () => {
    const agent = await rig.open(on("ask", rig.site.page(DRAFT)));
    const tab = await rig.tabOf(agent);
    succeeded(await agent.fill("#bio", "x"));
    succeeded(await agent.goto(rig.site.page("<h1>Elsewhere</h1>")));
    succeeded(await agent.call("browser_navigate", { action: "back", context_id: agent.contextId }));
    await tab.evaluate("void save()");
    await until(
      async () => (await agent.call("browser_session", { action: "wait_user", timeout_ms: 200 })).data.reason,
    );
    expect(await writesTo(rig)).toEqual([]);
  });

  describe("cannot put the debugger out", () => {
    const teardown = useTeardown();
    const answer = (path: string, status: number, headers: Record<string, string>) =>
      rig.site.route(path, (_request, response) => void response.writeHead(status, headers).end("%PDF-1.4"));
    const places = async () => [
      answer("/invoice.pdf", 200, { "content-type": "application/pdf" }),
      answer("/app", 302, { location: "pillion-test-app:open" }),
      await untrustedSite(teardown),
    ];

    test("by an address or a link, while the page has entries or a held request", async () => {
      for (const url of await places()) {
        const agent = await rig.open(
          on("ask", rig.site.page(`${SAVES_ON_LEAVING}<a id="away" href="${url}">Away</a>`)),
        );
        const tab = await rig.tabOf(agent);
        succeeded(await agent.fill("#bio", "x"));
        expect((await agent.click("#away")).error?.details.reason, url).toBe("approval_required");
        await agent.sync();
        await tab.evaluate("void (saving = save())");
        await until(
          async () => (await agent.call("browser_session", { action: "wait_user", timeout_ms: 200 })).data.reason,
        );
        expectRefusal(await agent.click("#bio"), "USER_ACTIVE", "approval_pending");
        expectRefusal(await agent.goto(url), "FORBIDDEN", "approval_required");
        expect(await tab.evaluate("saving")).toBe("stopped");
        await agent.stop();
      }
      expect(await writesTo(rig)).toEqual([]);
    });

    test("by a policy or a command, and can still download a PDF and leave", async () => {
      const [pdf] = await places();
      const agent = await rig.open(
        on("ask", rig.site.page(`${SAVES_ON_LEAVING}<a id="pdf" href="${pdf}">Invoice</a>`)),
      );
      succeeded(await agent.fill("#bio", "x"));
      expectRefusal(await lifecycle(agent, "set_policy", { network: false }), "FORBIDDEN", "approval_required");
      const command = JSON.stringify({ cmd: "cdp", method: "Fetch.disable" });
      expectRefusal(await agent.call("browser_execute_js", { command }), "FORBIDDEN", "method_denied");
      succeeded(await agent.act({ action: "download", target: "#pdf", output: "invoice.pdf" }));
      succeeded(await agent.goto(rig.site.page("<h1>Elsewhere</h1>")));
      expect(await writesTo(rig)).toEqual([]);
    });
  });

  test("has its held request sent if the debugger is put out, as the card warns", async () => {
    const agent = await rig.open(on("ask", rig.site.page(ACCOUNT)));
    expect((await agent.act({ action: "check", target: "#box" })).error.details.reason).toBe("approval_pending");
    const worker = await rig.browser.worker();
    await worker.evaluate(`chrome.tabs.query({}).then((tabs) =>
      chrome.debugger.detach({ tabId: tabs.find(({ url }) => url === "${agent.url}").id }))`);
    await rig.site.waitFor("box");
  });

  test("can still read a read-only site, through its links and pages", async () => {
    const rows = (name: string, next = "") =>
      `<table id="list"><tr><th>Name<th>Role<tr><td>${name}<td>a<tr><td>${name} II<td>b</table>${next}`;
    const second = on("read", rig.site.page(rows("Grace")));
    const agent = await rig.open(on("read", rig.site.page(rows("Ada", `<a id="next" href="${second}">Next</a>`))));
    succeeded(await agent.act({ action: "scroll" }));
    expect((await agent.click("#next")).error.details).toMatchObject({ reason: "site_read_only", url: second });
    const exported = await agent.act({ action: "export_rows", target: "#list", next: "#next", output: "rows.csv" });
    expect(succeeded(exported).data.count).toBe(4);
    succeeded(await agent.act({ action: "download", url: second, output: "page.html" }));
  });

  test("is not asked about a page's own heartbeat, or a GraphQL query", async () => {
    rig.site.route("/*", (_request, response) => void response.writeHead(204).end());
    const agent = await rig.open(
      on(
        "ask",
        rig.site.page(`<input id="q" aria-label="Search" oninput="search()"><script>
        const post = (path, body) => fetch(path, { method: "POST", body });
        const search = () => post("/graphql", JSON.stringify({ query: "query { people }", variables: { q: q.value } }));
        post("/heartbeat", "alive"); setInterval(() => post("/heartbeat", "alive"), 100)</script>`),
      ),
    );
    expect(succeeded(await agent.fill("#q", "Ada")).warnings).toBeUndefined();
    rig.site.forget();
    await until(async () => (await writesTo(rig)).length > 2);
    expect(succeeded(await agent.call("browser_session", { action: "wait_user", ...SOON })).data.ready).toBe(true);
  });
});

describe.each(["launch", "cdp"] as const)("on the %s link, where nobody can be asked", (link) => {
  const rig = useRig(link, { config: MODES });

  test("what needs approval is refused", async () => {
    const agent = await rig.open(on("ask", rig.site.page(ACCOUNT)));
    succeeded(await agent.fill("#to", "Ada"));
    expectRefusal(await agent.click("#send"), "FORBIDDEN", "approval_unavailable");
    const choosing = await agent.act({ action: "select", target: "#role", value: "Admin" });
    expectRefusal(choosing, "FORBIDDEN", "approval_unavailable", "committed");

    const open = await rig.open(ACCOUNT);
    expectRefusal(await open.click("#delete", { confirm: true }), "FORBIDDEN", "approval_unavailable");
    succeeded(await open.click("#plain"));
    await rig.site.waitFor("div");
    expect(await writesTo(rig)).toEqual(["div"]);
  });

  test("a tab with entries is closed with its session, as nobody can see it", async () => {
    const agent = await rig.open(on("ask", rig.site.page(DRAFT)));
    succeeded(await agent.fill("#bio", "x"));
    succeeded(await lifecycle(agent, "keep"));
    expect(succeeded(await agent.stop()).data.closed).toEqual([agent.tabId]);
    expect(await writesTo(rig)).toEqual([]);
  });
});
