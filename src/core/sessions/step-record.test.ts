import { expect, test } from "vitest";
import { previewOf } from "./step-record.ts";

test.each([
  `pw.value = "hunter2"`,
  "pw.value = `hunter2",
  "// the user's login\npw.value = 'hunter2'",
  `if (/"/.test(name)) pw.value = "hunter2"`,
])("the record keeps no string of the script %j", (script) => {
  expect(previewOf(script)).not.toContain("hunter2");
});
