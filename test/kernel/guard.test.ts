import { describe, expect, test } from "vitest";
import { CLICK, useKernel } from "../support/kernel.ts";

const page = useKernel();

const PAGE = `<p>Total <b id="price">$10</b> <button id="buy">Buy</button></p><input id="note"><input id="other">
  <script>for (const type of ["pointerdown", "click", "input"]) document.addEventListener(type, () => log.push(type))</script>`;
const PRICE_IS_10 = { node: { selector: "#price" }, target: "#price", field: "text", equals: "$10" } as const;

async function open(script = "") {
  await page.open(`${PAGE}<script>${script}</script>`);
  await page.view();
}

describe("the guard", () => {
  test("delivers a click on a page that stays as it was", async () => {
    await open();

    expect(await page.act("#buy")).toMatchObject({ delivered: true, reachedPage: true });
    expect(await page.log()).toEqual(["pointerdown", "click"]);
  });

  test.for([
    ["label", `buy.textContent = "Delete"`],
    ["amount", `price.textContent = "$99"`],
    ["node_gone", "buy.replaceWith(buy.cloneNode(true))"],
    ["disabled", `buy.ariaDisabled = "true"`],
    ["covered", `document.body.insertAdjacentHTML("beforeend", "<div style='position: fixed; inset: 0'>Ad</div>")`],
  ] as const)("swallows a click when the page changes after arming: %s", async ([reason, code]) => {
    await open();
    const armed = await page.arm("#buy");
    await page.change(code);

    expect(await page.send(armed)).toMatchObject({
      delivered: false,
      reachedPage: false,
      blocked: { facts: { reason } },
    });
    expect(await page.log()).toEqual([]);
  });

  test("accepts what the press itself changes", async () => {
    await open(`buy.onpointerdown = () => (buy.textContent = "Buying")`);

    expect(await page.act("#buy")).toMatchObject({ delivered: true });
    expect(await page.log()).toEqual(["pointerdown", "click"]);
  });

  test("swallows the input of an action that has been given up", async () => {
    await open();
    const armed = await page.arm("#buy");
    await page.call("disarm");

    expect(await page.send(armed)).toMatchObject({ delivered: false });
    expect(await page.log()).toEqual([]);
  });

  test("swallows text when the focus has moved to another field", async () => {
    await open();
    const armed = await page.arm("#note", { kind: "fill", text: "Hello" });
    await page.change("other.focus()");

    expect(await page.send(armed)).toMatchObject({ blocked: { facts: { reason: "input_not_delivered" } } });
    expect(await page.log()).toEqual([]);
  });

  test("lets the person's click through, and swallows the agent's that follows", async () => {
    await open();
    const armed = await page.arm("#buy");
    await page.asPerson({ input: "click", point: { x: 400, y: 400 }, clicks: 1, button: "left" });

    expect(await page.send(armed)).toMatchObject({ delivered: false, blocked: { code: "USER_ACTIVE" } });
    expect(await page.log()).toEqual(["pointerdown", "click"]);
  });

  test("is gone once the kernel has been disposed", async () => {
    await open();
    const armed = await page.arm("#buy");
    await page.call("dispose");
    await page.change(`buy.textContent = "Delete"`);
    await page.send(armed);

    expect(await page.log()).toEqual(["pointerdown", "click"]);
  });
});

describe("conditions", () => {
  test("are checked again at the press", async () => {
    await open();
    const armed = await page.arm("#buy", CLICK, { asSeen: false, conditions: [PRICE_IS_10] });
    await page.change(`price.textContent = "$99"`);

    expect(await page.send(armed)).toMatchObject({
      blocked: { code: "PRECONDITION_FAILED", facts: { actual: "$99" } },
    });
    expect(await page.log()).toEqual([]);
  });

  test.for([
    ["mismatch", { equals: "$10 " }],
    ["mismatch", { field: "exists", equals: false }],
    ["mismatch", { field: "attribute", attribute: "id", equals: null }],
    ["missing", { node: { selector: "#nothing" } }],
    ["many_matches", { node: { selector: "input" } }],
  ] as const)("fail with %s for %o", async ([reason, fields]) => {
    await open();

    await page.call("checkConditions", [PRICE_IS_10]);
    const refusal = await page.refusal(page.call("checkConditions", [{ ...PRICE_IS_10, ...fields }]));
    expect(refusal.facts.reason).toBe(reason);
  });
});
