import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import * as z from "zod";
import { scratchFolder } from "../../../test/store/scratch-home.ts";
import { NdjsonFile, toLines } from "./ndjson.ts";

const schema = z.object({ text: z.string() });
const entries = fc.array(
  fc
    .tuple(fc.string({ unit: "binary" }), fc.constantFrom(1, 1, 50, 3000))
    .map(([text, times]) => ({ text: `${text}\n`.repeat(times) })),
  { minLength: 1 },
);

test("lines of any length and script come back as they went in", () => {
  const file = new NdjsonFile(join(scratchFolder(), "log"), schema);
  const property = fc.property(entries, (written) => {
    rmSync(file.path, { force: true });
    for (const entry of written) file.append(entry);
    expect(file.read()).toEqual({ entries: written, damaged: 0 });
  });
  fc.assert(property, { seed: 1, numRuns: 60 });
});

test("a last line torn at any byte is counted and spoils no other", () => {
  const file = new NdjsonFile(join(scratchFolder(), "log"), schema);
  const property = fc.property(entries, fc.nat(), (written, position) => {
    const last = Buffer.from(toLines(written.slice(-1)));
    const whole = written.slice(0, -1);
    const torn = last.subarray(0, 1 + (position % (last.length - 2)));
    writeFileSync(file.path, Buffer.concat([Buffer.from(toLines(whole)), torn]));
    expect(file.read()).toEqual({ entries: whole, damaged: 1 });
    file.append({ text: "next" });
    expect(file.read()).toEqual({ entries: [...whole, { text: "next" }], damaged: 1 });
  });
  fc.assert(property, { seed: 2, numRuns: 60 });
});
