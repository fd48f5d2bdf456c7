import { expect, test, vi } from "vitest";
import { Shelf } from "./shelf.ts";

test("drops the oldest beyond each bound, and everything in time", ({ onTestFinished }) => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const shelf = new Shelf({ ms: 1_000, perOwner: 2, total: 3, chars: 10 });
  const held = (): string => [...shelf.idsOf("a"), ...shelf.idsOf("b")].join("");

  for (const id of "123") shelf.put("a", id, { text: "x" });
  expect(held()).toBe("23");
  for (const id of "45") shelf.put("b", id, { text: "x" });
  expect(held()).toBe("345");
  shelf.put("a", "6", { text: "123456789" });
  expect(held()).toBe("65");
  vi.advanceTimersByTime(1_000);
  expect(held()).toBe("");
});
