import type { Call } from "../../core/gate/call-context.ts";

const EVERY_MS = 250;
const LEAST_STEP = 0.04;

export type ReportProgress = (done: number, total: number) => void;

/** Tells the caller how far a transfer is. One that is over in a moment says nothing. */
export function progressOf({ client }: Call, message: string): ReportProgress {
  let due = performance.now() + EVERY_MS;
  let told: number | undefined;
  return (done, total) => {
    const finishes = told !== undefined && done === total;
    const newsworthy = performance.now() >= due && (told === undefined || done - told >= total * LEAST_STEP);
    if (done === told || !(newsworthy || finishes)) return;
    due = performance.now() + EVERY_MS;
    told = done;
    client.progress({ message, done, ...(total > 0 && { total }) });
  };
}
