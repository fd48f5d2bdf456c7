import { createHash } from "node:crypto";
import fc from "fast-check";
import { expect, test } from "vitest";
import { openStore, scratchHome } from "../../../test/store/scratch-home.ts";
import type { Failure, RunEvent } from "../runs/events.ts";
import { type RunHistory, RunReader } from "../runs/reader.ts";
import { renderReport } from "./report.ts";

const at = "2026-03-04T23:30:00.000Z";
const PNG = Buffer.from("89504e470d0a1a0a00", "hex");

function history(events: RunEvent[], text = "plain"): RunHistory {
  return {
    run: {
      ...{ schema: "pillion.run.v1", run_id: text, group: "g", kind: "automatic", state: "open", created_at: at },
      ...{ workspace_key: text, title: text, summary: text, agent: text },
    },
    events,
    artifacts: [text],
    problems: [{ kind: "damaged_lines", path: text, message: text }],
    readArtifact: () => PNG,
  };
}

function failedCall(error: Failure): RunEvent {
  return { type: "call", at, tool: "browser_interact", action: "click", label: "Pay", duration_ms: 5, error };
}

function textOf(page: string): string {
  return page
    .replace(/<style>.*<\/style>/s, "")
    .replace(/<[^>]*>/g, " ")
    .replace(/\s+/g, " ");
}

test("no text, in any field, changes the page's markup", () => {
  const markupWith = (text: string): string[] => {
    const error: Failure = {
      code: text,
      message: text,
      effect_state: "none",
      seen: text,
      expected: text,
      actual: text,
    };
    const call = { tool: text, action: text, role: text, label: text, url: text, tab_id: text, artifacts: [text] };
    const node = { target: text, role: text, label: text, record: text, after: text, value: text };
    const options = { button: text, modifiers: text, x: text, y: text, side: text, direction: text, text };
    const step = { ...node, to: node, further: [node], frame: text, options, result: { file: text }, url: `${text}!` };
    const steps = ["click", "fill", "type", "drag", "scroll", "dialog", "wait", text].map(
      (action): RunEvent => ({
        type: "step",
        at,
        duration_ms: 1,
        action,
        page: { url: text, title: `${text}?` },
        ...step,
      }),
    );
    const events: RunEvent[] = [
      { type: "call", at, duration_ms: 1, error: { ...error, reason: `${text}!` }, ...call },
      ...steps,
      { type: "activity", at, kind: text, name: text, tab_id: "other" },
      { type: "control", at, change: "hand_back", note: text },
      { type: "approval", at, state: "allowed", scope: text, site: text, action: text, record: text, amounts: text },
      { type: "job", at, job_id: text, state: "failed", error },
      { type: "note", at, text, data: { [text]: text } },
    ];
    return renderReport(history(events, text)).match(/[<>"]/g) ?? [];
  };
  const piece = fc.constantFrom("<script>", "</title>", "</style>", '" onerror="', "<!--", "'", "&", "<", ">", "a");
  const property = fc.property(fc.string({ unit: piece, minLength: 1 }), (text) => {
    expect(markupWith(text)).toEqual(markupWith("plain"));
  });
  fc.assert(property, { seed: 5, numRuns: 40 });
});

test("the policy allows the page's own stylesheet and inline images, and nothing else", () => {
  const page = renderReport(history([]));
  const styles = /<style>(.*)<\/style>/s.exec(page)?.[1] ?? "";
  const hash = createHash("sha256").update(styles).digest("base64");
  expect(page.replaceAll("&apos;", "'")).toContain(`"default-src 'none'; img-src data:; style-src 'sha256-${hash}';`);
});

test("a refusal shows seen and actual, and is told apart from a failure and a doubt", () => {
  const events = [
    failedCall({ code: "TARGET_CHANGED", effect_state: "none", seen: "€40", actual: "€55" }),
    failedCall({ code: "PRECONDITION_FAILED", effect_state: "none", expected: false, actual: null }),
    failedCall({ code: "TIMEOUT", effect_state: "none" }),
    failedCall({ code: "USER_ACTIVE", effect_state: "unknown" }),
  ];
  const text = textOf(renderReport(history(events)));
  expect(text).toContain("Click Pay Refused 5 ms Nothing was done to the page. Seen €40 Actual €55");
  expect(text).toContain("Expected false Actual not set");
  expect(text).toContain("Outcome unknown 5 ms This may have taken effect");
  expect(text).toContain("4 Everything 4 Actions 0 By you 2 Refused 1 Failed 1 To check");
});

test("events are in order of time, under the days of the reader's time zone", () => {
  const events: RunEvent[] = [
    { type: "control", at, change: "stop" },
    { type: "activity", at: "2026-03-04T22:00:00.000Z", kind: "edit", name: "Email" },
  ];
  expect(textOf(renderReport(history(events), { timeZone: "Europe/Berlin" }))).toMatch(
    /Began 4 Mar 2026.* 23:00:00 You Edit Email .*5 March 2026 00:30:00 You Stop the agent/,
  );
});

test("a run that the person has stopped is headed so, also one that 0.1.0 called completed", () => {
  const heading = (state: RunHistory["run"]["state"], ...changes: ("stop" | "resume")[]): string | undefined => {
    const { run, ...rest } = history(changes.map((change) => ({ type: "control", at, change })));
    return /class="about"><strong>(.*?)</.exec(renderReport({ ...rest, run: { ...run, state } }))?.[1];
  };
  expect([heading("open", "stop"), heading("completed", "stop"), heading("cancelled")]).toEqual(
    Array(3).fill("Stopped by you"),
  );
  expect([heading("open"), heading("completed", "stop", "resume")]).toEqual(["Not finished", "Session ended"]);
});

test("a record of 0.1.0 claims no tick that it does not know of, and no click on the page that it led to", () => {
  const call = { type: "call", at, tab_id: "1", tool: "browser_interact", duration_ms: 0 } as const;
  const events: RunEvent[] = [
    { ...call, tool: "browser_session", action: "sync", url: "https://shop.example/cart" },
    { ...call, action: "check", role: "checkbox", label: "Gift", url: "https://shop.example/cart" },
    { ...call, action: "click", role: "button", label: "Pay", url: "https://shop.example/thanks" },
    { ...call, action: "steps", url: "https://shop.example/thanks" },
  ];
  expect(textOf(renderReport(history(events)))).toMatch(
    /cart .* Tick or untick checkbox Gift .* Click button Pay Led to \S+thanks \S+thanks .* Several steps/,
  );
});

test("only real images from the run's own artifacts are inlined, up to the budget", () => {
  const home = scratchHome();
  const run = openStore(home).prepare({ kind: "automatic" });
  const { name } = run.saveArtifact("first.png", PNG);
  run.saveArtifact("second.png", PNG);
  run.saveArtifact("fake.png", "<svg/>");
  run.record({ type: "note", text: "Look", artifacts: [`../artifacts/${name}`, name] });

  const page = renderReport(new RunReader(home).history(run.id), { maxImageBytes: PNG.length });
  expect(page.match(/src="[^"]*"/g)).toEqual([`src="data:image/png;base64,${PNG.toString("base64")}"`]);
  expect(textOf(page)).toMatch(/is no longer .* Other files 0002-second.png did not fit .* 0003-fake.png is in the/);
});
