import { renameSync } from "node:fs";
import { rename } from "node:fs/promises";
import { setTimeout as sleep } from "node:timers/promises";
import { hasCode } from "../protocol/errors.ts";

/** On Windows a rename fails for as long as a virus scanner or the search index has either file open. */

const PAUSES_MS = [10, 20, 40, 80, 160, 320, 640, 1_000];

function pauseAfter(error: unknown, attempt: number, platform: NodeJS.Platform): number {
  const pause = platform === "win32" && hasCode(error, "EPERM", "EACCES", "EBUSY") ? PAUSES_MS[attempt] : undefined;
  if (pause === undefined) throw error;
  return pause;
}

export async function renameWithRetry(from: string, to: string, platform = process.platform): Promise<void> {
  for (let attempt = 0; ; attempt++) {
    try {
      return await rename(from, to);
    } catch (error) {
      await sleep(pauseAfter(error, attempt, platform));
    }
  }
}

export function renameWithRetrySync(from: string, to: string, platform = process.platform): void {
  for (let attempt = 0; ; attempt++) {
    try {
      renameSync(from, to);
      return;
    } catch (error) {
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, pauseAfter(error, attempt, platform));
    }
  }
}
