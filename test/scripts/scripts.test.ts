import { describe, expect, test } from "vitest";
import { eachLink, type Rig, succeeded, useRig } from "../support/index.ts";
import { contextIdsOf, read, resultOf, run, syncAndRun, verdict } from "./calls.ts";

const PAGE = `<title>Shop</title><ul id="list"><li class="row" data-id="7"><b id="a b">Tea</b></li></ul>
  <iframe srcdoc="<p id=inner>Framed"></iframe><input id="name" value="Ada"><button onclick="hit('clicked')">Buy</button>
  <script>localStorage.cart = "3"; const state = { items: [1, 2] }; window.count = 0;
    window.sly = { get total() { return ++count } };
    const gate = new Promise((open) => (window.openGate = open));
    window.later = async () => { await gate; count++ };</script>`;

function endsLoops(rig: Rig): void {
  test("a script that loops, at once or later, is ended and leaves the tab usable", async () => {
    const agent = await rig.open(PAGE);
    const loops = ["for (;;) {}", "await new Promise((go) => setTimeout(go, 10)); for (;;) {}"];
    for (const script of loops) {
      const reply = await syncAndRun(agent, script, { timeout_ms: 800 });
      expect(verdict(reply)).toBe("TIMEOUT timeout_ms unknown");
      expect(reply.error?.details.script).toBe("stopped");
    }
    expect(verdict(await read(agent, "for (;;) {}", { timeout_ms: 400 }))).toBe("TIMEOUT timeout_ms none");
    await agent.sync();
    succeeded(await agent.click(agent.ref("button", "Buy")));
    await rig.site.waitFor("clicked");
  });
}

// How a loop is ended differs between the extension and the direct links.
eachLink(endsLoops, { links: process.env.PILLION_EVERY_LINK ? ["cdp", "launch"] : ["cdp"] });

describe("scripts", () => {
  const rig = useRig("extension");

  endsLoops(rig);

  test("everyday reads need no context ids", async () => {
    const agent = await rig.open(PAGE);
    const reads: [string, unknown][] = [
      [`document.getElementById("a b").textContent`, "Tea"],
      [`document.getElementById("none")?.closest("li").id`, undefined],
      [`document.querySelector("i")?.parentElement.closest("li").id`, undefined],
      [`document.querySelector("b").closest(".row").dataset.id`, "7"],
      [`[".row", "ul"].map((it) => document.querySelector("li").matches(it))`, [true, false]],
      [`[localStorage.getItem("cart"), sessionStorage.getItem("length")]`, ["3", null]],
      [`const { value } = document.querySelector("#name"); value + state.items.length`, "Ada2"],
      [`[...document.querySelectorAll("li")].map((li) => li.innerText)`, ["Tea"]],
      [`if (state) { return document.title } else { 0 }`, "Shop"],
      [`{ path: location.pathname.slice(0, 5), state };`, { path: "/page", state: { items: [1, 2] } }],
      [`document.querySelectorAll("b")`, [`<b id="a b">Tea`]],
      [`document.body.getBoundingClientRect()`, expect.objectContaining({ x: 8 })],
      [`[new Date(0), new Set([1]), NaN, 1n, () => 1]`, ["1970-01-01T00:00:00.000Z", [1], "NaN", "1", "[Function]"]],
      [`getComputedStyle(document.body).getPropertyValue("margin-top")`, "8px"],
      [`frames[0].document.getElementById("inner")`, `<p id="inner">Framed`],
      [`JSON.parse(localStorage.getItem("cart")) // a comment`, 3],
    ];
    for (const [script, value] of reads) {
      const reply = await read(agent, script);
      expect.soft(reply.error ?? reply.data.result, script).toEqual(value);
    }
    expect((await read(agent, "nothing.here")).error?.details).toMatchObject({
      thrown: "ReferenceError: nothing is not defined",
      effect_state: "none",
    });
  });

  test("a read-only script writes nothing, by any road", async () => {
    const agent = await rig.open(PAGE);
    const writes = [
      "count++",
      "window.fresh = 1",
      "state.items.push(3)",
      `document.getElementById("name").value = "Bo"`,
      `document.querySelector("button").click()`,
      `document.querySelector("b").closest("li").remove()`,
      `localStorage.setItem("cart", "4")`,
      `document.cookie = "a=b"`,
      `hit("clicked")`,
      "setTimeout(() => count++)",
      "Promise.resolve().then(() => count++)",
      "await 0; count++",
      "later()",
      "gate.then(() => count++)",
      "Array.fromAsync([gate], () => count++)",
      "sly",
      "({ toJSON: () => count++ })",
      "({ then: () => count++ })",
      "throw { get stack() { return count++ } }",
      "try { count++ } catch {}",
      "(async function* () { yield 1; count++ })().next()",
      `import("data:text/javascript,count++")`,
      `location.hash = "moved"`,
    ];
    for (const script of writes) {
      const reply = await read(agent, script);
      // A thenable is not awaited, and so is plain data.
      if (!script.includes("then:")) expect.soft(verdict(reply), script).toBe("INVALID_ARGUMENT side_effect none");
    }
    const facts = `[count, window.fresh, state.items.length, document.querySelector("input").value,
      localStorage.cart, document.cookie, location.hash, list.children.length]`;
    const tab = await rig.tabOf(agent);
    await tab.evaluate("openGate()");
    expect(await tab.evaluate(facts)).toEqual([0, null, 2, "Ada", "3", "", "", 1]);
    expect(rig.site.hits("clicked")).toEqual([]);
  });

  test("a script is checked as an action is", async () => {
    const agent = await rig.open(PAGE);
    const send = (fields?: object) => run(agent, `hit("ran")`, { ...fields });
    expect(verdict(await send({ context_id: undefined }))).toBe("CONTEXT_REQUIRED missing none");
    expect(verdict(await send({ observation_id: undefined }))).toBe("OBSERVATION_REQUIRED missing none");
    expect(verdict(await run(agent, `hit("ran"`))).toBe("INVALID_ARGUMENT script none");
    await (await rig.tabOf(agent)).evaluate(`list.append("Coffee")`);
    expect(verdict(await send())).toBe("OBSERVATION_CHANGED page_changed none");

    const theirs = await rig.browser.openTab(rig.site.page("<title>Theirs</title>"));
    const { tabs } = (await agent.call("browser_execute_js", { command: `{"cmd":"tabs"}` })).data;
    const { tab_id } = tabs.find(({ title }: { title: string }) => title === "Theirs");
    for (const read_only of [true, false])
      expect(verdict(await send({ tab_id, read_only }))).toBe("TAB_NOT_MANAGED user_unmanaged none");
    await theirs.close();

    const done = await syncAndRun(agent, `await hit("done"); debugger; list.append("Milk"); 6 * 7`);
    expect(done.data).toMatchObject({ result: 42, changes: expect.stringContaining("Milk") });
    expect(verdict(await send())).toBe("OBSERVATION_REQUIRED spent none");
    expect(verdict(await syncAndRun(agent, "throw new TypeError('no')"))).toBe("ACTION_FAILED script_threw unknown");
    expect(verdict(await send())).toBe("CONTEXT_REVOKED unknown_outcome none");
    expect([rig.site.hits("ran"), rig.site.hits("done")]).toEqual([[], [null]]);
  });

  test("any result gets a bounded answer", async () => {
    const agent = await rig.open(PAGE);
    const result = async (script: string, fields = {}) =>
      succeeded(await syncAndRun(agent, script, fields)).data.result;
    expect(await result("const a = { b: [] }; a.b.push(a); a")).toEqual({ b: ["[Circular]"] });
    expect(await result("[list, window]")).toEqual([`<ul id="list">Tea`, "[Window]"]);
    expect(await result("new Promise(() => {})", { await_promise: false })).toBe("[Promise]");
    expect(await result("state.items", { return_by_value: false })).toBe("[Array(2)]");
    for (const script of [`"😀".repeat(5e7)`, "new Array(1e9)"]) {
      const { data } = await syncAndRun(agent, script);
      expect(data.truncated).toContain("max_chars");
      expect(data.result.length).toBeLessThanOrEqual(20_000);
      expect(data.result.isWellFormed()).toBe(true);
    }
    const thrown = await syncAndRun(agent, `Promise.reject("x".repeat(1e8))`);
    expect(thrown.error?.details.thrown).toHaveLength(2_000);
  });

  test("a script runs under a strict CSP, and reports its dialog and its navigation", async () => {
    const strict = rig.site.route("/strict", (_request, response) => {
      response.setHeader("content-security-policy", "script-src 'none'; require-trusted-types-for 'script'");
      response.setHeader("content-type", "text/html").end("<h1>Strict</h1>");
    });
    const agent = await rig.open(strict);
    expect(await resultOf(agent, "document.body.innerText")).toBe("Strict");
    expect((await run(agent, `confirm("Sure?")`)).data.dialog).toMatchObject({ message: "Sure?" });
    succeeded(await agent.act({ action: "dialog", accept: true }));
    const moved = await syncAndRun(agent, `location.href = "/hit/moved"`);
    expect(moved.data.sync.view).toContain("Received moved");
  });

  test("a result holds no password", async () => {
    const agent = await rig.open(`<input id="pw" type="password">`);
    await (await rig.tabOf(agent)).evaluate(`pw.value = "unread-Pw-4711"`);
    const reply = await read(agent, `({ typed: document.querySelector("input").value, access_token: "abc", n: 1 })`);
    expect(reply.data.result).toEqual({ typed: "‹hidden›", access_token: "‹hidden›", n: 1 });
  });

  test("a command is strict JSON, and only listed methods pass", async () => {
    const agent = await rig.open(PAGE);
    const command = (json: unknown, fields = {}) =>
      agent.call("browser_execute_js", {
        command: typeof json === "string" ? json : JSON.stringify(json),
        ...contextIdsOf(agent),
        ...fields,
      });
    const cdp = (method: string, params?: object) => ({ cmd: "cdp", method, params });
    const ran = cdp("Runtime.evaluate", { expression: `hit("ran")` });
    for (const text of [`hit("ran")`, "{cmd:'tabs'}", `{"cmd":"tabs",}`, `{"cmd":"eval"}`, "null"])
      expect(verdict(await command(text))).toBe("INVALID_ARGUMENT command none");
    const denied = [
      ...["Input.insertText", "Target.getTargets", "DOM.setFileInputFiles", "Storage.getCookies"].map((it) => cdp(it)),
      ...["Page.navigate", "Page.captureScreenshot", "Runtime.callFunctionOn", "constructor"].map((it) => cdp(it)),
      cdp("Runtime.evaluate", { expression: "pillion", contextId: 2 }),
      cdp("DOM.getDocument", { pierce: true }),
    ];
    for (const each of denied)
      expect(verdict(await command({ cmd: "batch", commands: [ran, each] }))).toBe("FORBIDDEN method_denied none");
    expect(verdict(await command(ran, { context_id: undefined }))).toBe("CONTEXT_REQUIRED missing none");
    expect(verdict(await command(ran, { read_only: true }))).toBe("INVALID_ARGUMENT side_effect none");
    expect((await command(cdp("DOM.getDocument"), { read_only: true })).data.result.root.nodeName).toBe("#document");
    const commands = [ran, cdp("Page.getLayoutMetrics"), cdp("DOM.getAttributes", { nodeId: 1e6 })];
    const partial = await command({ cmd: "batch", commands });
    expect(verdict(partial)).toBe("INVALID_ARGUMENT command committed");
    expect(partial.data.results[1].result.cssLayoutViewport).toBeDefined();
    expect(rig.site.hits("ran")).toHaveLength(1);
  });
});
