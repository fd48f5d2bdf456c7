import { expect, test } from "vitest";
import { PageRows } from "./page-rows.ts";

const ROWS = ["Nut", "Nut 2", "Bolt & washer", "Rivet"].map((name, index) => [`${index + 1}`, name, `${index}th May`]);

test.each([
  ["all the rows, with the dates written another way", "Rivet 05-03 Nut 05-00 Bolt & washer Nut 2", "same"],
  ["the positions, and all names but one", "1 Nut 2 Nut 2 3 Bolt & washer 4 Screw", "shifted"],
  ["a name only as a part of another", "Nut, Nut 23, Bolt & washer, Rivet", "shifted"],
  ["something else", "Sign in to go on", "unknown"],
])("a text that has %s", (_what, text, expected) => {
  const rows = new PageRows();
  rows.add(ROWS.slice(0, 3));
  rows.add(ROWS.slice(3));
  expect(rows.compare(text)).toBe(expected);
});

test.each([
  ["every id", "17 Refund 23 null 31 Invoice 40 Login", "same"],
  ["an id only out of its place", "total 23: 17 Refund 31 Invoice 40 Login 44 Export", "shifted"],
])("a title that the page writes another way, in a text that has %s", (_what, text, expected) => {
  const rows = new PageRows();
  rows.add(Object.entries({ 17: "Refund", 23: "(no subject)", 31: "Invoice", 40: "Login" }));
  expect(rows.compare(text)).toBe(expected);
});

test("rows that nothing tells apart cannot be compared", () => {
  const rows = new PageRows();
  rows.add([["Paid"], ["Paid"], ["Paid"]]);
  expect(rows.compare("Paid Paid")).toBe("unknown");
});
