import { expect, test } from "vitest";
import { useKernel } from "../support/kernel.ts";

const page = useKernel();

async function simulateClick(): Promise<void> {
  for (const type of ["mouseMoved", "mousePressed", "mouseReleased"]) {
    const params = { type, button: "left", clickCount: 1 };
    await page.call("simulateInput", { method: "Input.dispatchMouseEvent", params });
  }
}

test("a simulated click acts once, however often it is sent", async () => {
  await page.open(`<button onclick="log.push('clicked')">Save</button>`);
  await page.arm(await page.ref("button", "Save"));

  await simulateClick();
  await simulateClick();

  expect(await page.log()).toEqual(["clicked"]);
});

test("a simulated click is swallowed if the label changes on its way", async () => {
  await page.open(`<button id="go" onclick="log.push('clicked')">Save</button>`);
  await page.arm(await page.ref("button", "Save"));
  await page.change(`go.textContent = "Delete"`);

  await simulateClick();

  expect(await page.log()).toEqual([]);
});

test("a call that is repeated under its serial runs once", async () => {
  await page.open("<p>Text</p>");
  const calls = `Promise.all([7, 7, 8].map((serial) => pillion.call("clockDrift", undefined, serial)))`;
  await page.inKernel(`(() => { let now = 0; Date.now = () => ++now * 1e6 })()`);

  const [first, repeat, next] = await page.inKernel(calls);

  expect(repeat).toBe(first);
  expect(next).not.toBe(first);
});
