import fc from "fast-check";
import { expect, test } from "vitest";
import { compareViews } from "./compare.ts";

const WHOLE = { cutBefore: false, cutAfter: false, sameStart: true, maxChars: 1_000_000 };
const lines = fc.array(fc.stringMatching(/^[a-c]{1,2}( \[@e[1-4] button [xy]\])?$/));

test("the differences turn the lines of one view into those of the other", () => {
  fc.assert(
    fc.property(lines, lines, (before, after) => {
      const {
        added = [],
        removed = [],
        changed = [],
      } = compareViews(before.join("\n"), after.join("\n"), WHOLE).differences;
      const gained = [...before, ...added, ...changed.map((change) => change.after)];
      const lost = [...after, ...removed, ...changed.map((change) => change.before)];
      expect(gained.sort()).toEqual(lost.sort());
    }),
    { seed: 5 },
  );
});

test("two windows on one unchanged page do not differ", () => {
  const page = Array.from({ length: 60 }, (_, index) => `line ${index}`);
  const edge = fc.integer({ min: 0, max: 29 });
  fc.assert(
    fc.property(edge, edge, edge, edge, (a, b, c, d) => {
      const comparison = { ...WHOLE, cutBefore: true, cutAfter: true, sameStart: a === c };
      const [before, after] = [page.slice(a, 31 + b), page.slice(c, 31 + d)];
      expect(compareViews(before.join("\n"), after.join("\n"), comparison).differences).toEqual({});
    }),
    { seed: 5 },
  );
});

test("says that lines changed places, and how many differences did not fit", () => {
  expect(compareViews("a\nb", "b\na", WHOLE).differences).toEqual({ reordered: true });
  expect(compareViews("", "one\ntwo\nsix", { ...WHOLE, maxChars: 8 })).toEqual({
    differences: { added: ["one"] },
    left: 2,
  });
});
