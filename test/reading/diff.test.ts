import { expect, test } from "vitest";
import { type Agent, expectRefusal, succeeded, useRig } from "../support/index.ts";
import type { Fields } from "../support/json.ts";
import { numbered } from "./reads.ts";

const rig = useRig("cdp");

const snapshot = async (agent: Agent, fields?: Fields): Promise<string> =>
  succeeded(await agent.call("browser_extract", fields)).data.snapshot_id;
const diff = async (agent: Agent, fields?: Fields) => succeeded(await agent.call("browser_diff", fields)).data;

test("tells what was added, removed and changed, and of a message that came and went", async () => {
  const agent = await rig.open(`<p id="total">Total 3</p><h2>Items</h2><ul id="list"><li id="milk">Milk<li>Tea</ul>
    <button id="send" onclick="hit('sent')">Archive</button>`);
  const from = await snapshot(agent);
  const send = agent.ref("button", "Archive");
  await (await rig.tabOf(agent)).evaluate(`(async () => {
    total.textContent = "Total 4"; milk.remove(); send.textContent = "Send";
    list.insertAdjacentHTML("beforeend", "<li>Jam");
    document.body.insertAdjacentHTML("beforeend", "<p id=toast role=alert>Card declined</p>");
    await null;
    toast.remove();
  })()`);

  const told = await diff(agent);

  expect(told).toEqual({
    schema: "pillion.semantic-diff.v1",
    from,
    to: expect.any(String),
    added: ["- Jam"],
    removed: ["- Milk"],
    changed: [
      { before: `[${send} button Archive]`, after: `[${send} button Send]` },
      { before: "Total 3", after: "Total 4" },
    ],
    messages: ["Card declined"],
  });
  expect(await diff(agent, { from, to: told.to })).toEqual(told);
  expect(Object.keys(await diff(agent))).toEqual(["schema", "from", "to"]);
  succeeded(await agent.goto(rig.site.page("Elsewhere")));
  expect(await diff(agent, { from })).toMatchObject({ document_replaced: true });
});

test("scrolling, and the edge of a cut view, are no difference", async () => {
  const agent = await rig.open(numbered(3_000, (n) => `<p id="p${n}">Line ${n}</p>`));
  const tab = await rig.tabOf(agent);
  await tab.evaluate("p1000.scrollIntoView()");
  await snapshot(agent);
  await tab.evaluate("scrollTo(0, 0); p1010.remove(); p1020.textContent = 'Rewritten'");

  const told = await diff(agent);

  expect(told).toMatchObject({ removed: ["Line 1010"], changed: [{ before: "Line 1020", after: "Rewritten" }] });
  expect(told.added).toBeUndefined();
  expect(told.limitations).toEqual([expect.stringContaining("Only the part")]);
});

test("keeps eight snapshots a tab, for that session alone, and compares only like with like", async () => {
  const [agent, other] = [await rig.open("<p>Text</p>"), await rig.open("<p>Other</p>")];
  const ids = [];
  for (let count = 0; count < 9; count++) ids.push(await snapshot(agent));

  expectRefusal(await agent.call("browser_diff", { from: ids[0] }), "NOT_FOUND", "from");
  expectRefusal(await other.call("browser_diff", { from: ids[8] }), "NOT_FOUND", "from");
  succeeded(await agent.call("browser_diff", { from: ids[1], to: ids[8] }));
  const to = await snapshot(agent, { query: "Text" });
  expectRefusal(await agent.call("browser_diff", { from: ids[8], to }), "INVALID_ARGUMENT", "to");
});
