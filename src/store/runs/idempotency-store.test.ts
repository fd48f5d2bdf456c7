import { readFileSync, rmSync, truncateSync, writeFileSync } from "node:fs";
import fc from "fast-check";
import { expect, test } from "vitest";
import { errorFrom, scratchFolder } from "../../../test/store/scratch-home.ts";
import { type EarlierCall, IdempotencyStore } from "./idempotency-store.ts";
import { RunFolder } from "./layout.ts";

test("any sequence of calls and restarts agrees with a model", () => {
  const step = fc.tuple(fc.constantFrom("begin", "begin", "settle", "forget", "restart"), fc.constantFrom("a", "b"));
  const property = fc.property(fc.array(step, { maxLength: 40, size: "max" }), (steps) => {
    const folder = new RunFolder(scratchFolder());
    let keys = new IdempotencyStore(folder);
    const model = new Map<string, EarlierCall>();
    for (const [outcome, [op, key]] of steps.entries()) {
      if (op === "restart") {
        keys = new IdempotencyStore(folder);
        for (const [name, { state }] of model) if (state === "in_flight") model.set(name, { state: "unknown" });
      } else if (op === "begin") {
        expect(keys.begin(key, "click")).toEqual(model.get(key) ?? { state: "new" });
        if (!model.has(key)) model.set(key, { state: "in_flight" });
      } else if (model.get(key)?.state !== "in_flight") {
        expect(errorFrom(() => keys[op](key, outcome)).code).toBe("INVALID_ARGUMENT");
      } else {
        keys[op](key, outcome);
        if (op === "forget") model.delete(key);
        else model.set(key, { state: "settled", outcome });
      }
    }
  });
  fc.assert(property, { seed: 3 });
});

test("a key is refused on a different action, and neither is stored in the clear", () => {
  const folder = new RunFolder(scratchFolder());
  new IdempotencyStore(folder).begin("order-17", "fill hunter2");
  expect(errorFrom(() => new IdempotencyStore(folder).begin("order-17", "click")).details.reason).toBe(
    "idempotency_key",
  );
  expect(readFileSync(folder.keys.path, "utf8")).not.toMatch(/hunter2|order-17/);
});

test.each<[string, (file: string) => void]>([
  ["emptied", (file) => truncateSync(file)],
  ["deleted", (file) => rmSync(file)],
  ["cut in its first line", (file) => truncateSync(file, 20)],
  ["overwritten", (file) => writeFileSync(file, "x".repeat(1_000))],
])("a used key stays used when keys.ndjson is %s", (_how, damage) => {
  const folder = new RunFolder(scratchFolder());
  const keys = new IdempotencyStore(folder);
  keys.begin("paid", "click");
  keys.settle("paid", "done");
  damage(folder.keys.path);

  // The running store says unknown too, which shows that it does not keep outcomes in memory.
  for (const each of [keys, new IdempotencyStore(folder)]) expect(each.begin("paid", "click").state).toBe("unknown");
  expect(keys.begin("other", "click").state).toBe("new");
});
