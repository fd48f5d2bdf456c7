import { expect, test } from "vitest";
import { WebSocketServer } from "ws";
import { eachLink, freePort, until } from "../support/index.ts";
import type { Json } from "../support/json.ts";
import { Analyst, REVERSE, serveScript } from "./analyst.ts";

const STATE = `({ fetch: String(fetch), globals: Reflect.ownKeys(window).map(String).filter((key) => /hook/i.test(key)) })`;

eachLink((rig) => {
  test("catch the first script's calls, in frames and workers too, and change none of them", async () => {
    const { site } = rig;
    const analyst = await Analyst.open(
      rig,
      `<script>
      window.app = { base: 40 };
      app.add = function (n) { if (n < 0) throw problem; return this.base + n; };
      const problem = new Error("negative");
      let caught; try { app.add(-1) } catch (error) { caught = error === problem }
      const scoped = (() => { const local = 5; return eval("local + 1") })();
      localStorage.setItem("token", "s3cret"); document.cookie = "a=m0nster";
      const xhr = new XMLHttpRequest(); xhr.open("GET", "/hit/xhr"); xhr.setRequestHeader("Authorization", "b3arer"); xhr.send();
      setTimeout(() => hit("state", { sum: app.add(2), caught, scoped, arity: app.add.length, cookie: document.cookie, stored: localStorage.getItem("token") }));
      new Worker("${serveScript(site, "/w.js", "fetch('/hit/worker')")}");
      </script><iframe src="${site.crossOriginPage("<script>hit('frame')</script>")}"></iframe>`,
    );
    const unhooked = await site.waitFor("state");
    await Promise.all([site.waitFor("worker"), site.waitFor("frame")]);
    for (const kind of ["fetch", "xhr", "eval", "timers", "cookies", "storage", "websocket"])
      await analyst.hook({ kind, early: true });
    await analyst.hook({ name: "app.add", early: true });

    await analyst.reload();

    expect(await site.waitFor("state", 2)).toEqual(unhooked);
    await Promise.all([site.waitFor("worker", 2), site.waitFor("frame", 2)]);
    const { records } = await analyst.js("hooks", "read", { limit: 100 });
    const of = (call: string): Json[] => records.filter((record: Json) => record.call === call);
    expect(of("app.add")).toMatchObject([
      { args: [-1], threw: "Error: negative", stack: [{ code: expect.stringContaining("app.add(-1)") }] },
      { args: [2], returned: 42 },
    ]);
    expect(
      of("fetch")
        .map(({ args }) => args[0])
        .sort(),
    ).toEqual(["/hit/frame", "/hit/state", "/hit/worker"]);
    for (const call of ["eval", "setTimeout", "set cookie", "get cookie", "Storage.getItem", "XMLHttpRequest.send"])
      expect(of(call), call).toHaveLength(1);
    expect(
      JSON.stringify(
        records.filter(({ call }: Json) => call !== "fetch").map(({ args, returned }: Json) => [args, returned]),
      ),
    ).not.toMatch(/s3cret|m0nster|b3arer/);
  });

  test("record a WebSocket's opening and messages, and leave it a WebSocket", async ({ onTestFinished }) => {
    const port = await freePort();
    const server = new WebSocketServer({ host: "127.0.0.1", port });
    onTestFinished(() => server.close());
    server.on("connection", (socket) => socket.on("message", (data) => socket.send(String(data))));
    const analyst = await Analyst.open(rig, "<p>Chat");
    await analyst.hook({ kind: "websocket" });

    await analyst.run(`class Chat extends WebSocket {}
      const socket = new Chat("ws://127.0.0.1:${port}/");
      socket.onopen = () => socket.send('{"say":"hello","token":"s3cret"}');
      socket.onmessage = ({ data }) => hit("echo", [data, socket instanceof Chat, socket.readyState === WebSocket.OPEN])`);

    expect(await rig.site.waitFor("echo")).toEqual(['{"say":"hello","token":"s3cret"}', true, true]);
    expect((await analyst.js("hooks", "read")).records).toMatchObject([
      { call: "new WebSocket", args: [`ws://127.0.0.1:${port}/`] },
      { call: "WebSocket.send", args: ['{"say":"hello","token":"‹hidden›"}'] },
    ]);
  });

  test("are bounded, and gone after removal", async () => {
    const analyst = await Analyst.open(rig, "<script>window.echo = (value) => value; const mine = echo</script>");
    const before = (await analyst.run(STATE)).data.result;
    await analyst.hook({ name: "echo", limit: 3 });
    await analyst.hook({ kind: "fetch", early: true });

    await analyst.run(
      "const loop = { big: 'x'.repeat(1e6) }; loop.self = loop; for (let i = 0; i < 1e5; i++) echo(loop)",
    );

    const read = await analyst.js("hooks", "read");
    expect([read.records.length, read.hooks[0].full]).toEqual([3, true]);
    expect(JSON.stringify(read).length).toBeLessThan(100_000);
    expect((await analyst.run(STATE)).data.result).not.toEqual(before);
    await analyst.js("hooks", "remove");
    expect((await analyst.run(`[echo === mine, ${STATE}]`)).data.result).toEqual([true, before]);
    await analyst.reload();
    expect((await analyst.run(STATE)).data.result).toEqual(before);
  });

  test("need a script's context ids, and something to wrap", async () => {
    const analyst = await Analyst.open(rig, "<p>Nothing");
    const add = async (fields: Json) =>
      (await analyst.agent.call("js_hooks", { action: "add", ...fields })).error?.code;

    expect(await add({ kind: "fetch" })).toBe("CONTEXT_REQUIRED");
    expect(await add({ name: "no.such", ...(await analyst.contextIds()) })).toBe("NOT_FOUND");
    expect((await analyst.js("hooks", "read")).hooks).toEqual([]);
  });

  test("a logpoint records under its condition, and the page runs on", async () => {
    const analyst = await Analyst.open(rig, "<script>function twice(n) { return n * 2 }</script>");
    await analyst.break({ text: "return n * 2", condition: "n > 1", log: "({ n })" });

    await analyst.run("hit('all', [1, 2, 3].map(twice))");

    expect(await rig.site.waitFor("all")).toEqual([2, 4, 6]);
    const { records } = await until(() => analyst.js("hooks", "read", { id: "b1" }));
    expect(records.map(({ returned }: Json) => returned)).toEqual([{ n: 2 }, { n: 3 }]);
  });
}, REVERSE);
