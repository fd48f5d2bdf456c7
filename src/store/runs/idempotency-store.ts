import { createHash } from "node:crypto";
import * as z from "zod";
import { invalid } from "../../protocol/errors.ts";
import type { NdjsonFile } from "./ndjson.ts";

export const ledgerLineSchema = z.discriminatedUnion("op", [
  z.object({ op: z.literal("begin"), key: z.string(), fingerprint: z.string() }),
  z.object({ op: z.literal("confirm"), key: z.string(), outcome: z.unknown().optional() }),
  z.object({ op: z.literal("forget"), key: z.string() }),
]);
export type LedgerLine = z.output<typeof ledgerLineSchema>;

/** What an earlier call with the same key came to. It is `unknown` if its process died before it settled. */
export type Earlier = { state: "in_flight" } | { state: "unknown" } | { state: "settled"; outcome: unknown };

/** Keys and fingerprints may hold what the agent typed, so only their hashes are kept. */
function digest(...parts: string[]): string {
  return createHash("sha256").update(JSON.stringify(parts)).digest("base64url");
}

/** The idempotency keys of one run. */
export class IdempotencyStore {
  readonly #file: NdjsonFile<LedgerLine>;
  readonly #calls = new Map<string, { fingerprint: string; earlier: Earlier }>();

  constructor(file: NdjsonFile<LedgerLine>) {
    this.#file = file;
    // Skipping a torn line is safe: a torn begin was never dispatched, and a torn ending leaves its key unknown.
    for (const line of file.read().entries) this.#apply(line, "unknown");
  }

  /** Call before dispatch, and dispatch only on `new`. If this throws, the key is not taken. */
  begin(key: string, fingerprint: string): { state: "new" } | Earlier {
    const line = { op: "begin", key: digest(key), fingerprint: digest(key, fingerprint) } as const;
    const call = this.#calls.get(line.key);
    if (call && call.fingerprint !== line.fingerprint) {
      throw invalid("idempotency_key", "This idempotency_key was already used for a different action.");
    }
    if (call) return call.earlier;
    this.#file.append(line);
    this.#apply(line, "in_flight");
    return { state: "new" };
  }

  /** Keeps the outcome, already scrubbed, for every repeat. */
  settle(key: string, outcome: unknown): void {
    this.#end({ op: "confirm", key: digest(key), outcome });
  }

  /** Frees the key of a call that dispatched nothing. */
  forget(key: string): void {
    this.#end({ op: "forget", key: digest(key) });
  }

  #end(line: LedgerLine): void {
    if (this.#calls.get(line.key)?.earlier.state !== "in_flight") {
      throw invalid("idempotency_key", "No call with this idempotency_key is under way.");
    }
    // Memory first: on a full disk this process still knows the truth, and the next one says unknown.
    this.#apply(line, "in_flight");
    this.#file.append(line);
  }

  #apply(line: LedgerLine, begun: "in_flight" | "unknown"): void {
    const call = this.#calls.get(line.key);
    if (line.op === "begin") this.#calls.set(line.key, { fingerprint: line.fingerprint, earlier: { state: begun } });
    else if (line.op === "forget") this.#calls.delete(line.key);
    else if (call) call.earlier = { state: "settled", outcome: line.outcome };
  }
}
