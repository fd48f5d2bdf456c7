import { need } from "../../../core/gate/parse.ts";
import { invalid } from "../../../protocol/errors.ts";
import type { Breakpoint, Trigger } from "../breakpoints.ts";
import type { Inspection } from "../inspection.ts";
import { describeHits, findText, type Hit, offsetIn } from "../reading.ts";
import { findSource, locate } from "../sources.ts";

/** From the fields of `js_debugger break` to a trigger, and from a breakpoint back to a reply. */

export interface Where {
  script?: string | undefined;
  line?: number | undefined;
  column?: number | undefined;
  text?: string | undefined;
  url?: string | undefined;
  event?: string | undefined;
  exception?: "uncaught" | "all" | undefined;
}

const CANDIDATES = 10;

async function onlyHit(inspection: Inspection, text: string, script: string | undefined): Promise<Hit> {
  const { hits } = await findText(inspection, text, script, CANDIDATES);
  // Text that minifying has spared is found in the original and again in the script as served.
  const distinct = hits.filter(
    ({ source }) =>
      source.id !== source.script.id || !hits.some((it) => it.source.script === source.script && it.source !== source),
  );
  const [hit, another] = distinct;
  if (hit && !another) return hit;
  if (!hit) throw invalid("text", "No script has this text.");
  throw invalid("text", "The text is in several places: give more of it, or script and line.").with({
    matches: describeHits(inspection, distinct),
  });
}

export async function triggerOf(inspection: Inspection, where: Where): Promise<Trigger> {
  const { script, line, column = 1, text, url, event, exception } = where;
  if ([line, text, url, event, exception].filter((each) => each !== undefined).length !== 1)
    throw invalid("line", "break takes exactly one of line (with script), text, url, event and exception.");
  if (script !== undefined && line === undefined && text === undefined)
    throw invalid("script", "script goes with line or text.");
  if (url !== undefined) return { on: "url", value: url };
  if (event !== undefined) return { on: "event", value: event };
  if (exception !== undefined) return { on: "exception", value: exception };
  const onLine = async (): Promise<Hit> => {
    const source = await findSource(inspection, need(script, "script", "line"));
    return { source, offset: offsetIn(source, { line: line ?? 1, column }) };
  };
  const { source, offset } = await (text === undefined ? onLine() : onlyHit(inspection, text, script));
  const served = source.served(offset);
  if (!served) throw invalid("line", "No code was made from this line: choose another.");
  return { on: "line", script: source.script, at: source.script.toEngine(served) };
}

export async function describeBreakpoint(inspection: Inspection, breakpoint: Breakpoint): Promise<object> {
  const { id, trigger, actual, condition, log, hits } = breakpoint;
  const where =
    trigger.on === "line"
      ? await locate(inspection, trigger.script, trigger.script.fromEngine(actual ?? trigger.at))
      : { [trigger.on]: trigger.value };
  return { id, ...where, condition, log, hits };
}
