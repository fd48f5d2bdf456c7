import { expect, test } from "vitest";
import { useKernel } from "../support/kernel.ts";

const page = useKernel();
const CLICK = { kind: "click", clicks: 1, button: "left" } as const;

async function propose(selector: string) {
  const request = { id: page.lastActionId + 1, intent: CLICK, target: { selector }, review: "commits" as const };
  const armed = await page.call("arm", { ...request, asSeen: false, conditions: [], interventions: 0 });
  return armed.state === "armed" ? armed.proposal : undefined;
}

test("a click is judged by its markup, and no label makes it harmless", async () => {
  await page.open(`<a id="link" href="/next">Next</a><a id="token" href="/post?_wpnonce=1">Bin</a>
    <nav><a id="script" href="#">Leave</a></nav><button id="back">Go back</button>
    <button id="menu" aria-haspopup="menu">More</button><input id="box" type="checkbox">
    <button id="switch" role="switch" aria-checked="false">Public</button>`);
  const expected = {
    link: "link",
    token: "commit",
    script: "commit",
    back: "commit",
    menu: "none",
    box: "edit",
    switch: "commit",
  };
  for (const [id, reach] of Object.entries(expected))
    expect([id, (await propose(`#${id}`))?.reach]).toEqual([id, reach]);
});

test("the facts are those of the target's own record, and a clock or a hover does not change them", async () => {
  const row = (
    name: string,
    price: string,
  ) => `<tr id="${name}"><td>${name} <i hidden>Edit</i><td><time>2 minutes ago</time>
    <td>${price}<td><input aria-label="Count" value="${name.length}"><td><button>Refund</button>`;
  await page.open(`<h1>Orders</h1><table>${row("Ada", "€12,50")}${row("Grace", "€99,00")}</table>`);
  const first = await propose("#Ada button");
  expect(first?.facts).toMatchObject({
    heading: "Orders",
    amounts: ["€12,50"],
    values: [{ name: "Count", value: "3" }],
  });
  expect(first?.facts?.record).toMatch(/^Ada 2 minutes ago/);

  await page.change(`Ada.querySelector("i").hidden = false`);
  expect(await propose("#Ada button")).toEqual(first);
  await page.change(`Ada.querySelector("i").hidden = true; Ada.querySelector("time").textContent = "3 minutes ago"`);
  expect(await propose("#Ada button")).toEqual(first);
  await page.change(`Ada.cells[0].firstChild.data = "Eve "`);
  expect((await propose("#Ada button"))?.facts?.record).toMatch(/^Eve/);
});

test.each([
  ["amount", `total.textContent = "$90"`],
  ["value", `to.value = "Eve"`],
  ["label", `go.textContent = "Donate"`],
])("the guard holds a click to the %s that was read, without as_seen", async (reason, change) => {
  await page.open(`<input id="to" aria-label="To" value="Ada"><button id="go" onclick="log.push('paid')">Pay</button>
    <footer>Total <b id="total">$20</b></footer>`);
  const armed = await page.arm("#go", CLICK, { asSeen: false, review: "commits" });
  await page.change(change);

  expect(await page.send(armed)).toMatchObject({ blocked: { code: "TARGET_CHANGED", facts: { reason } } });
  expect(await page.log()).toEqual([]);
});
