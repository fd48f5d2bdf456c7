import { toJson } from "../primitives/text.ts";
import { PillionError, type SerializedError } from "../protocol/errors.ts";
import type { KernelReply } from "../protocol/kernel.ts";
import { refsIssued } from "./dom/refs.ts";

/** Runs a request and gives its result or refusal as one JSON string, which crosses faster than an object. */
export async function answer(run: () => unknown): Promise<string> {
  let outcome: { value: unknown } | { fault: SerializedError };
  try {
    outcome = { value: (await run()) ?? null };
  } catch (error) {
    outcome = { fault: PillionError.from(error).serialize() };
  }
  const reply: KernelReply = { ...outcome, issued: refsIssued(), title: document.title };
  return toJson(reply);
}
