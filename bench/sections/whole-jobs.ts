import type { Application } from "../../test/support/apps/application.ts";
import type { Chromium } from "../../test/support/chromium.ts";
import { until } from "../../test/support/until.ts";
import type { Connect } from "../adapter.ts";
import { doJob, JOBS, type Job } from "../jobs.ts";
import { markdownTable, verdict } from "../markdown.ts";
import { countTokens } from "../peer-packages.ts";
import { attempt, chosen, type Section, scoped } from "../section.ts";
import { median, quiet, stopwatch } from "../timing.ts";
import { PEERS, SUBJECT, startBrowser, TOOLS } from "../tools.ts";

interface Cost {
  calls: number;
  tokens: number;
  ms: number;
}

const ROUNDS = 3;

/** The person signed in before the job, so it is done here and not by the tool. */
async function signIn(browser: Chromium, app: Application): Promise<void> {
  const tab = await browser.openTab(app.loginUrl);
  const { user, password, submit, signedIn } = app.loginForm;
  const node = (selector = "") => `document.querySelector(${JSON.stringify(selector)})`;
  await until(() => tab.evaluate(`document.readyState === "complete" && Boolean(${node(password)})`));
  await tab.evaluate(`${node(user)}.value = ${JSON.stringify(app.login.user)};
    ${node(password)}.value = ${JSON.stringify(app.login.password)}; ${node(submit)}.click()`);
  await until(() => tab.evaluate(`Boolean(${node(signedIn)})`).catch(() => false));
  await tab.close();
}

/** Each run has a new browser and a new copy of the application. */
function runOnce(job: Job, connect: Connect): Promise<Cost> {
  return scoped(async (teardown) => {
    const app = teardown.own(await new job.App().start());
    const browser = await startBrowser(teardown);
    await signIn(browser, app);
    const { jobs, replies } = await connect(browser, teardown);
    if (!jobs) throw new Error("This tool cannot do a job.");
    await jobs.run([{ url: "about:blank" }], "result");
    await quiet();
    replies.length = 0;
    const [ms, text] = await stopwatch(() => doJob(job, app, jobs));
    if (!text.includes(job.shows)) throw new Error(`The last read does not show "${job.shows}": ${text.slice(0, 400)}`);
    if (!(await job.isDone(app))) throw new Error("The application does not have the result.");
    return { calls: replies.length, tokens: countTokens(replies.join("\n")), ms };
  });
}

function table(names: string[], results: { title: string; costs: Record<string, Cost | undefined> }[]): string {
  const cell = (cost?: Cost) =>
    cost ? `${cost.calls}; ${cost.tokens.toLocaleString("en")}; ${(cost.ms / 1_000).toFixed(1)}` : "failed";
  const body = results.map(({ title, costs }) => {
    const share = (of: keyof Cost) => {
      const peers = PEERS.flatMap((peer) => costs[peer]?.[of] ?? []);
      return peers.length > 0 ? (costs[SUBJECT]?.[of] ?? Number.NaN) / Math.min(...peers) : Number.NaN;
    };
    const row = [title, ...names.map((name) => cell(costs[name]))];
    // The peer that failed may have been the best.
    if (names.length < 2 || names.some((name) => !costs[name])) return [...row, "", ""];
    const shares = (["calls", "tokens", "ms"] as const).map((of) => share(of).toFixed(2)).join("; ");
    return [...row, shares, verdict(share("calls") <= 1 && share("tokens") <= 0.5)];
  });
  return markdownTable(["Calls; tokens; seconds", ...names, "of best peer", "goal"], body);
}

export const wholeJobs: Section = {
  name: "jobs",
  title: "Whole jobs in real applications",
  rows: JOBS,
  async run(only, { tools, rounds = ROUNDS }) {
    const compared = TOOLS.filter(([name]) => tools.includes(name) && (name === SUBJECT || PEERS.includes(name)));
    const failures: string[] = [];
    // A peer that misses a button in a real application has given a result, and the benchmark is not at fault.
    const failuresOfPeers: string[] = [];
    const results = [];
    for (const job of chosen(JOBS, only)) {
      const costs: Record<string, Cost | undefined> = {};
      for (const [name, connect] of compared) {
        costs[name] = await attempt(
          `${job.title}, ${name}`,
          name === SUBJECT ? failures : failuresOfPeers,
          async () => {
            const runs: Cost[] = [];
            while (runs.length < rounds) runs.push(await runOnce(job, connect));
            const middle = (of: keyof Cost) => median(runs.map((run) => run[of]));
            return { calls: middle("calls"), tokens: middle("tokens"), ms: middle("ms") };
          },
        );
      }
      results.push({ title: job.title, costs });
    }
    for (const line of failuresOfPeers) console.warn(line);
    return {
      markdown: table(
        compared.map(([name]) => name),
        results,
      ),
      results,
      failures,
    };
  },
};
