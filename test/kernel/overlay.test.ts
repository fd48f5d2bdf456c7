import { expect, test } from "vitest";
import { useKernel } from "../support/kernel.ts";

const page = useKernel();

test("a badge that is first drawn during a screenshot stays hidden until that has been taken", async () => {
  await page.open("<p>Hello</p>");
  const picture = async () => (await page.cdp.send("Page.captureScreenshot", {})).data;
  const plain = await picture();

  await page.call("prepareForScreenshot", { tags: [], beyond: false, print: false, remote: false });
  await page.call("showStatus", { state: "agent", who: "An agent", waiting: false, doing: "Ready" });
  expect((await picture()) === plain).toBe(true);
  await page.call("restoreAfterScreenshot", undefined);
  expect((await picture()) === plain).toBe(false);
});
