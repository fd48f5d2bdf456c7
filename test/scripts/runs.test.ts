import { appendFileSync, existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { describe, expect, test } from "vitest";
import { Pillion, succeeded, useRig } from "../support/index.ts";
import type { Fields, Json } from "../support/json.ts";
import { openReport, rowsOf, runIdOf } from "../support/report.ts";
import { job, startJob, verdict } from "./calls.ts";

const MARKUP = `<img src=x onerror=hit(1)></q><h1>`;

function contents(folder: string): Record<string, string> {
  const files = readdirSync(folder, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  const paths = files.map(({ parentPath, name }) => join(parentPath, name));
  return Object.fromEntries(paths.map((path) => [path, readFileSync(path, "utf8")]));
}

describe("runs", () => {
  const rig = useRig("cdp");
  const runOps = (action: string, fields?: Fields) => rig.call("browser_run_ops", { action, ...fields });

  test("the report shows refusals and screenshots, and a page's markup as text", async () => {
    const agent = await rig.open(`<h1>Inbox</h1><button id="mail">Archive</button>`, { task_id: "../<b>Tidy</b>" });
    await (await rig.tabOf(agent)).evaluate(`mail.textContent = ${JSON.stringify(MARKUP)}`);
    expect((await agent.click("#mail")).error?.code).toBe("TARGET_CHANGED");
    succeeded(await agent.call("browser_screenshot"));
    await job(agent, "result", await startJob(agent, "1"));
    await agent.call("browser_run_ops", { action: "record_event", text: MARKUP, data: { password: "never-typed" } });

    const { path } = (await rig.cli("report", "--json")).json;
    const report = await rig.browser.openTab(pathToFileURL(path).href);
    const shown = await report.evaluate(`({
      headings: [...document.querySelectorAll("h1")].map((it) => it.textContent),
      facts: [...document.querySelectorAll("dd")].map((it) => it.textContent),
      screenshots: [...document.images].map((it) => it.src.slice(0, 14)),
      fetched: performance.getEntriesByType("resource").length,
      text: document.body.innerText,
    })`);
    expect(shown).toMatchObject({ headings: ["../<b>Tidy</b>"], screenshots: ["data:image/png"], fetched: 0 });
    expect(shown.facts).toEqual([expect.stringContaining("Archive"), expect.stringContaining(MARKUP)]);
    expect(shown.text).toContain("Background script finished");
    expect(shown.text).not.toContain("never-typed");
  });

  test("each step of a list and of a flow is in the report with its page and value, and no secret is on the disk", async () => {
    const done = rig.site.page("<title>Done</title>");
    const form = rig.site.page(`<title>Form</title><input aria-label="Town"><input aria-label="PIN" type="password">
      <a href="${done}" onclick="return confirm('Send it?')">Send</a>`);
    const agent = await rig.open(form);
    const entries = [
      { action: "fill", target: 'textbox "Town"', value: "Oslo" },
      { action: "fill", target: '"PIN"', value: "qzx" },
    ];
    const missing = { action: "fill", target: '"Code"', value: "xzq", timeout_ms: 50 };
    await agent.act({ steps: [...entries, missing, { action: "read" }] });
    const send = [
      { action: "click", target: 'link "Send"' },
      { action: "dialog", message: "Send it?", accept: true },
    ];
    const steps = [{ action: "goto", url: form }, { ...entries[0], value: "{{town}}" }, ...send];
    const flow = join(rig.pillion.cwd, "flow.json");
    writeFileSync(flow, JSON.stringify({ schema: "pillion.flow.v1", name: "send", params: ["town"], steps }));
    succeeded(await agent.call("browser_flow", { action: "run", flow, params: { town: "Lima" } }));

    const rows = await rowsOf(await openReport(rig, await runIdOf(agent)));
    expect(rows.slice(1, 11)).toEqual([
      "Form | Agent | Fill textbox “Town” with Oslo",
      "Form | Agent | Fill textbox “PIN” with text that is not recorded",
      expect.stringMatching(
        /^Form \| Agent \| Fill "Code" with .* Refused .* Nothing was done .* 1 other step of this list was not run\.$/,
      ),
      expect.stringContaining("Job | Flow send started"),
      `Form | Agent | Open ${form}`,
      "Form | Agent | Fill textbox “Town” with Lima",
      "Form | Agent | Click link “Send”",
      `Form | Agent | Accept the dialog “Send it?” Led to ${done}`,
      expect.stringMatching(/End of row \d of the flow$/),
      expect.stringContaining("Job | Flow send finished"),
    ]);
    expect(rig.pillion.storedText()).not.toMatch(/\b(?:qzx|xzq)\b/);
    await agent.stop();
  });

  test("a prepared run takes notes until it is finished, and pruning spares a live session's", async () => {
    const { run_id } = succeeded(await runOps("prepare", { workspace_key: "../../x", text: "Audit" })).data;
    succeeded(await runOps("record_event", { run_id, text: "Seen" }));
    succeeded(await runOps("finish", { run_id, state: "failed", text: "Gave up" }));
    expect(verdict(await runOps("record_event", { run_id, text: "Late" }))).toBe("INVALID_ARGUMENT run_id none");
    expect(verdict(await runOps("status", { run_id: "../x" }))).toBe("NOT_FOUND run_id none");
    expect((await runOps("list", { workspace_key: "../../x" })).data.runs).toMatchObject([
      { run_id, title: "Audit", state: "failed", summary: "Gave up" },
    ]);
    expect(["x", "../x", "runtime/x"].filter((it) => existsSync(join(rig.pillion.home, it)))).toEqual([]);

    const agent = await rig.open("Live");
    await rig.pillion.stopDaemon();
    expect((await rig.cli("runtime", "prune", "--json")).json.removed).toEqual([]);
    expect((await rig.cli("runtime", "prune", "--older-than-days", "0")).stdout).toContain(run_id);
    expect((await runOps("list")).data.runs.map(({ session }: Json) => session)).toEqual([agent.session]);
  });
});

test("migrate reports damage, mends it with or without a daemon, and leaves newer records", async (context) => {
  const pillion = new Pillion();
  context.onTestFinished(() => pillion.close());
  const root = join(pillion.home, "runtime");
  const migrate = (flag: string) => pillion.cli("runtime", "migrate", flag, "--json");
  const listing = async () => (await pillion.cli("runs", "--json")).json.data;
  const { run_id } = (await pillion.cli("run", "prepare", "--json")).json.data;
  await pillion.cli("note", "One", "--run-id", run_id);
  const before = await listing();
  const group = join(root, "runs", readdirSync(join(root, "runs")).join());

  appendFileSync(join(group, run_id, "events.ndjson"), `{"type":"no`);
  expect((await pillion.cli("run", "status", run_id, "--json")).json.warnings.join()).toContain("torn");
  for (const running of [true, false]) {
    if (!running) await pillion.stopDaemon();
    rmSync(join(group, "index.ndjson"));
    for (const index of ["jobs.ndjson", "unfinished-jobs.ndjson"]) writeFileSync(join(root, index), "junk\n");
    const damaged = contents(root);
    const check = await migrate("--check");
    expect([check.code, check.json.drift.length, contents(root)]).toEqual([1, 3, damaged]);
    expect((await migrate("--write")).json).toMatchObject({ ok: true, drift: [] });
    expect(await listing()).toEqual(before);
  }

  writeFileSync(join(group, run_id, "run.json"), `{"schema":"pillion.run.v2"}`);
  const newer = contents(root);
  expect((await migrate("--write")).json.error.code).toBe("VERSION_MISMATCH");
  expect(contents(root)).toEqual(newer);
});
