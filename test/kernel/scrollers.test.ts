import { expect, test } from "vitest";
import { useKernel } from "../support/kernel.ts";

const page = useKernel();

test("on a page that does not scroll, the largest pane does, wherever it lies", async () => {
  const pane = (id: string, height: number) =>
    `<div id="${id}" style="height: ${height}px; width: 200px; overflow: auto"><p style="height: 900px"></div>`;
  await page.open(pane("small", 40) + pane("large", 120));
  expect(await page.inKernel("scrollerFor(undefined, false).id")).toBe("large");
});
