import { expect, test, vi } from "vitest";
import { SNAPSHOTS } from "../../protocol/limits.ts";
import { SnapshotCache } from "./snapshot-cache.ts";

test("drops the oldest beyond each bound, and everything in time", ({ onTestFinished }) => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const shelf = new SnapshotCache({ ms: 1_000, perOwner: 2, total: 3, chars: 10 });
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

test("snapshots of many tabs stay within their totals", () => {
  const shelf = new SnapshotCache(SNAPSHOTS);
  const tabs = Array.from({ length: SNAPSHOTS.total + 1 }, (_, n) => String(n));
  const held = (): string[] => tabs.flatMap((tab) => shelf.idsOf(tab));

  for (const tab of tabs) shelf.put(tab, tab, { text: "x" });
  expect(held()).toEqual(tabs.slice(1));
  shelf.put("0", "large", { text: "x".repeat(SNAPSHOTS.chars - 1) });
  expect(held()).toEqual(["large", tabs.at(-1)]);
});
