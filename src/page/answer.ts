import { type Fault, PillionError } from "../contract/errors.ts";
import type { KernelReply } from "../contract/kernel.ts";
import { toJson } from "../contract/text.ts";
import { refsIssued } from "./dom/refs.ts";

/** Runs a request and gives its result or refusal as one JSON string, which crosses faster than an object. */
export async function answer(run: () => unknown): Promise<string> {
  let outcome: { value: unknown } | { fault: Fault };
  try {
    outcome = { value: (await run()) ?? null };
  } catch (error) {
    outcome = { fault: PillionError.from(error).toFault() };
  }
  const reply: KernelReply = { ...outcome, issued: refsIssued(), title: document.title };
  return toJson(reply);
}
