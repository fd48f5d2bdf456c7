import fc from "fast-check";
import { expect, test } from "vitest";
import { samePosition, Text } from "./text.ts";

const SEEDED = { seed: 7, numRuns: 300 };

test("an offset survives the trip through its position", () => {
  const content = fc.string({ unit: fc.constantFrom("a", " ", "\n", "\r\n", "\u2028"), maxLength: 40 });
  fc.assert(
    fc.property(content, fc.nat(), (source, pick) => {
      const text = new Text(source);
      const offset = pick % (source.length + 1);
      expect(text.offsetOf(text.positionOf(offset))).toBe(offset);
    }),
    SEEDED,
  );
});

test("a token is found again however it is spaced", () => {
  const gap = fc.constantFrom("", " ", "\n  ", "\u00a0");
  fc.assert(
    fc.property(fc.array(fc.tuple(gap, gap), { minLength: 1 }), fc.nat(), (gaps, pick) => {
      const [from = "", to = ""] = [0, 1].map((side) => gaps.map((pair, index) => `${pair[side]}<${index}>`).join(""));
      const token = `<${pick % gaps.length}>`;
      expect(samePosition(from, from.indexOf(token), to)).toBe(to.indexOf(token));
    }),
    SEEDED,
  );
});
