import { expect } from "vitest";
import type { Reply } from "./mcp.ts";

/** Asserts the code and reason of a failure, and what it says that the page received. */
export function expectRefusal(reply: Reply, code: string, reason?: string, effect = "none"): void {
  const details = { effect_state: effect, recovery: expect.any(String), ...(reason && { reason }) };
  expect(reply, JSON.stringify(reply)).toMatchObject({ ok: false, status: "failed", error: { code, details } });
}
