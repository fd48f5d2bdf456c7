import fc from "fast-check";
import { expect, test } from "vitest";
import { MessageSplitter } from "../primitives/message-splitter.ts";
import { readMessage } from "./messages.ts";

test("however a stream is cut into chunks, the same messages come out, and one that is too long spoils no other", () => {
  const line = fc.string({ maxLength: 30 }).filter((text) => !text.includes("\n"));
  const property = fc.property(fc.array(line), fc.integer({ min: 1, max: 40 }), (lines, size) => {
    const splitter = new MessageSplitter("\n", 20);
    const chunks =
      lines
        .map((each) => `${each}\n`)
        .join("")
        .match(new RegExp(`[^]{1,${size}}`, "g")) ?? [];
    const messages = chunks.flatMap((chunk) => [...splitter.push(chunk)]);
    expect(messages).toEqual(lines.map((each) => (each.length > 20 ? { tooLong: expect.any(String) } : each)));
  });

  fc.assert(property, { seed: 1, numRuns: 500 });
});

test("any line is either a message or a clear error", () => {
  const valid = JSON.stringify({ id: 7, type: "call", tool: "browser_session", args: { action: "list" } });
  const damaged = fc
    .tuple(fc.nat(valid.length), fc.nat(5), fc.string())
    .map(([at, cut, text]) => valid.slice(0, at) + text + valid.slice(at + cut));
  const property = fc.property(fc.oneof(damaged, fc.json(), fc.string({ unit: "binary" })), (line) => {
    const received = readMessage(line);
    if ("message" in received) expect(["hello", "call", "operate", "cancel"]).toContain(received.message.type);
    else expect(received.error.code).toBe("INVALID_ARGUMENT");
  });

  fc.assert(property, { seed: 1, numRuns: 2_000 });
});

test("nesting past the limit is refused under the request's id", () => {
  const line = `{"id":7,"type":"call","tool":"x","args":${"[".repeat(200_000)}${"]".repeat(200_000)}}`;

  expect(readMessage(line)).toMatchObject({ id: 7, error: { code: "LIMIT_EXCEEDED" } });
});
