import { expect, test } from "vitest";
import { useKernel } from "../support/kernel.ts";

const page = useKernel();

const signalTypes = async () => (await page.signals()).map(({ type }) => type);

test.each([
  ["MacIntel", "Control", true],
  ["MacIntel", "Alt", false],
  ["Win32", "Alt", true],
  ["Win32", "Control", false],
])("on %s, %s with Shift and S is Pillion's shortcut: %s", async (platform, modifier, expected) => {
  await page.cdp.send("Emulation.setUserAgentOverride", { userAgent: "Test", platform });
  await page.open("<input autofocus>");

  await page.asPerson({ input: "key", stroke: { key: "S", modifiers: [modifier, "Shift"] } });

  expect((await signalTypes()).includes("shortcut")).toBe(expected);
});

test.each([
  [195, "scrolling"],
  [150, "intervention"],
])("with a scrollbar that takes no room, a press at x %d of a list 200 wide is %s", async (x, expected) => {
  await page.open(`<body style="margin: 0"><div style="width: 200px; height: 100px; overflow: auto; scrollbar-width: none">
    <p style="width: 100px; height: 900px">Rows</p></div>`);

  await page.asPerson({ input: "click", point: { x, y: 50 }, clicks: 1, button: "left" });

  expect((await signalTypes()).filter((type) => /scrolling|intervention/.test(type))).toEqual([expected]);
});
