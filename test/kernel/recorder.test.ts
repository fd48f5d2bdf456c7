import { expect, test } from "vitest";
import { inRepo } from "../../scripts/setup/paths.mjs";
import { useKernel } from "../support/kernel.ts";
import { until } from "../support/until.ts";

const page = useKernel();

test.for([
  ["a name and a password", "<input><input type=password>", true],
  ["a code in six boxes", "<input maxlength=1 autocomplete=one-time-code>".repeat(6), true],
  ["a new password", "<input><input type=password autocomplete=new-password>", false],
  ["a new user with a password", "<input><input type=email><input type=password>", false],
  ["no secret", "<input><input>", false],
] as const)("whether a form for %s signs in", async ([, fields, expected]) => {
  await page.open(`<form>${fields}</form><script>document.forms[0][0].focus()</script>`);
  expect(await page.call("isSigningIn")).toBe(expected);
});

test("a file that the person drops is recorded as an upload to the drop zone", async () => {
  await page.open(`<p style="margin: 0; height: 200px" ondragover="return false" ondrop="return false">Drop here</p>`);
  await page.call("setRecording", true);
  const data = { items: [], files: [inRepo("LICENSE")], dragOperationsMask: 1 };
  for (const type of ["dragEnter", "dragOver", "drop"] as const)
    await page.cdp.send("Input.dispatchDragEvent", { type, x: 50, y: 50, data });

  expect(await until(async () => (await page.signals()).find(({ type }) => type === "step"))).toMatchObject({
    step: { input: { action: "upload", files: ["LICENSE"], mode: "drop" }, target: { target: '"Drop here"' } },
  });
});
