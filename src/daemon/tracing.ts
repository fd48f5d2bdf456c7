import createDebug from "debug";
import type { Runtime } from "../core/runtime.ts";
import { TRACE_TOPICS, traceTo } from "../primitives/trace.ts";

/** Writes the trace to daemon.log. `setting` is a list of topics such as `call,error`; anything else means all of them. */
export function startTracing(setting: string, runtime: Runtime): void {
  const named = TRACE_TOPICS.filter((topic) => setting.split(/[\s,]+/).includes(topic));
  for (const topic of named.length > 0 ? named : TRACE_TOPICS) {
    const write = Object.assign(createDebug(`pillion:${topic}`), { enabled: true });
    traceTo(topic, (line) => write("%s", runtime.scrubber.forStore.text(line)));
  }
}
