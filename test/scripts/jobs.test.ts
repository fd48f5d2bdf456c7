import { describe, expect, test } from "vitest";
import { adopted } from "../support/adoption.ts";
import { hasDesktop, succeeded, until, useRig } from "../support/index.ts";
import type { Target } from "../support/target.ts";
import { contextIdsOf, job, read, resultOf, run, startJob, verdict } from "./calls.ts";
import { heldRoute } from "./held.ts";

const PAGE = `<button id="buy" onclick="hit('clicked')">Buy</button><script>window.rounds = 0</script>`;
const ENDLESS = `for (;;) { rounds++; await hit("round") }`;

/** A loop that still ran would go round while the page makes two requests of its own. */
async function expectHalted(tab: Target): Promise<void> {
  const before = await tab.evaluate("rounds");
  const later = `hit("later").then(() => hit("later")).then(() => hit("later")).then(() => rounds)`;
  expect(await tab.evaluate(later)).toBe(before);
}

describe("jobs", () => {
  const rig = useRig("extension", { headed: hasDesktop });

  test("a job is refused as an action is, and its failure revokes the context", async () => {
    const agent = await rig.open(PAGE);
    const start = (fields = {}) =>
      agent.call("browser_job_ops", { action: "start", script: `hit("ran")`, ...contextIdsOf(agent), ...fields });
    expect(verdict(await start({ context_id: undefined }))).toBe("CONTEXT_REQUIRED missing none");
    await (await rig.tabOf(agent)).evaluate(`buy.textContent = "Sell"`);
    expect(verdict(await start())).toBe("OBSERVATION_CHANGED page_changed none");
    const id = await startJob(agent, `await hit("done"); throw new Error("no")`);
    expect(await job(agent, "result", id)).toMatchObject({ state: "failed", error: { actual: "Error: no" } });
    expect(verdict(await agent.click("#buy"))).toBe("CONTEXT_REVOKED unknown_outcome none");
    expect(rig.site.hits("ran")).toEqual([]);
  });

  test("cancel says what became of the script", async () => {
    const held = heldRoute(rig.site, "/held");
    const agent = await rig.open(PAGE);
    const tab = await rig.tabOf(agent);
    const looping = await startJob(agent, ENDLESS);
    await rig.site.waitFor("round", 2);
    expect(await job(agent, "cancel", looping)).toMatchObject({ state: "cancelled", script: "stopped" });
    await expectHalted(tab);

    const spinning = await startJob(agent, `await hit("spins"); for (;;) {}`);
    await until(async () => !(await read(agent, "1", { timeout_ms: 300 })).ok);
    expect((await job(agent, "cancel", spinning)).script).toBe("stopped");

    const detached = await startJob(agent, `fetch("/held").then(() => hit("continued"))`);
    await until(() => rig.site.received.some(({ path }) => path === "/held"));
    expect((await job(agent, "cancel", detached)).script).toBe("may_be_running");

    await agent.sync();
    const blocking = run(agent, `await hit("blocks"); await fetch("/held")`);
    await rig.site.waitFor("blocks");
    const queued = await startJob(agent, `hit("ran")`);
    expect((await job(agent, "status", queued)).state).toBe("pending");
    expect((await job(agent, "cancel", queued)).script).toBe("prevented");
    held.release();
    succeeded(await blocking);
    await rig.site.waitFor("continued");
    expect(rig.site.hits("ran")).toEqual([]);
  });

  test("under strict, a script or a job spends the context, and depends_on narrows its check", async () => {
    const agent = await rig.open(`${PAGE}<p id="news">Old</p>`, { policy: "strict" });
    const tab = await rig.tabOf(agent);
    succeeded(await read(agent, "rounds"));
    succeeded(await run(agent, `hit("ran", 1)`));
    expect(verdict(await run(agent, `hit("ran", 2)`))).toBe("CONTEXT_REVOKED spent none");

    const held = heldRoute(rig.site, "/held");
    const id = await startJob(agent, `await fetch("/held"); 7`);
    expect(verdict(await agent.click("#buy"))).toBe("CONTEXT_REVOKED spent none");
    await agent.sync();
    held.release();
    expect(await job(agent, "result", id)).toMatchObject({ state: "completed", result: 7 });

    await tab.evaluate(`news.textContent = "New"`);
    expect(verdict(await run(agent, `hit("ran", 3)`))).toBe("OBSERVATION_CHANGED page_changed none");
    succeeded(await run(agent, `await hit("ran", 4)`, { depends_on: ["#buy"] }));
    expect([rig.site.hits("ran"), rig.site.hits("clicked")]).toEqual([[1, 4], []]);
  });

  test("on an adopted tab, a script may leave the origin, and nothing runs after a suspension", async () => {
    const { agent, tab } = await adopted(rig, PAGE);
    expect(await resultOf(agent, "rounds")).toBe(0);
    succeeded(await run(agent, `location.href = "${rig.site.crossOriginPage(PAGE)}"`));
    const id = await startJob(agent, "new Promise(() => {})");

    await tab.goto(rig.site.page(PAGE));

    expect((await job(agent, "result", id)).state).toBe("failed");
    const start = agent.call("browser_job_ops", { action: "start", script: `hit("ran")`, ...contextIdsOf(agent) });
    for (const reply of await Promise.all([read(agent, "1"), run(agent, `hit("ran")`), start]))
      expect(verdict(reply)).toBe("ADOPTED_TAB_SUSPENDED out_of_band_navigation none");
  });

  test.each([
    ["browser_tab_lifecycle", "release_adopted"],
    ["browser_session", "stop"],
  ])("a job runs no further in an adopted tab that %s %s gives back", async (tool, action) => {
    const { agent, tab } = await adopted(rig, PAGE);
    await startJob(agent, ENDLESS);
    await rig.site.waitFor("round", 2);

    succeeded(await agent.call(tool, { action }));

    await expectHalted(tab);
  });

  // Stop blocks new sessions in the browser for a while, so this comes last.
  test.runIf(hasDesktop)(
    "the person's click ends a job, a help request blocks scripts, and Stop ends the rest",
    async () => {
      const agent = await rig.open(PAGE, { show: true });
      const tab = await rig.tabOf(agent);
      const first = await startJob(agent, ENDLESS);
      await rig.person.click(tab, "#buy");
      expect(await job(agent, "result", first)).toMatchObject({ state: "failed", error: { code: "USER_ACTIVE" } });
      await expectHalted(tab);

      succeeded(await agent.call("browser_session", { action: "request_help", message: "Log in" }));
      expect(verdict(await read(agent, "1"))).toBe("USER_ACTIVE held none");
      expect(verdict(await run(agent, "1"))).toBe("USER_ACTIVE held none");
      const popup = await rig.browser.popup();
      const press = (label: string) =>
        until(() =>
          popup.evaluate(
            `[...document.querySelectorAll("button")].find((it) => it.textContent === "${label}" && !it.ariaDisabled).click() ?? 1`,
          ),
        );
      await press("Done");
      await agent.call("browser_session", { action: "wait_user" });

      const second = await startJob(agent, ENDLESS);
      await press("Stop");
      await until(async () => (await job(agent, "status", second)).state !== "running");
      expect(await job(agent, "result", second)).toMatchObject({ state: "cancelled", error: { code: "USER_ABORTED" } });
      const wait = await agent.call("browser_wait", { type: "text", text: "Buy" });
      expect(verdict(wait)).toBe("USER_ABORTED user_aborted none");
    },
  );
});
