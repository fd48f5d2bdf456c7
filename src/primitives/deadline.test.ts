import { expect, onTestFinished, test, vi } from "vitest";
import { Deadline } from "./deadline.ts";

test("a reply that is handled after a freeze, before the timer has fired, does not let the work go on", async () => {
  const deadline = new Deadline(10_000);
  onTestFinished(() => void vi.restoreAllMocks());
  const reply = deadline.race(Promise.resolve("armed"));
  vi.spyOn(performance, "now").mockReturnValue(performance.now() + 20_000);

  await expect(reply).rejects.toMatchObject({ code: "TIMEOUT" });
});

test("a resumed deadline has only what is left of the caller's time", () => {
  expect(Deadline.resume(10_000, 500).remainingMs).toBeLessThanOrEqual(500);
  expect(Deadline.resume(500, 10_000).remainingMs).toBeLessThanOrEqual(500);
  expect(() => Deadline.resume(10_000, 0)).toThrow("10000 ms");
});
