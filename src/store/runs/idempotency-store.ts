import { createHash } from "node:crypto";
import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod";
import { invalid } from "../../protocol/errors.ts";
import { OWNER_ONLY } from "../disk.ts";
import { erase, makeFolder, onDisk } from "./files.ts";
import type { ByteRange, NdjsonFile } from "./ndjson.ts";

export const keyLineSchema = z.discriminatedUnion("op", [
  z.object({ op: z.literal("begin"), key: z.string(), fingerprint: z.string() }),
  z.object({ op: z.literal("settle"), key: z.string(), outcome: z.unknown().optional() }),
  z.object({ op: z.literal("forget"), key: z.string() }),
]);
export type KeyLine = z.output<typeof keyLineSchema>;

/** What became of an earlier call with the same key. It is `unknown` if its process died or its record is damaged. */
export type EarlierCall = { state: "in_flight" } | { state: "unknown" } | { state: "settled"; outcome: unknown };

/** An outcome can be megabytes long, so memory holds only its place in the file. */
type KeyState = EarlierCall | { state: "on_disk"; range: ByteRange };

/** Keys and fingerprints may hold what the agent typed, so only their hashes are kept. */
function digest(...parts: string[]): string {
  return createHash("sha256").update(JSON.stringify(parts)).digest("base64url");
}

/**
 * The idempotency keys of one run. Each key is recorded twice: in `keys.ndjson`, with its outcome, and as an empty file
 * in `used-keys/`. If either record is lost, the other still keeps the action from being repeated.
 */
export class IdempotencyStore {
  readonly #file: NdjsonFile<KeyLine>;
  readonly #markers: string;
  readonly #calls = new Map<string, { fingerprint: string; status: KeyState }>();

  constructor({ keys, usedKeysPath }: { keys: NdjsonFile<KeyLine>; usedKeysPath: string }) {
    this.#file = keys;
    this.#markers = usedKeysPath;
    this.#load();
  }

  /** Call before dispatch, and dispatch only on `new`. If this throws, the key is not taken. */
  begin(key: string, fingerprint: string): { state: "new" } | EarlierCall {
    const line = { op: "begin", key: digest(key), fingerprint: digest(key, fingerprint) } as const;
    const call = this.#calls.get(line.key);
    if (call && call.fingerprint !== line.fingerprint) {
      throw invalid("idempotency_key", "This idempotency_key was already used for a different action.");
    }
    if (call) return call.status.state === "on_disk" ? this.#readOutcome(line.key, call.status.range) : call.status;
    const marker = join(this.#markers, line.key);
    if (existsSync(marker)) return { state: "unknown" };
    makeFolder(this.#markers);
    onDisk(marker, () => writeFileSync(marker, "", { mode: OWNER_ONLY }));
    try {
      this.#file.append(line);
    } catch (error) {
      erase(marker);
      throw error;
    }
    this.#calls.set(line.key, { fingerprint: line.fingerprint, status: { state: "in_flight" } });
    return { state: "new" };
  }

  /** Keeps the outcome, already scrubbed, for every repeat. */
  settle(key: string, outcome: unknown): void {
    const call = this.#inFlight(key);
    // If the write fails, as on a full disk, this process still has the outcome, and the next one says unknown.
    call.status = { state: "settled", outcome };
    call.status = { state: "on_disk", range: this.#file.append({ op: "settle", key: digest(key), outcome }) };
  }

  /** Frees the key of a call that dispatched nothing. */
  forget(key: string): void {
    this.#inFlight(key);
    this.#calls.delete(digest(key));
    erase(join(this.#markers, digest(key)));
    this.#file.append({ op: "forget", key: digest(key) });
  }

  #inFlight(key: string): { status: KeyState } {
    const call = this.#calls.get(digest(key));
    if (call?.status.state === "in_flight") return call;
    throw invalid("idempotency_key", "No call with this idempotency_key is under way.");
  }

  #readOutcome(key: string, range: ByteRange): EarlierCall {
    const line = this.#file.readAt(range);
    return line?.op === "settle" && line.key === key
      ? { state: "settled", outcome: line.outcome }
      : { state: "unknown" };
  }

  /** Reads backwards, so a key's ending comes before its beginning, and only its latest use counts. */
  #load(): void {
    const endings = new Map<string, KeyState | "forgotten">();
    for (const { entry, range } of this.#file.linesNewestFirst()) {
      if (!entry || this.#calls.has(entry.key)) continue;
      const ending = endings.get(entry.key);
      if (entry.op !== "begin") {
        endings.set(entry.key, ending ?? (entry.op === "settle" ? { state: "on_disk", range } : "forgotten"));
      } else if (ending !== "forgotten") {
        this.#calls.set(entry.key, { fingerprint: entry.fingerprint, status: ending ?? { state: "unknown" } });
      }
    }
  }
}
