import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { CdpProxy, expectRefusal, succeeded, until, useRig } from "../support/index.ts";

/** Faults between a call and its tab: calls that race, commands that fail, and what the scrubber must leave alone. */

const rig = useRig("cdp", { env: { PILLION_DEBUG: "1" } });

async function startProxy(): Promise<CdpProxy> {
  const proxy = await CdpProxy.start(rig.browser.wsUrl);
  onTestFinished(() => proxy.close());
  return proxy;
}

test("tabs that are created at the same time each go to their own address", async () => {
  const agent = await rig.open("start");
  const urls = ["A", "B", "C"].map((name) => rig.site.page(name));

  const replies = await Promise.all(urls.map((url) => agent.call("browser_tab_lifecycle", { action: "create", url })));

  const { tabs } = succeeded(await agent.call("browser_tab_lifecycle", { action: "list" })).data;
  for (const [index, url] of urls.entries()) {
    const { data, page } = succeeded(replies[index]!);
    expect(page).toMatchObject({ tab_id: data.tab_id, url });
    expect(tabs).toContainEqual(expect.objectContaining({ tab_id: data.tab_id, url }));
    await rig.browser.tab(url);
  }
});

test("a password that is one of Pillion's own words garbles no code, key or record", async () => {
  const words = ["none", "call", "target", "click", "completed"];
  const agent = await rig.open(words.map((word) => `<input type="password" value="${word}">`).join(""));
  const click = () => agent.click("#late", { idempotency_key: "k" });

  expectRefusal(await click(), "TARGET_MISSING");
  await (await rig.tabOf(agent)).evaluate(`document.body.innerHTML = '<button id="late" onclick="hit(1)">Go</button>'`);
  const reply = await click();

  expect(reply).toMatchObject({ status: "completed", data: { action: "click" } });
  expect(reply.warnings).toBeUndefined();
  await rig.site.waitFor("1");
  const { recent_events } = succeeded(await agent.call("browser_run_ops", { action: "status" })).data;
  expect(recent_events.at(-1)).toMatchObject({ type: "call", action: "click" });
});

test("the trace has a call's phases and its CDP messages, and nothing that was typed", async () => {
  const agent = await rig.open('<input id="a" type="password"><input id="b" type="password">');

  succeeded(await agent.fill("#a", "Tr0ub4dor-filled"));
  succeeded(await agent.act({ action: "type", target: "#b", value: "§¶" }));

  const log = readFileSync(join(rig.pillion.home, "daemon.log"), "utf8");
  for (const line of ["browser_interact fill began", "dispatching", "confirmed", "page > Input.insertText"])
    expect(log).toContain(line);
  expect(log).not.toMatch(/Tr0ub4dor|§|¶/);
});

test("the site filter is switched on again after the browser has refused it once", async () => {
  const proxy = await startProxy();
  const denied = rig.site.crossOriginPage(`<script>hit("denied")</script>`);
  const redirect = rig.site.route("/redirect", (_request, response) =>
    response.writeHead(302, { location: denied }).end(),
  );
  const agent = await rig.open(
    `<a href="${redirect}">Go</a><button onclick="hit('after')">After</button>`,
    proxy.startFields,
  );
  rig.pillion.configure({ deny_sites: [new URL(denied).host] });
  onTestFinished(() => rig.pillion.configure({ deny_sites: [] }));
  proxy.failNext("Fetch.enable");

  expect((await agent.click("a")).error?.details.effect_state).toBe("none");
  expect(succeeded(await agent.click("a")).warnings?.join()).toContain("denies");

  succeeded(await agent.click("button"));
  await rig.site.waitFor("after");
  expect(rig.site.hits("denied")).toEqual([]);
  await agent.stop();
});

test("a breakpoint still pauses after the browser has refused to interrupt a script", async () => {
  const proxy = await startProxy();
  const agent = await rig.open(`<script>\nfunction go() {\nvar marker = 1;\n}</script>`, proxy.startFields);
  const js = async (tool: string, fields: object) =>
    (await rig.cli("call", tool, JSON.stringify({ session: agent.session, ...fields }))).json;
  succeeded(await js("js_scripts", { action: "list" }));
  await agent.sync();
  proxy.failNext("Debugger.pause");
  const refused = () => proxy.commands.some(({ method }) => method === "Debugger.pause");
  const asked = rig.site.route("/refused", (_request, response) => response.end(refused() ? "yes" : ""));
  const script = `await new Promise((resolve) => setTimeout(resolve));
    const request = new XMLHttpRequest();
    while (!request.responseText) { request.open("GET", "${asked}", false); request.send(); }
    hit("looped")`;
  const ids = { context_id: agent.contextId, observation_id: agent.observationId };
  expect((await agent.call("browser_execute_js", { script, ...ids, timeout_ms: 1_500 })).error.code).toBe("TIMEOUT");

  await rig.site.waitFor("looped");

  await agent.sync();
  succeeded(await js("js_debugger", { action: "break", text: "var marker", context_id: agent.contextId }));
  await (await rig.tabOf(agent)).evaluate("void setTimeout(go)");

  expect(succeeded(await js("js_debugger", { action: "wait", timeout_ms: 10_000 })).data.paused).toBe(true);
  await agent.stop();
});

test("a session that is stopped while its tab is being attached leaves nothing running in it", async () => {
  const proxy = await startProxy();
  const other = await rig.open("keeps the connection open", proxy.startFields);
  const agent = await rig.open("kept", proxy.startFields);
  succeeded(await agent.call("browser_tab_lifecycle", { action: "keep" }));
  await rig.pillion.stopDaemon();
  await until(async () => succeeded(await other.sync()));
  proxy.reset();
  const attach = proxy.holdNext("Target.attachToTarget");

  const syncing = agent.sync();
  await attach.arrived;
  const stopping = agent.stop();
  await syncing;
  attach.release();
  await stopping;

  await proxy.waitFor("Target.detachFromTarget");
  expect(proxy.commands.map(({ method }) => method)).not.toContain("Page.addScriptToEvaluateOnNewDocument");
  await other.stop();
});
