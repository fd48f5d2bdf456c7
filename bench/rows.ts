import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import type { Site } from "../test/support/site.ts";
import type { Adapter } from "./adapter.ts";
import { drawn } from "./loading.ts";
import { CONTROLS_PAGE, dashboard, FORM_PAGE, FORM_VALUES, longTable, manual, type Reading } from "./pages.ts";
import type { Subject } from "./tools.ts";

export interface Trial {
  tool: Adapter;
  site: Site;
  /** Runs a round as often as the row needs: first to warm up, then to measure. */
  repeat(round: (index: number) => Promise<unknown>): Promise<void>;
  /** Measures the part of a round that counts. */
  timed<T>(work: () => Promise<T>): Promise<T>;
}

export type Unit = "ms" | "tokens";

/** The largest share of the best peer's figure that Pillion may take, on each link. */
export type Goal = { [unit in Unit]?: Record<Subject, number> };

const shares = (extension: number, cdp = extension) => ({ pillion: extension, "pillion-cdp": cdp });

export interface Row {
  name: string;
  title: string;
  rounds: number;
  goal: Goal;
  /** Throws unless the work was really done. A tool that lacks the means for it measures nothing. */
  run(trial: Trial): Promise<void>;
}

/** Opens the page of controls. `record` has the page send the server all the input that it has received. */
async function openControls({ tool, site }: Trial) {
  const view = await tool.open(site.page(CONTROLS_PAGE));
  async function record(): Promise<unknown[]> {
    await tool.click(tool.ref(view, "button", "Report"));
    return site.waitFor("record");
  }
  return { button: tool.ref(view, "button", "Add one"), field: tool.ref(view, "textbox", "Note"), record };
}

function click(method: "click" | "clickByCommand"): Row["run"] {
  return async (trial) => {
    const press = trial.tool[method];
    if (!press) return;
    const { button, record } = await openControls(trial);
    const trusted: boolean[] = [];
    await trial.repeat(async () => {
      await trial.timed(() => press(button));
      trusted.push(true);
    });
    assert.deepEqual(await record(), trusted);
  };
}

async function fill(trial: Trial) {
  const { field, record } = await openControls(trial);
  const values: string[] = [];
  await trial.repeat(async (index) => {
    const value = `Note number ${index}.`;
    await trial.timed(() => trial.tool.fill({ ref: field, value }));
    values.push(value);
  });
  // Some tools clear the field first, or type key by key, so the page also sees the values in between.
  const seen = await record();
  assert.deepEqual(
    values.filter((value) => !seen.includes(value)),
    [],
  );
}

async function script({ tool: { evaluate, navigate }, site, repeat, timed }: Trial) {
  if (!evaluate) return;
  const heading = randomUUID();
  await navigate(site.page(`<h1>${heading}</h1>`));
  await repeat(async () => {
    assert.match(await timed(() => evaluate(`document.querySelector("h1").textContent`)), new RegExp(heading));
  });
}

function navigate({ tool, site, repeat, timed }: Trial) {
  return repeat(async () => {
    const url = site.page(FORM_PAGE);
    await timed(() => tool.navigate(url));
    assert(
      site.received.some(({ path }) => site.origin + path === url),
      "The page was never requested.",
    );
  });
}

function form({ tool, site, repeat, timed }: Trial) {
  return repeat(async () => {
    site.forget();
    const url = site.page(FORM_PAGE);
    const result = await timed(async () => {
      const view = await tool.open(url);
      const entries = Object.entries(FORM_VALUES).map(([name, value]) => ({
        ref: tool.ref(view, "textbox", name),
        value,
      }));
      return tool.submit(entries, tool.ref(view, "button", "Create account"));
    });
    assert.match(result, /Received signup/);
    assert.deepEqual(site.hits("signup"), [FORM_VALUES]);
  });
}

function view(method: "wholeView" | "defaultView", page: () => Reading | undefined): Row["run"] {
  return async ({ tool, site, repeat, timed }) => {
    const read = tool[method];
    const reading = read && page();
    if (!reading) return;
    const landmarks = method === "wholeView" ? reading.landmarks : [];
    await repeat(async () => {
      // A new document each round, so that no tool answers from what it read last time.
      await drawn(site, tool.navigate, reading.html);
      const text = await timed(read);
      assert.equal(
        landmarks.find((landmark) => !text.includes(landmark)),
        undefined,
        "The view is not whole.",
      );
    });
  };
}

/** Work that a tool puts off until after its reply is paid for by the action that follows. */
function viewAndClick(page: () => Reading): Row["run"] {
  return async ({ tool, site, repeat, timed }) => {
    const { wholeView } = tool;
    if (!wholeView) return;
    const html = `<button onclick="this.onclick = () => hit('twice')">Refresh</button>${page().html}`;
    await repeat(async () => {
      await drawn(site, tool.navigate, html);
      const button = await timed(async () => {
        const ref = tool.ref(await wholeView(), "button", "Refresh");
        await tool.click(ref);
        return ref;
      });
      // Only a second click tells the server, so that no request falls inside the timed part.
      await tool.click(button);
      await site.waitFor("twice");
    });
  };
}

async function screenshot({ tool, site, repeat, timed }: Trial) {
  await tool.navigate(site.page(dashboard().html));
  await repeat(async () => assert.equal((await timed(tool.screenshot))?.toString("latin1", 1, 4), "PNG"));
}

async function toolList({ tool: { toolList, replies }, repeat, timed }: Trial) {
  const text = await toolList?.();
  if (text) await repeat(() => timed(async () => replies.push(text)));
}

export const ROWS: Row[] = [
  { name: "click", title: "Click", rounds: 30, goal: { ms: shares(0.75, 0.5) }, run: click("click") },
  { name: "fill", title: "Fill", rounds: 30, goal: { ms: shares(0.75, 0.5) }, run: fill },
  { name: "command", title: "Click by a shell command", rounds: 15, goal: {}, run: click("clickByCommand") },
  { name: "script", title: "Read-only script", rounds: 30, goal: {}, run: script },
  {
    name: "navigate",
    title: "Navigate to a small form, no view",
    rounds: 15,
    goal: { ms: shares(1, 0.9) },
    run: navigate,
  },
  { name: "form", title: "Open, fill ten fields, submit, read", rounds: 15, goal: { ms: shares(1, 0.8) }, run: form },
  {
    name: "dashboard",
    title: "Whole view, dashboard",
    rounds: 15,
    goal: { ms: shares(0.75, 0.5), tokens: shares(0.5) },
    run: view("wholeView", dashboard),
  },
  { name: "dashboard-click", title: "View and click, dashboard", rounds: 9, goal: {}, run: viewAndClick(dashboard) },
  {
    name: "manual",
    title: "Whole view, 17,000 elements",
    rounds: 3,
    goal: { ms: shares(0.33), tokens: shares(0.5) },
    run: view("wholeView", manual),
  },
  {
    name: "table",
    title: "Whole view, 5,000-row table",
    rounds: 3,
    goal: { ms: shares(0.2), tokens: shares(0.5) },
    run: view("wholeView", longTable),
  },
  { name: "table-click", title: "View and click, 5,000-row table", rounds: 1, goal: {}, run: viewAndClick(longTable) },
  {
    name: "default-view",
    title: "Default view, 5,000-row table",
    rounds: 3,
    goal: {},
    run: view("defaultView", longTable),
  },
  { name: "screenshot", title: "Screenshot", rounds: 15, goal: { ms: shares(1) }, run: screenshot },
  { name: "tools", title: "Tool list with instructions", rounds: 1, goal: { tokens: shares(1) }, run: toolList },
];
