import { readFileSync, statSync, utimes, writeFileSync } from "node:fs";
import { join } from "node:path";
import { ignore } from "../../primitives/trace.ts";
import { hasCode, PillionError } from "../../protocol/errors.ts";
import { OWNER_ONLY } from "../disk.ts";
import { erase, filesIn, ifPresent, makeFolder, onDisk } from "./files.ts";

const HEARTBEAT_MS = 5_000;
/** A lock file this old is dead even if its process id is alive: the id has been reused. */
const STALE_MS = 30_000;

const heldHere = new Set<string>();

export function isRunning(pid: number): boolean {
  try {
    process.kill(pid, 0);
    // A killed process that nobody has reaped, as in a container without an init, still takes signals.
    return process.platform !== "linux" || !/\) Z [^)]*$/.test(readFileSync(`/proc/${pid}/stat`, "utf8"));
  } catch (thrown) {
    return hasCode(thrown, "EPERM");
  }
}

function isFresh(lockFile: string): boolean {
  return Date.now() - (ifPresent(lockFile, () => statSync(lockFile).mtimeMs) ?? 0) < STALE_MS;
}

function inUse(pid: number): PillionError {
  return new PillionError("LIMIT_EXCEEDED", `The run store takes one writer, and process ${pid} has it open.`, {
    reason: "store_in_use",
    pid,
    retryable: true,
    recovery: "Stop the daemon with `pillion daemon stop`, or let the other command finish, and try again.",
  });
}

/**
 * Admits one writer. Each contender leaves a lock file named after its process before it looks for others, so of two
 * at least one sees the other. proper-lockfile would keep a restarted daemon out for seconds after a kill.
 */
export class WriterLock {
  readonly #lockFile: string;
  readonly #heartbeat: NodeJS.Timeout;
  #held = true;

  constructor(folder: string) {
    const lockFile = join(folder, String(process.pid));
    if (heldHere.has(lockFile)) throw inUse(process.pid);
    makeFolder(folder);
    // The lock file is empty so that a full disk still has room for it.
    onDisk(lockFile, () => writeFileSync(lockFile, "", { mode: OWNER_ONLY }));
    for (const name of filesIn(folder)) {
      const pid = Number(name);
      if (pid === process.pid) continue;
      if (pid > 0 && isRunning(pid) && isFresh(join(folder, name))) {
        erase(lockFile);
        throw inUse(pid);
      }
      erase(join(folder, name));
    }
    heldHere.add(lockFile);
    this.#lockFile = lockFile;
    // If one update fails, the next makes up for it.
    this.#heartbeat = setInterval(
      () => utimes(lockFile, new Date(), new Date(), (error) => error && ignore(error)),
      HEARTBEAT_MS,
    ).unref();
  }

  get held(): boolean {
    return this.#held;
  }

  release(): void {
    if (!this.#held) return;
    this.#held = false;
    clearInterval(this.#heartbeat);
    heldHere.delete(this.#lockFile);
    erase(this.#lockFile);
  }
}
