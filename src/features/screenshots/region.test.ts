import { expect, test } from "vitest";
import { LIMITS } from "../../protocol/limits.ts";
import { fitted } from "./region.ts";

test.each([1, 2])("a saved picture is cut to its most pixels, not scaled, at a pixel ratio of %d", (ratio) => {
  const { region, scale } = fitted({ x: 0, y: 0, width: 5_000, height: 15_000 }, ratio, true);

  expect([region.width, scale]).toEqual([5_000, 1]);
  expect(region.width * region.height * ratio ** 2).toBe(LIMITS.savedPicturePixels);
});
