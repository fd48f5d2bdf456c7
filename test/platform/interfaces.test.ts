import { spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { connect as connectSocket } from "node:net";
import { dirname, join } from "node:path";
import { createInterface } from "node:readline";
import { pathToFileURL } from "node:url";
import { describe, expect, onTestFinished, test } from "vitest";
import { Home } from "../../src/store/home.ts";
import { expectRefusal, freePort, inRepo, isRunning, Pillion, succeeded, until, useRig } from "../support/index.ts";

const PAGE = `<title>Form</title><label>Name <input oninput="hit('name', this.value)"></label><button onclick="hit('sent')">Send</button>`;

function fresh(options = {}) {
  const pillion = new Pillion(options);
  onTestFinished(() => pillion.close());
  return pillion;
}

describe("the interfaces", () => {
  // Under this cap, input past a limit would end the daemon if it were taken in before it was refused.
  const rig = useRig("launch", { env: { NODE_OPTIONS: "--max-old-space-size=128" } });

  test.each(["initialize", "current"] as const)(
    "MCP serves a client that negotiates by %s, with flat schemas",
    async (negotiation) => {
      const mcp = await rig.pillion.mcp({ negotiation });
      const { tools } = await mcp.client.listTools();

      expect(mcp.client.getInstructions()).toContain("context_id");
      for (const { inputSchema, description, annotations } of tools) {
        expect(JSON.stringify(inputSchema)).not.toMatch(/"(\$ref|oneOf|anyOf|allOf)"/);
        for (const field of Object.values(inputSchema.properties ?? {}) as { type: string; items?: object }[]) {
          expect([field.type !== undefined, field.type === "array"]).toEqual([true, field.items !== undefined]);
        }
        expect(description!.length).toBeLessThan(2048);
        expect(annotations).toEqual({
          readOnlyHint: expect.any(Boolean),
          destructiveHint: expect.any(Boolean),
          openWorldHint: true,
        });
      }
      const { raw } = await mcp.call("browser_session", { action: "sync" });
      expect(raw).toMatchObject({ isError: true, content: [{ type: "text" }] });
      expect(raw.structuredContent).toBeUndefined();
    },
  );

  test("--tools lists a subset", async () => {
    const mcp = await rig.pillion.mcp({ args: ["--tools", "browser_session,browser_extract"] });

    expect((await mcp.client.listTools()).tools.map(({ name }) => name)).toEqual([
      "browser_session",
      "browser_extract",
    ]);
    await expect(mcp.call("browser_navigate")).rejects.toMatchObject({
      code: -32602,
      message: expect.stringContaining("browser_navigate"),
    });
  });

  test("MCP exits at the end of an input that is no pipe", async () => {
    const env = { ...process.env, PILLION_HOME: rig.pillion.home };
    const server = spawn(process.execPath, [rig.pillion.bin, "mcp"], { env, stdio: "ignore" });
    onTestFinished(() => void server.kill());

    expect(await once(server, "exit")).toEqual([0, null]);
  });

  test("the envelope is compact by default, and whole on request", async () => {
    const agent = await rig.open(PAGE);

    const compact = await agent.call("browser_extract");
    expect(Object.keys(compact)).toEqual(["schema", "ok", "status", "page", "data"]);
    expect(compact.page).toEqual({ tab_id: agent.tabId, title: "Form", url: agent.url });
    expect(await agent.call("browser_extract", { output_mode: "full" })).toMatchObject({
      schema: "pillion.tool-outcome.v1",
      page: {
        source: "launch",
        resolution: "pinned",
        management: { managed: true, ownership_origin: "agent_created", suspended: false },
      },
      meta: { tool: "browser_extract", request_id: expect.any(String), duration_ms: expect.any(Number) },
      warnings: [],
      artifacts: [],
    });
  });

  test("the shell verbs do a task, never fill in a context, and exit with the code of what went wrong", async () => {
    const { stdout } = await rig.cli("open", rig.site.page(PAGE));
    const field = (name: string) => new RegExp(`^${name}: (\\S+)`, "m").exec(stdout)![1]!;
    const session = ["--session", field("session")];
    const context = ["--context-id", field("context_id")];

    expect(stdout).toContain("[@e1 textbox Name]");
    expect(await rig.cli("fill", "@e1", "Ada; $(echo)", ...context)).toMatchObject({ code: 0 });
    expect(await rig.cli("click", "@e2", ...session)).toMatchObject({
      code: 4,
      stderr: expect.stringMatching(/CONTEXT_REQUIRED.*Next: /s),
    });
    expect(await rig.cli("click", ...context)).toMatchObject({ code: 2 });
    expect(await rig.cli("sync", "--session", "nobody")).toMatchObject({ code: 1 });
    expect(await rig.cli("open", "--mode", "cdp", "--cdp-url", `http://127.0.0.1:${await freePort()}`)).toMatchObject({
      code: 3,
    });
    const click = JSON.stringify({ action: "click", target: "@e2", context_id: field("context_id") });
    expect((await rig.pillion.cliWithInput(click, "call", "browser_interact", "-")).json).toMatchObject({ ok: true });
    expect(
      await rig.cli(
        "goto",
        rig.site.route("/never", () => undefined),
        "--timeout-ms",
        "300",
        ...context,
      ),
    ).toMatchObject({ code: 5 });
    await rig.cli("stop", ...session);
    expect([rig.site.hits("name"), rig.site.hits("sent")]).toEqual([["Ada; $(echo)"], [null]]);
  });

  test("the Node client calls the same tools", async () => {
    const { connect } = await import(pathToFileURL(inRepo("dist/client.js")).href);
    const client = await connect({ home: rig.pillion.home });

    const { data } = await client.call("browser_session", { action: "start", url: rig.site.page(PAGE) });
    await client.call("browser_interact", { action: "click", target: "button", context_id: data.context_id });
    await rig.site.waitFor("sent");
    await client.call("browser_session", { action: "stop" });
    await client.close();
  });

  test("bad input gets a clear error with a next step, and the same daemon carries on", async () => {
    const agent = await rig.open(PAGE);
    const pid = await rig.pillion.daemonPid();
    const message = async (fields: object, code = "INVALID_ARGUMENT") => {
      const reply = await agent.act({ action: "click", target: "button", ...fields });
      expectRefusal(reply, code);
      return reply.error!.message;
    };

    expect(await message({ contextId: "x" })).toContain('Did you mean "context_id"');
    expect(await message({ selector: "a" })).toContain('Did you mean "target"');
    expect(await message({ action: "clik" })).toContain("did you mean click");
    expect(await message({ value: "x" })).toContain("click does not take value");
    expect(await message({ target: "a[" })).toContain("CSS selector");
    expect(await message({ expect: [{ target: "a", field: "exists", equals: "yes" }] })).toContain("expect[0].equals");
    expect(await message({ timeout_ms: 50_001 }, "LIMIT_EXCEEDED")).toContain("50000");
    expect(await message({ target: "😀".repeat(1025) }, "LIMIT_EXCEEDED")).toContain("1024");
    expect(
      await message(
        { action: undefined, target: undefined, steps: Array(201).fill({ action: "scroll" }) },
        "LIMIT_EXCEEDED",
      ),
    ).toContain("200");
    expect(await message({ target: "x".repeat(9_000_000) }, "LIMIT_EXCEEDED")).toContain("bytes");
    expect(await message({ target: "@e999" }, "TARGET_MISSING")).toContain("@e999");
    const malformed = await rig.cli("call", "browser_session", "{action: 'list'}");
    expect([malformed.code, malformed.json.error.message]).toEqual([2, expect.stringContaining("not valid JSON")]);
    const socket = connectSocket(new Home(rig.pillion.home).socket);
    socket.write('{"id":3,"type":\n');
    for await (const line of createInterface(socket))
      if (JSON.parse(line).envelope?.error.code === "INVALID_ARGUMENT") break;
    socket.destroy();

    succeeded(await agent.click("button"));
    expect(await rig.site.waitFor("sent")).toBeNull();
    expect(await rig.pillion.daemonPid()).toBe(pid);
  });

  test("cancelling over MCP stops a call that is waiting, and frees the tab", async () => {
    const agent = await rig.open(
      `<button id="late" disabled onclick="hit('late')">Late</button><a href="#" onclick="late.disabled = false">Enable</a>`,
    );
    const cancel = new AbortController();
    const fields = { action: "click", target: "#late", context_id: agent.contextId, timeout_ms: 50_000 };
    const waiting = rig.mcp.call("browser_interact", fields, cancel.signal).catch(() => "cancelled");
    await agent.read();

    cancel.abort();
    expect(await waiting).toBe("cancelled");
    succeeded(await agent.click("a"));
    await agent.sync();
    expect(rig.site.hits("late")).toEqual([]);
  });
});

describe("the daemon", () => {
  test("starts once when clients race, also over a dead one's socket, in a home that only its owner can read", async () => {
    const pillion = fresh();

    for (let round = 0; round < 2; round++) {
      const started = await Promise.all(Array.from({ length: 4 }, () => pillion.cli("daemon", "start", "--json")));
      const pids = new Set(started.map(({ json }) => json.pid));
      expect(pids.size).toBe(1);
      process.kill([...pids][0], "SIGKILL");
    }
    if (process.platform !== "win32") expect(statSync(pillion.home).mode & 0o077).toBe(0);
  });

  test("exits after its last client, and an MCP server starts another by itself", async () => {
    const pillion = fresh({ env: { PILLION_DURATIONS: JSON.stringify({ daemonIdleMs: 600 }) } });
    const mcp = await pillion.mcp();
    succeeded(await mcp.call("browser_session", { action: "list" }));
    await pillion.stopDaemon();

    succeeded(await mcp.call("browser_session", { action: "list" }));
    const pid = (await pillion.daemonPid())!;
    await mcp.close();
    await until(() => !isRunning(pid));
  });

  test("a missing browser is named, with what to do", async () => {
    const pillion = fresh();
    pillion.configure({ browser_path: join(pillion.cwd, "no-browser") });
    const mcp = await pillion.mcp();

    const refusal = await mcp.call("browser_session", { action: "start" });
    expectRefusal(refusal, "BROWSER_UNAVAILABLE", "launch_failed");
    expect(refusal.error).toMatchObject({
      message: expect.stringContaining("no-browser"),
      details: { recovery: expect.stringContaining("browser_path") },
    });
    expect(succeeded(await mcp.call("browser_session", { action: "list" })).data.sessions).toEqual([]);
  });

  test("an older daemon is named by doctor, and one of another protocol is refused", async () => {
    const pillion = fresh();
    const { build } = (await pillion.cli("daemon", "start", "--json")).json;
    await pillion.stopDaemon();
    const older = join(pillion.cwd, "older");
    cpSync(dirname(pillion.bin), older, { recursive: true });
    const source = readFileSync(join(older, "daemon.cjs"), "utf8");
    writeFileSync(
      join(older, "daemon.cjs"),
      source.replace(build, "0ld").replace(/\bprotocol:\s*(PROTOCOL|\d+),\s*version/, "protocol:0,version"),
    );
    await fresh({ bin: join(older, "cli.cjs"), env: { PILLION_HOME: pillion.home } }).cli("daemon", "start");

    const { checks } = (await pillion.cli("doctor", "--json")).json;
    expect(checks).toContainEqual(
      expect.objectContaining({ check: "daemon", ok: false, fix: expect.stringContaining("daemon stop") }),
    );
    expect((await pillion.cli("sessions", "--json")).json.error).toMatchObject({
      code: "VERSION_MISMATCH",
      details: { reason: "daemon" },
    });
  });
});
