import { describe, expect, test } from "vitest";
import { type Agent, eachLink, succeeded, until, useRig } from "../support/index.ts";
import { job, read, receiptsOf, resultOf, run, startJob, verdict } from "./calls.ts";
import { heldRoute } from "./held.ts";

const PAGE = `<button id="buy" onclick="hit('clicked')">Buy</button><script>window.rounds = 0</script>`;
const ENDLESS = `for (;;) { rounds++; await hit("round") }`;

/** A loop that still ran would go round while the page makes two requests of its own. */
async function expectHalted(agent: Agent, evaluate: (script: string) => Promise<unknown>): Promise<void> {
  const before = await resultOf(agent, "rounds");
  expect(await evaluate(`hit("later").then(() => hit("later")).then(() => hit("later")).then(() => rounds)`)).toBe(
    before,
  );
}

describe("jobs", () => {
  const rig = useRig("extension", { env: { PILLION_DURATIONS: JSON.stringify({ idleMs: 4_000 }) } });

  test("a job runs beside actions, keeps its session from idling, and is its session's alone", async () => {
    const held = heldRoute(rig.site, "/held");
    const agent = await rig.open(PAGE);
    const id = await startJob(agent, `const response = await fetch("/held"); ({ status: response.status })`);
    succeeded(await agent.click("#buy"));
    const idler = await rig.open(PAGE);
    const asked = await idler.call("browser_job_ops", { action: "cancel", job_id: id });
    expect(verdict(asked)).toBe("NOT_FOUND job_id none");
    await until(async () => {
      const { sessions } = (await rig.call("browser_session", { action: "list" })).data;
      return sessions.every(({ session }: { session: string }) => session !== idler.session);
    });
    expect((await job(agent, "status", id)).state).toBe("running");
    held.release();
    expect(await job(agent, "result", id)).toMatchObject({ state: "completed", result: { status: 200 } });
    const { jobs } = (await agent.call("browser_job_ops", { action: "list" })).data;
    expect(jobs).toMatchObject([{ job_id: id, script_preview: expect.stringContaining(`fetch("…")`) }]);
  });

  test("a job is refused as an action is, and its failure revokes the context", async () => {
    const agent = await rig.open(PAGE);
    const start = (fields = {}) =>
      agent.call("browser_job_ops", { action: "start", script: `hit("ran")`, ...receiptsOf(agent), ...fields });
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
    await expectHalted(agent, (script) => tab.evaluate(script));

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
});

eachLink(
  (rig) => {
    test("the person's click ends a job, a help request bars scripts, and Stop ends the rest", async () => {
      const agent = await rig.open(PAGE, { show: true });
      const tab = await rig.tabOf(agent);
      const first = await startJob(agent, ENDLESS);
      await rig.person.click(tab, "#buy");
      expect(await job(agent, "result", first)).toMatchObject({ state: "failed", error: { code: "USER_ACTIVE" } });
      await expectHalted(agent, (script) => tab.evaluate(script));

      succeeded(await agent.call("browser_session", { action: "request_help", message: "Log in" }));
      expect(verdict(await read(agent, "1"))).toBe("USER_ACTIVE held none");
      expect(verdict(await run(agent, "1"))).toBe("USER_ACTIVE held none");
      const popup = await rig.browser.popup();
      const press = (label: string) =>
        until(() =>
          popup.evaluate(
            `[...document.querySelectorAll("button")].find((it) => it.textContent === "${label}").click() ?? 1`,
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
    });
  },
  { headed: true, links: ["extension"] },
);
