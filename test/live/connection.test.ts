import { once } from "node:events";
import { appendFileSync, existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { WebSocket } from "ws";
import { nonce, prove } from "../../src/protocol/handshake.ts";
import { FakeDaemon, pairingOf } from "../support/fake-daemon.ts";
import { Agent, expectRefusal, freePort, Pillion, succeeded, until, useRig } from "../support/index.ts";
import { FIELDS } from "./fixtures.ts";

async function findings(pillion: Pillion) {
  const { code, json } = await pillion.cli("doctor", "--json");
  const failed = json.checks.filter(({ ok }: { ok: boolean }) => !ok);
  expect(code).toBe(failed.length > 0 ? 1 : 0);
  return failed;
}

describe("the extension's connection", () => {
  const rig = useRig("extension");
  const browsers = async () => succeeded(await rig.call("browser_session", { action: "list" })).data.browsers;

  async function fakeDaemon(secret?: string) {
    await rig.pillion.stopDaemon();
    const pairing = pairingOf(rig.pillion.home);
    const daemon = await FakeDaemon.start({ ...pairing, secret: secret ?? pairing.secret });
    onTestFinished(() => daemon.close());
    return daemon;
  }

  test("a session from before a restart does not take up an extension that lacks a check", async () => {
    const agent = await rig.open(FIELDS);
    const worker = await rig.browser.worker();
    await worker.evaluate(`{ const { send } = WebSocket.prototype;
      WebSocket.prototype.send = function (text) {
        if (text.includes('"permits",')) WebSocket.prototype.send = send;
        send.call(this, text.replace('"permits",', ""));
      }; }`);
    await rig.pillion.stopDaemon();

    const refusal = await agent.sync();
    expectRefusal(refusal, "VERSION_MISMATCH", "extension");
    expect(refusal.error.details.missing).toEqual(["permits"]);
    expectRefusal(await agent.sync(), "VERSION_MISMATCH", "extension");
  });

  test("a daemon with the right secret still cannot touch an ordinary tab", async () => {
    const url = rig.site.page(FIELDS);
    const own = await rig.browser.openTab(url);
    const daemon = await fakeDaemon();
    const { id: tabId } = (await daemon.ask("listTabs")).result.find((tab: { url: string }) => tab.url === url);
    const claim = { owner: "s", lease: "l", leaseMs: 60_000 };

    for (const [op, args] of [
      ["attach", { disposeEventName: "x" }],
      ["cdp", { method: "Runtime.evaluate", params: { expression: "hit('ran')" } }],
      ["cdp", { method: "Input.insertText", params: { text: "x" } }],
      ["closeTab", {}],
      ["showTab", {}],
      ["permit", { ms: 1 }],
    ] as const) {
      expect((await daemon.ask(op, { tabId, ...args })).error.code).toBe("TAB_NOT_MANAGED");
    }
    expect((await daemon.ask("renew", { tabId, ...claim })).result).toBeNull();
    const managed = (await daemon.ask("openTab", { ...claim, show: false, group: "g" })).result;
    await daemon.ask("attach", { tabId: managed, disposeEventName: "x" });
    for (const method of ["Target.attachToTarget", "Target.closeTarget", "Target.setAutoAttach"]) {
      expect(
        (await daemon.ask("cdp", { tabId: managed, method, params: { targetId: own.id, flatten: true } })).error.code,
      ).toBe("FORBIDDEN");
    }
    await daemon.ask("closeTab", { tabId: managed });
    expect(await own.evaluate("document.getElementById('name').value")).toBe("");
    expect(rig.site.hits("ran")).toEqual([]);
  });

  test("an impostor on the daemon's port hears a nonce and nothing else", async () => {
    const impostor = await fakeDaemon("0".repeat(64));
    await until(() => impostor.connections >= 1);

    for (const message of impostor.received)
      expect(message).toEqual({ step: "hello", nonce: expect.stringMatching(/^\w{32}$/) });
  });

  test("a web page, another extension, a wrong Host and a wrong secret get nothing from the daemon", async () => {
    const known = await until(async () => (await browsers()).length > 0 && browsers());
    const pairing = pairingOf(rig.pillion.home);
    const address = `ws://127.0.0.1:${pairing.port}/`;
    const origin = `chrome-extension://${rig.browser.extensionId}`;
    const tryIt = `new Promise((done) => Object.assign(new WebSocket("${address}"), { onopen: () => done("open"), onerror: () => done("refused") }))`;

    expect(await (await rig.browser.openTab(rig.site.page("Hello"))).evaluate(tryIt)).toBe("refused");
    const neighbour = join(rig.pillion.cwd, "neighbour");
    mkdirSync(neighbour);
    writeFileSync(join(neighbour, "worker.js"), "");
    writeFileSync(
      join(neighbour, "manifest.json"),
      JSON.stringify({
        manifest_version: 3,
        name: "Neighbour",
        version: "1",
        host_permissions: ["http://127.0.0.1/*"],
        background: { service_worker: "worker.js" },
      }),
    );
    const other = await rig.startBrowser({ extension: neighbour });
    expect(await (await other.worker()).evaluate(tryIt)).toBe("refused");
    await other.close();
    await expect(
      once(new WebSocket(address, { origin, headers: { host: `localhost:${pairing.port}` } }), "open"),
    ).rejects.toThrow("403");

    const socket = new WebSocket(address, { origin });
    const received: string[] = [];
    const extensionNonce = nonce();
    socket.on("open", () => socket.send(JSON.stringify({ step: "hello", nonce: extensionNonce })));
    socket.on("message", async (data) => {
      received.push(String(data));
      const proof = await prove(
        "extension",
        { ...pairing, secret: "wrong" },
        { extensionNonce, daemonNonce: JSON.parse(String(data)).nonce },
      );
      socket.send(
        JSON.stringify({
          step: "proof",
          proof,
          name: "stranger",
          headless: false,
          identity: { protocol: 1, version: "1", build: "", capabilities: [] },
        }),
      );
    });
    await once(socket, "close");
    expect(received).toHaveLength(1);
    expect(received[0]).not.toContain(pairing.secret);
    expect(await browsers()).toEqual(known);
  });

  test("two profiles have lasting names, must be chosen between, and never reach each other's tabs", async () => {
    const [first] = await browsers();
    const second = await rig.startBrowser();
    const secondName = await until(async () => (await browsers()).find((name: string) => name !== first));
    await rig.pillion.stopDaemon();

    const refusal = await rig.call("browser_session", { action: "start" });
    expectRefusal(refusal, "INVALID_ARGUMENT", "browser");
    expect(refusal.error.details.browsers.sort()).toEqual([first, secondName].sort());
    const here = await rig.open("<h1>First</h1>", { browser: first });
    const there = await rig.open("<h1>Second</h1>", { browser: secondName });
    expect((await second.tabs()).map(({ url }) => url).sort()).toEqual(["about:blank", there.url]);
    expect(JSON.stringify(await there.call("browser_tab_lifecycle", { action: "list" }))).not.toContain(here.url);
    expectRefusal(await there.call("browser_extract", { tab_id: here.tabId }), "NOT_FOUND", "tab_id");
    await there.stop();
    await second.close();
    await until(async () => (await browsers()).length === 1);
  });

  test("the worker connects again unaided after the browser has ended it", async () => {
    const agent = await rig.open(FIELDS);
    const worker = await rig.browser.worker();
    await worker.evaluate(`chrome.alarms.create("soon", { when: Date.now() + 1000 })`);
    await worker.close();

    await until(async () => (await agent.sync()).data?.history_complete === false);
    succeeded(await agent.click("#go"));
    await rig.site.waitFor("go");
  });

  test("doctor passes a working set-up, and names files that have changed or have not been reloaded", async () => {
    await until(async () => (await browsers()).length === 1);
    expect(await findings(rig.pillion)).toEqual([]);
    const worker = join(rig.pillion.home, "extension/worker.js");
    const build = (await rig.cli("daemon", "status", "--json")).json.build;

    writeFileSync(worker, readFileSync(worker, "utf8").replace(build, "0ld"));
    expect(await findings(rig.pillion)).toMatchObject([
      { check: "extension files", fix: expect.stringContaining("pillion setup") },
    ]);
    const old = await rig.startBrowser();
    await until(async () => (await browsers()).length === 2);
    await rig.cli("setup");
    expect(await findings(rig.pillion)).toMatchObject([
      { detail: expect.stringContaining("still runs the old"), fix: expect.stringContaining("Reload") },
    ]);
    await old.close();
  });
});

describe("without a connected extension", () => {
  async function setUp() {
    const pillion = new Pillion();
    onTestFinished(() => pillion.close());
    const port = await freePort();
    await pillion.cli("setup", "--port", String(port));
    return { pillion, port };
  }

  test("auto fails and starts no other browser, and doctor says to load the extension", async () => {
    const { pillion } = await setUp();
    const mcp = await pillion.mcp();

    await expect(Agent.start(mcp, { timeout_ms: 2_000 })).rejects.toThrow(
      /BROWSER_UNAVAILABLE.*extension_not_connected/,
    );
    expect(existsSync(join(pillion.home, "profiles"))).toBe(false);
    expect(await findings(pillion)).toMatchObject([
      { check: "extension", fix: expect.stringContaining("Load unpacked") },
    ]);
  });

  test("doctor names a taken port, a missing browser and a broken config file", async () => {
    const { pillion, port } = await setUp();
    const squatter = createServer().listen(port, "127.0.0.1");
    onTestFinished(() => void squatter.close());
    pillion.configure({ browser_path: join(pillion.cwd, "no-browser") });

    expect(await findings(pillion)).toMatchObject([
      { check: "browser", fix: expect.stringContaining("browser_path") },
      { check: "port", detail: expect.stringContaining(`${port} is taken`), fix: expect.stringContaining("--port") },
    ]);
    appendFileSync(join(pillion.home, "config.json"), ",");
    expect((await findings(pillion))[0]).toMatchObject({
      check: "config",
      detail: expect.stringMatching(/config\.json.*not valid JSON/),
    });
  });
});
