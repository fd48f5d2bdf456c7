import { expect, test } from "vitest";
import { LIMITS } from "../../protocol/limits.ts";
import { ActivityLog } from "./activity.ts";

test("keeps the latest activity, and admits the gap until it is cleared", () => {
  const log = new ActivityLog();
  const click = (n: number): boolean => log.add({ kind: "click", name: `button ${n}`, at: "" });

  for (let n = 0; n < LIMITS.activity; n++) click(n);
  expect(log.peek().history_complete).toBe(true);
  click(LIMITS.activity);

  const { activity, history_complete } = log.peek();
  expect([activity.length, activity[0]?.name, history_complete]).toEqual([LIMITS.activity, "button 1", false]);
  log.clear();
  expect(log.peek()).toEqual({ activity: [], history_complete: true });
});
