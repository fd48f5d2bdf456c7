import { expect, test } from "vitest";
import { LIMITS } from "../../protocol/limits.ts";
import { fitted } from "./region.ts";

test.each([1, 2])("a saved picture is cut to its most pixels, not scaled, at a pixel ratio of %d", (ratio) => {
  const { region, scale } = fitted({ x: 0, y: 0, width: 5_000, height: 15_000 }, ratio, true);

  expect([region.width, scale]).toEqual([5_000, 1]);
  expect(region.width * region.height * ratio ** 2).toBe(LIMITS.savedPicturePixels);
});

test.each([
  [1_280, 900, 1],
  [1_512, 860, 2],
  [3_440, 1_300, 1],
  [390, 844, 3],
  [1_600, 800, 1],
])("no client needs to shrink the picture of a viewport of %d by %d at a pixel ratio of %d", (width, height, ratio) => {
  const { scale } = fitted({ x: 0, y: 0, width, height }, ratio);
  const [short, long] = [width, height].map((side) => Math.round(side * ratio * scale)).sort((a, b) => a - b);

  expect([short! <= 768, long! <= 1_568, short! * long! <= 1_150_000]).toEqual([true, true, true]);
  expect(short === 768 || long === 1_568 || short! * long! > 1_140_000).toBe(true);
});
