/** The `PILLION_DEBUG` trace. It costs nothing until the daemon gives it somewhere to write. */

export const TRACE_TOPICS = ["call", "cdp", "error"] as const;
export type TraceTopic = (typeof TRACE_TOPICS)[number];

const writers = new Map<TraceTopic, (line: string) => void>();

export function traceTo(topic: TraceTopic, write: (line: string) => void): void {
  writers.set(topic, write);
}

/** `line` is called only while the topic is traced. */
export function trace(topic: TraceTopic, line: () => string): void {
  writers.get(topic)?.(line());
}

/**
 * Swallows an error that changes nothing, such as a failure to clean up a tab that has closed. Use it for every such
 * `catch`, so that the trace shows what was swallowed.
 */
export function ignore(error: unknown): undefined {
  trace("error", () => `ignored ${error instanceof Error ? error.stack : String(error)}`);
  return undefined;
}
