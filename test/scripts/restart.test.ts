import { expect, test } from "vitest";
import { type Agent, eachLink, isRunning, type Rig, succeeded, until } from "../support/index.ts";
import type { Json } from "../support/json.ts";
import { contextIdsOf, job, startJob, verdict } from "./calls.ts";

const PAGE = `<button id="pay" onclick="hit('paid', key.value)">Pay</button><input id="key" aria-label="Reference">`;
const SECRETS = { long: "long-s3cret", short: "731" };
const SECRET_FIELDS = `<input id="long" aria-label="Long" oninput="echo.append(this.value)">
  <input id="short" aria-label="Short"><p id="echo">Echo </p>`;
const KILLS = 6;

async function kill(pid: number | undefined): Promise<void> {
  if (!pid) throw new Error("No daemon is running.");
  process.kill(pid, "SIGKILL");
  await until(() => !isRunning(pid));
}

async function takeUp(agent: Agent): Promise<void> {
  await until(async () => succeeded(await agent.sync()).data.ready);
}

function pay(agent: Agent, key: string) {
  const steps = [
    { action: "fill", target: "#key", value: key },
    { action: "click", target: "#pay" },
  ];
  return agent.act({ steps, idempotency_key: key });
}

function countOf(rig: Rig, name: string, key: string): number {
  return rig.site.hits(name).filter((each) => each === key).length;
}

eachLink(
  (rig) => {
    test("a session, its pin, its keys, its secrets and its log outlive the daemon, and its job does not", async () => {
      const agent = await rig.open("First");
      const url = rig.site.page(PAGE + SECRET_FIELDS);
      const { tab_id } = succeeded(await agent.call("browser_tab_lifecycle", { action: "create", url })).page;
      expect(verdict(await agent.click("#none", { idempotency_key: "a" }))).toBe("TARGET_MISSING no_match none");
      const twins = await Promise.all([pay(agent, "a"), pay(agent, "a")]);
      expect(twins.map(verdict)).toEqual(["ok", "ok"]);
      for (const [secret, value] of Object.entries(SECRETS)) {
        await rig.pillion.cliWithInput(value, "secret", "set", secret, "--origin", rig.site.origin);
        succeeded(await agent.act({ action: "fill", target: `#${secret}`, secret }));
      }
      const id = await startJob(agent, `await hit("job"); await new Promise(() => {})`);
      await rig.site.waitFor("job");

      await (rig.link === "cdp" ? rig.pillion.stopDaemon() : kill(await rig.pillion.daemonPid()));

      const repeat = await until(async () => succeeded(await pay(agent, "a")));
      expect(repeat.warnings?.join()).toContain("nothing was sent");
      expect(verdict(await agent.click("#pay", { idempotency_key: "a" }))).toBe(
        "INVALID_ARGUMENT idempotency_key none",
      );
      const stale = agent.contextId;
      await takeUp(agent);
      expect(agent.tabId).toBe(tab_id);
      expect(agent.view).toMatch(/Long; filled.*Short; filled.*Echo ‹hidden›/s);
      expect(verdict(await agent.click("#pay", { context_id: stale }))).toBe("CONTEXT_REVOKED reconnected none");
      expect((await job(agent, "status", id)).state).toBe("interrupted");
      succeeded(await pay(agent, "b"));
      await rig.site.waitFor("paid", 2);
      expect([rig.site.hits("paid"), rig.site.hits("job")]).toEqual([["a", "b"], [null]]);
      expect((await agent.call("browser_logs", { query: "/hit/paid" })).data.entries).toHaveLength(1);
    });

    test.runIf(rig.link === "cdp")("kills during keyed actions and jobs repeat nothing and lose nothing", async () => {
      const agent = await rig.open(PAGE);
      const notes: string[] = [];
      const outcomes: [name: string, key: string, verdict: string][] = [];
      for (let round = 0; round < KILLS; round++) {
        const pid = await rig.pillion.daemonPid();
        const [name, key] = [round % 2 ? "job" : "paid", `key-${round}`];
        const script = `await hit("job", "${key}")`;
        const send = () =>
          name === "paid"
            ? pay(agent, key)
            : agent.call("browser_job_ops", { action: "start", script, idempotency_key: key, ...contextIdsOf(agent) });
        succeeded(await agent.call("browser_run_ops", { action: "record_event", text: key }));
        notes.push(key);
        const sent = send();
        // Either when the server has it and the daemon does not know, or some way into the call.
        if (round < 2) await until(() => countOf(rig, name, key));
        else await new Promise((resolve) => setTimeout(resolve, round * 7));
        await kill(pid);
        await sent;
        await takeUp(agent);
        outcomes.push([name, key, verdict(await send())]);
        await takeUp(agent);
      }
      succeeded(await pay(agent, "last"));
      await until(() => countOf(rig, "paid", "last"));
      for (const [name, key, outcome] of outcomes) {
        expect(["ok", "ACTION_FAILED unknown_outcome unknown"]).toContain(outcome);
        expect(outcome === "ok" ? [1] : [0, 1]).toContain(countOf(rig, name, key));
      }
      const { recent_events, ...run } = (await agent.call("browser_run_ops", { action: "status", limit: 500 })).data;
      expect(recent_events.flatMap(({ text }: Json) => text ?? [])).toEqual(notes);
      expect(run.jobs.length).toBeLessThanOrEqual(KILLS / 2);
      expect((await rig.cli("runtime", "migrate", "--check", "--json")).json.problems).toEqual([]);
    });
  },
  { links: ["cdp", "extension"] },
);
