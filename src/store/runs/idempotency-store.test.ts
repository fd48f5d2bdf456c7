import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { errorFrom, scratchFolder } from "../../../test/store/scratch-home.ts";
import { type Earlier, IdempotencyStore, type LedgerLine, ledgerLineSchema } from "./idempotency-store.ts";
import { NdjsonFile } from "./ndjson.ts";

function ledgerFile(): NdjsonFile<LedgerLine> {
  return new NdjsonFile(join(scratchFolder(), "keys.ndjson"), ledgerLineSchema);
}

test("any sequence of calls and restarts agrees with a model", () => {
  const file = ledgerFile();
  const step = fc.tuple(fc.constantFrom("begin", "begin", "settle", "forget", "restart"), fc.constantFrom("a", "b"));
  const property = fc.property(fc.array(step, { maxLength: 40, size: "max" }), (steps) => {
    rmSync(file.path, { force: true });
    let ledger = new IdempotencyStore(file);
    const model = new Map<string, Earlier>();
    for (const [outcome, [op, key]] of steps.entries()) {
      if (op === "restart") {
        ledger = new IdempotencyStore(file);
        for (const [name, { state }] of model) if (state === "in_flight") model.set(name, { state: "unknown" });
      } else if (op === "begin") {
        expect(ledger.begin(key, "click")).toEqual(model.get(key) ?? { state: "new" });
        if (!model.has(key)) model.set(key, { state: "in_flight" });
      } else if (model.get(key)?.state !== "in_flight") {
        expect(errorFrom(() => ledger[op](key, outcome)).code).toBe("INVALID_ARGUMENT");
      } else {
        ledger[op](key, outcome);
        if (op === "forget") model.delete(key);
        else model.set(key, { state: "settled", outcome });
      }
    }
  });
  fc.assert(property, { seed: 3 });
});

test("a key is refused on a different action, and neither is stored in the clear", () => {
  const file = ledgerFile();
  new IdempotencyStore(file).begin("order-17", "fill hunter2");
  expect(errorFrom(() => new IdempotencyStore(file).begin("order-17", "click")).details.reason).toBe("idempotency_key");
  expect(readFileSync(file.path, "utf8")).not.toMatch(/hunter2|order-17/);
});
