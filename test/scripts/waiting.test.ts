import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { WebSocketServer } from "ws";
import { type Agent, eachLink, freePort, type Rig, succeeded, until, useRig } from "../support/index.ts";
import type { Fields, Json } from "../support/json.ts";
import { read, resultOf, syncAndRun, verdict } from "./calls.ts";
import { heldRoute } from "./held.ts";

const TIMED_OUT = "TIMEOUT timeout_ms none";

const wait = (agent: Agent, fields: Fields) => agent.call("browser_wait", fields);
const briefly = async (agent: Agent, fields: Fields) => verdict(await wait(agent, { timeout_ms: 400, ...fields }));

function onEveryLink(rig: Rig): void {
  test("network_idle waits out a slow request, and ignores sockets and streams", async ({ onTestFinished }) => {
    const port = await freePort();
    const sockets = new WebSocketServer({ host: "127.0.0.1", port });
    onTestFinished(() => sockets.close());
    rig.site.route("/stream", (_request, response) => {
      response.writeHead(200, { "content-type": "text/event-stream" }).write("data: 1\n\n");
    });
    const held = heldRoute(rig.site, "/slow");
    const agent = await rig.open(`<button>Go</button><script>
        new WebSocket("ws://127.0.0.1:${port}").onopen = () => hit("open");
        new EventSource("/stream"); fetch("/slow").then((it) => it.text()).then(() => hit("answered"))</script>`);
    await rig.site.waitFor("open");
    const idle = { type: "network_idle", quiet_ms: 100 };
    const early = await wait(agent, { ...idle, timeout_ms: 500 });
    expect(early.error?.details.in_flight).toMatchObject([{ url: `${rig.site.origin}/slow` }]);
    succeeded(await wait(agent, { ...idle, max_inflight: 1 }));
    succeeded(await wait(agent, { ...idle, ignore_urls: ["/s*w"] }));
    const waiting = wait(agent, idle);
    held.release();
    succeeded(await waiting);
    await rig.site.waitFor("answered");
    expect(sockets.clients.size).toBe(1);
  });

  test("dom_stable honours each option", async () => {
    const agent = await rig.open(`<main><p>Still</p><p id="bar">Bar</p></main><aside id="clock"></aside>
        <script>let n = 0; setInterval(() => { clock.textContent = ++n; bar.dataset.n = n }, 20)</script>`);
    const stable = { type: "dom_stable", quiet_ms: 300 };
    const [clock, bar] = [{ ignore_selectors: ["aside"] }, { ignore_attributes: ["data-n"] }];
    const restless = [{}, clock, bar, { root_selector: "main" }, { mutation_threshold: 1 }];
    const verdicts = await Promise.all(restless.map((it) => briefly(agent, { ...stable, ...it, timeout_ms: 900 })));
    expect(verdicts).toEqual(restless.map(() => TIMED_OUT));
    const calm = [{ ...clock, ...bar }, { root_selector: "main", ...bar }, { mutation_threshold: 200 }];
    await Promise.all(calm.map(async (it) => succeeded(await wait(agent, { ...stable, ...it }))));
    expect(verdict(await wait(agent, { ...stable, root_selector: "nav" }))).toBe("TARGET_MISSING no_match none");
    expect((await wait(agent, { ...stable, ignore_selectors: ["<"] })).error?.code).toBe("INVALID_ARGUMENT");
  });

  test("logs tell of each kind once, and a planted password is in no log or file", async () => {
    const password = "planted Pw&ZQXJ";
    const frame = rig.site.crossOriginPage(`<script>console.info("from the frame")</script>`);
    const agent = await rig.open(`<iframe src="${frame}"></iframe><input id="pw" type="password">
        <button id="go" onclick="leak(pw.value)">Go</button><script>console.log("%cat %s", "color: red", "load", [1]);
        function leak(value) {
          console.warn(value, { typed: value, token: "never-typed" }); pillionBridge(JSON.stringify({ value }));
          alert(value); fetch("/missing?q=" + encodeURIComponent(value) + "&api_key=never-typed");
          throw new Error("refused " + value);
        }</script>`);
    const logs = async (fields = {}): Promise<Json> => succeeded(await agent.call("browser_logs", fields)).data;
    const first = await logs({ kinds: ["console"] });
    expect(first.entries.map(({ text }: Json) => text).sort()).toEqual(["at load [1]", "from the frame"]);
    const policies = { action: "set_policy", bridge: true, dialog: "capture" };
    succeeded(await agent.call("browser_tab_lifecycle", policies));
    succeeded(await agent.fill("#pw", password));
    const clicked = succeeded(await agent.click("#go", { network_observation: true, idempotency_key: "go" }));
    expect(clicked.data.network_observation).toMatchObject({ idle: true, failed: 1, requests: [{ status: 404 }] });

    const { entries, cursor } = await logs({ cursor: first.cursor });
    expect(entries.map(({ kind }: Json) => kind).sort()).toEqual(["bridge", "console", "dialog", "error", "request"]);
    expect((await logs({ cursor })).entries).toEqual([]);
    expect((await logs({ query: "d Pw" })).entries).toEqual([]);
    const files = readdirSync(rig.pillion.home, { recursive: true, encoding: "utf8" })
      .filter((name) => /^(?:runtime\/.*json|[^/]*\.(?:log|json))$/.test(name))
      .map((name) => readFileSync(join(rig.pillion.home, name), "utf8"));
    expect(JSON.stringify([entries, clicked, files]).match(/.{0,200}(?:planted|ZQXJ|never-typed).{0,40}/g)).toBeNull();
  });
}

if (process.env.PILLION_EVERY_LINK) eachLink(onEveryLink, { links: ["launch"] });

describe("waits and logs", () => {
  const rig = useRig("extension");

  onEveryLink(rig);

  test("selector, text, url and function end when it is so, and not before", async () => {
    const frame = rig.site.crossOriginPage(`<p>In the frame</p>`);
    const agent = await rig.open(`<p id="spin">Loading</p><div id="done" hidden><b>All</b> saved</div>
      <iframe src="${frame}"></iframe><p id="host"></p>
      <script>host.attachShadow({ mode: "open" }).innerHTML = "In the shadow"</script>`);
    const waits = [
      { type: "selector", selector: "#done" },
      { type: "selector", selector: "#spin", gone: true },
      { type: "text", text: "all saved" },
      { type: "text", text: "Loading", gone: true },
      { type: "url", url: "/page/*#end" },
      { type: "function", script: `!document.getElementById("done").hidden && app.ready` },
    ];
    expect(await Promise.all(waits.map((it) => briefly(agent, it)))).toEqual(waits.map(() => TIMED_OUT));
    for (const text of ["In the frame", "In the shadow"]) succeeded(await wait(agent, { type: "text", text }));
    const waiting = Promise.all(waits.map((it) => wait(agent, it)));
    const tab = await rig.tabOf(agent);
    await tab.evaluate(`spin.remove(); done.hidden = false; location.hash = "end"; window.app = { ready: true }`);
    (await waiting).forEach(succeeded);

    const writing = await wait(agent, { type: "function", script: "app.ready = 2" });
    expect([verdict(writing), await resultOf(agent, "app.ready")]).toEqual(["INVALID_ARGUMENT side_effect none", true]);
    const across = wait(agent, { type: "text", text: "Received next" });
    await tab.evaluate(`location.href = "/hit/next"`);
    succeeded(await across);
  });

  test("resource_quiet waits until loading stops", async () => {
    const agent = await rig.open(
      `<button>Go</button><script>const timer = setInterval(() => hit("more"), 30)</script>`,
    );
    expect(await briefly(agent, { type: "resource_quiet", timeout_ms: 1_200 })).toBe(TIMED_OUT);
    await (await rig.tabOf(agent)).evaluate("clearInterval(timer)");
    succeeded(await wait(agent, { type: "resource_quiet", quiet_ms: 100 }));
  });

  test("network_observation covers navigations and scripts, and says when requests go on", async () => {
    const held = heldRoute(rig.site, "/slow");
    const agent = await rig.open("Start");
    const next = rig.site.page(`<script>hit("loaded")</script>`);
    const { network_observation: loaded } = (await agent.goto(next, { network_observation: true })).data;
    expect(loaded).toMatchObject({ idle: true, requests: [{ url: next, type: "Document" }, { method: "POST" }] });
    const script = `fetch("/slow"); for (let i = 0; i < 30; i++) hit("many")`;
    const { data } = await syncAndRun(agent, script, { network_observation: true, timeout_ms: 2_500 });
    expect(data.network_observation).toMatchObject({ idle: false, total: 31, truncated: expect.any(String) });
    expect(data.network_observation.requests).toHaveLength(20);
    held.release();
  });

  test("a denied site is closed to scripts, waits and logs", async ({ onTestFinished }) => {
    const agent = await rig.open("Start");
    const tab = await rig.tabOf(agent);
    rig.pillion.configure({ deny_sites: ["localhost"] });
    onTestFinished(() => rig.pillion.configure({ deny_sites: [] }));
    await tab.goto(rig.site.crossOriginPage(`Private<script>console.log("private")</script>`));
    const replies = await Promise.all([
      read(agent, "document.body.innerText"),
      wait(agent, { type: "text", text: "Private" }),
      wait(agent, { type: "url", url: "localhost" }),
    ]);
    expect(replies.map(verdict)).toEqual(replies.map(() => "FORBIDDEN site_denied none"));
    expect(JSON.stringify(succeeded(await agent.call("browser_logs")).data)).not.toMatch(/private|localhost/);
  });

  test("a flood is bounded, says so, and drives out no error", async () => {
    const agent = await rig.open(`<script>null.x</script><script>
      for (let i = 0; i < 1200; i++) console.log(i); console.log("x".repeat(1e6));
      new Worker(URL.createObjectURL(new Blob(["console.log('from the worker')"])))</script>`);
    await until(async () => (await agent.call("browser_logs", { query: "the worker" })).data.entries.length);
    const all: Json[] = [];
    let page = (await agent.call("browser_logs", { kinds: ["console", "error"], limit: 300 })).data;
    expect(page.gap).toBeDefined();
    for (
      ;
      page.entries.length > 0;
      page = (await agent.call("browser_logs", { cursor: page.cursor, limit: 300, kinds: ["console"] })).data
    )
      all.push(...page.entries);
    expect(all[0].kind).toBe("error");
    expect(all.slice(1, -2).map(({ text }) => Number(text))).toEqual(Array.from({ length: 998 }, (_, i) => 202 + i));
    expect(all.at(-2).text).toHaveLength(2_000);
  });

  test("a flood that goes on is cut off in the page, which gets its console back when it ends", async () => {
    const agent = await rig.open(`<button onclick="clearInterval(flood); console.error('stopped')">Stop</button><script>
      const original = console.log;
      const flood = setInterval(() => { for (let i = 0; i < 50; i++) console.log("tick") }, 10);
      </script>`);
    const logged = async (query: string) => (await agent.call("browser_logs", { query })).data.entries;
    await until(async () => (await logged("logs too fast")).length);
    succeeded(await agent.click("button"));
    expect(await logged("stopped")).toMatchObject([{ level: "error", location: expect.stringContaining(agent.url) }]);
    if (!process.env.PILLION_EVERY_LINK) return;
    const tab = await rig.tabOf(agent);
    await until(() => tab.evaluate("Object.getOwnPropertyDescriptor(console, 'log').value === original"));
  });
});
