import { expect, test } from "vitest";
import { Analyst } from "../reverse/analyst.ts";
import { contextIdsOf, job, startJob, verdict } from "../scripts/calls.ts";
import { heldRoute } from "../scripts/held.ts";
import { Agent, succeeded, until, useRig } from "../support/index.ts";

const rig = useRig("cdp", {
  env: { PILLION_DURATIONS: JSON.stringify({ captureMs: 0, pauseMs: 300, idleMs: 3_000 }) },
});

const PAGE = `<button id="buy" onclick="hit('clicked')">Buy</button>`;

test("a capture lapses", async () => {
  const agent = await rig.open(PAGE);
  const { capture_id } = succeeded(await agent.call("browser_screenshot")).data;

  const { error } = await agent.act({ action: "click", capture_id, x: 15, y: 15, ...contextIdsOf(agent) });

  expect(error.details.changed).toEqual(["expired"]);
});

test("a forgotten pause ends by itself", async () => {
  const mcp = await rig.pillion.mcp({ args: ["js-reverse"] });
  const url = rig.site.page(`<script>function work() { hit("after") }</script>`);
  const analyst = new Analyst(await Agent.start(mcp, { ...rig.startFields, url }));
  await analyst.break({ text: 'hit("after")' });

  expect((await analyst.run("work()")).warnings).toContain("The page is paused at breakpoint b1.");

  await rig.site.waitFor("after");
  succeeded(await analyst.agent.sync());
});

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
