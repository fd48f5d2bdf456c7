import { describe, expect, onTestFinished, test } from "vitest";
import { adopted } from "../support/adoption.ts";
import { Agent, eachLink, type Rig, succeeded, until, useRig } from "../support/index.ts";
import { Analyst, REVERSE, serveScript } from "./analyst.ts";

const PAGE = `<button onclick="work()">Work</button><script>
  const mine = fetch;
  function work() {
    const step = "before";
    setTimeout(() => hit("after", { unhooked: fetch === mine }), 0);
  }
  function fail() { try { throw new Error("boom") } catch {} }
  function unwatched() { debugger; hit("passed") }
</script>`;

/** Puts a hook in the page, and leaves it paused in `work`. */
async function pauseInWork(analyst: Analyst): Promise<Analyst> {
  await analyst.hook({ kind: "fetch", early: true });
  await analyst.break({ text: 'const step = "before"' });
  await analyst.run("work()");
  expect((await analyst.js("debugger", "stack")).stack[0].function).toBe("work");
  return analyst;
}

async function paused(rig: Rig): Promise<Analyst> {
  return pauseInWork(await Analyst.open(rig, PAGE));
}

function onEveryLink(rig: Rig): void {
  test("stops at a request, an event and an exception, and when told to", async () => {
    const analyst = await Analyst.open(rig, PAGE);
    const stopsIn = async (where: object, script: string): Promise<string> => {
      const { id } = await analyst.break({ ...where });
      await analyst.run(script);
      const { stack, breakpoints } = await analyst.js("debugger", "wait");
      expect(breakpoints).toEqual([id]);
      await analyst.js("debugger", "remove", { id });
      await analyst.js("debugger", "resume");
      return stack[0].function;
    };

    expect(await stopsIn({ url: "/hit/passed" }, "unwatched()")).toBe("hit");
    expect(await stopsIn({ exception: "all" }, "fail()")).toBe("fail");
    expect(await stopsIn({ event: "click" }, "document.querySelector('button').click()")).toBe("onclick");
    await rig.site.waitFor("after");
    const idle = await analyst.js("debugger", "pause", { context_id: analyst.agent.contextId, timeout_ms: 1_500 });
    expect(idle.paused).toBe(false);
    await analyst.run("setInterval(fail, 20)");
    await analyst.js("debugger", "pause", { context_id: analyst.agent.contextId });
    expect((await analyst.js("debugger", "wait")).stack[0].function).toBe("fail");
  });

  test("stops a reload in its first script, and in a worker", async () => {
    const worker = serveScript(
      rig.site,
      "/w.js",
      "onmessage = ({ data }) => fetch('/hit/worker?n=' + data); postMessage(0)",
    );
    const analyst = await Analyst.open(
      rig,
      `<script>let n = 1; n += 1; const w = new Worker("${worker}"); w.onmessage = () => w.postMessage(n)</script>`,
    );
    await rig.site.waitFor("worker");
    await analyst.break({ text: "n += 1" });
    await analyst.break({ text: "fetch('/hit/worker" });

    expect((await analyst.reload()).warnings).toContain("The page is paused at breakpoint b1.");

    expect((await analyst.js("debugger", "evaluate", { expression: "n" })).result).toBe(1);
    const write = await analyst.agent.call("js_debugger", {
      action: "evaluate",
      expression: "n = 7",
      read_only: false,
    });
    expect(write.error?.code).toBe("CONTEXT_REQUIRED");
    await analyst.js("debugger", "resume");
    expect((await analyst.js("debugger", "wait")).breakpoints).toEqual(["b2"]);
    await analyst.js("debugger", "resume");
    expect(await rig.site.waitFor("worker", 2)).toEqual({ n: "2" });
  });

  test("a click that hits a breakpoint returns, and a variable can be changed there", async () => {
    const mcp = await rig.pillion.mcp();
    const agent = await Agent.start(mcp, {
      ...rig.startFields,
      url: rig.site.page(`<button onclick="let n = 1; hit('sent', n)">Go</button>`),
    });
    onTestFinished(async () => void (await agent.stop()));
    const js = async (fields: object) =>
      succeeded(await rig.call("js_debugger", { session: agent.session, context_id: agent.contextId, ...fields }));
    await js({ action: "break", event: "click" });

    const clicked = succeeded(await agent.click(agent.ref("button", "Go")));

    expect(clicked.warnings).toContain("The page is paused at breakpoint b1.");
    expect((await agent.call("browser_extract")).error?.code).toBe("PAGE_PAUSED");
    await js({ action: "step_over" });
    await js({ action: "evaluate", expression: "n = 7", read_only: false });
    await js({ action: "resume" });
    expect(await rig.site.waitFor("sent")).toBe(7);
  });

  test("under strict, a hook spends the context and a breakpoint does not", async () => {
    const analyst = await Analyst.open(
      rig,
      `${PAGE}<p id="clock"></p><script>setInterval(() => (clock.textContent = Date.now()), 1)</script>`,
      { policy: "strict" },
    );
    const { agent } = analyst;
    const steady = { depends_on: ["button"] };
    await analyst.hook({ kind: "fetch", ...steady });
    const late = await agent.call("js_debugger", { action: "break", event: "click", context_id: agent.contextId });
    expect(late.error.details.reason).toBe("spent");
    const contextIds = await analyst.contextIds();
    await analyst.break({ text: 'const step = "before"' });

    succeeded(await agent.call("browser_execute_js", { script: "work()", ...contextIds, ...steady }));

    await analyst.js("debugger", "step_over");
    expect((await analyst.js("debugger", "evaluate", { expression: "step" })).result).toBe("before");
    await analyst.js("debugger", "resume");
    await rig.site.waitFor("after");
  });

  test("a script that loops is still ended", async () => {
    const analyst = await Analyst.open(rig, PAGE);
    const loop = { script: "await 0; for (;;);", timeout_ms: 1_000, ...(await analyst.contextIds()) };

    expect((await analyst.agent.call("browser_execute_js", loop)).error?.code).toBe("TIMEOUT");

    await analyst.run("unwatched()");
    await rig.site.waitFor("passed");
  });

  test("release leaves the page running, without hooks", async () => {
    const { agent } = await paused(rig);
    succeeded(await agent.call("browser_tab_lifecycle", { action: "keep" }));

    succeeded(await agent.stop());

    expect(await rig.site.waitFor("after")).toEqual({ unhooked: true });
  });
}

eachLink(onEveryLink, { ...REVERSE, links: REVERSE.links.filter((link) => link !== "extension") });

describe("extension link", () => {
  const rig = useRig("extension", REVERSE);

  onEveryLink(rig);

  test("an adopted tab is inspected and paused, and release leaves it running, without hooks", async () => {
    const { agent } = await adopted(rig, PAGE);
    await pauseInWork(new Analyst(agent));

    succeeded(await agent.call("browser_tab_lifecycle", { action: "release_adopted" }));

    expect(await rig.site.waitFor("after")).toEqual({ unhooked: true });
  });

  test("a suspended tab is not paused or shown, and loses its hooks", async () => {
    const { agent, tab } = await adopted(rig, PAGE);
    await new Analyst(agent).hook({ kind: "fetch", early: true });
    await new Analyst(agent).break({ url: "/hit/theirs" });

    await tab.goto(rig.site.page(`<script>hit("theirs")</script>`));

    await rig.site.waitFor("theirs");
    expect((await agent.call("js_network", { action: "list" })).error.code).toBe("ADOPTED_TAB_SUSPENDED");
    await until(() => tab.evaluate(`String(fetch).includes("fetch")`));
  });

  test("an ordinary tab is refused by every tool", async () => {
    const { agent } = await Analyst.open(rig, PAGE);
    const url = rig.site.page("<p>Theirs");
    await rig.browser.openTab(url);
    const { tab_id } = await until(async () =>
      (await agent.call("browser_tab_lifecycle", { action: "list" })).data.tabs.find(
        (tab: { url: string }) => tab.url === url,
      ),
    );
    const actions = {
      scripts: "list",
      network: "list",
      hooks: "read",
      debugger: "pause",
      storage: "cookies",
      evidence: "export",
    };

    for (const [tool, action] of Object.entries(actions))
      expect((await agent.call(`js_${tool}`, { action, tab_id })).error?.code, tool).toBe("TAB_NOT_MANAGED");
  });

  test("a session of the browser server has no debugger until a js tool asks", async () => {
    const worker = await rig.browser.worker();
    await worker.evaluate(
      "self.parsed = 0; chrome.debugger.onEvent.addListener((_, method) => { if (method.startsWith('Debugger.')) parsed++ })",
    );
    const agent = await Agent.start(await rig.pillion.mcp(), { ...rig.startFields, url: rig.site.page(PAGE) });
    onTestFinished(async () => void (await agent.stop()));
    await agent.click(agent.ref("button", "Work"));
    await rig.site.waitFor("after");

    expect(await worker.evaluate("parsed")).toBe(0);

    succeeded(await rig.call("js_scripts", { session: agent.session, action: "list" }));
    expect(await worker.evaluate("parsed")).toBeGreaterThan(0);
  });

  // A launched browser ends with its daemon, and a cdp endpoint has nobody to remove the hooks.
  test("a killed daemon leaves the page running, without hooks", async () => {
    const { agent } = await paused(rig);

    process.kill((await rig.pillion.daemonPid())!, "SIGKILL");

    await rig.site.waitFor("after");
    const tab = await rig.tabOf(agent);
    await until(() => tab.evaluate("fetch === mine"));
    await until(async () => (await agent.sync()).ok);
  });

  // Stop blocks new sessions in the browser for a while, so this comes last.
  test("Stop leaves the page running, without hooks", async () => {
    const { agent } = await paused(rig);
    const popup = await rig.browser.popup();

    await until(() =>
      popup.evaluate(
        "[...document.querySelectorAll('button')].find((it) => it.textContent === 'Stop').click() ?? true",
      ),
    );

    expect(await rig.site.waitFor("after")).toEqual({ unhooked: true });
    expect((await agent.call("js_scripts", { action: "list" })).error?.code).toBe("USER_ABORTED");
  });
});
