import { invalid, PillionError } from "../../contract/errors.ts";
import { FRAME_SLOT, type KernelReply, type Reading } from "../../contract/kernel.ts";
import type { OneOffRead, OneOffReply, TabInfo } from "../../contract/relay.ts";
import type { Call } from "../call.ts";
import type { View, ViewOptions } from "./view.ts";

/** Reads one of the person's own tabs, with no debugger left on it and nothing left in it. */
export async function readOnce<Value>(
  call: Call,
  tab: TabInfo,
  read: OneOffRead,
): Promise<{ result: Value; issued: number }> {
  const { session, deadline, runtime } = call;
  const { sites } = runtime.config.current();
  sites.require(tab.url);
  const link = await session.link(deadline);
  const reply: KernelReply = JSON.parse(await deadline.race(link.read(tab.id, read)));
  if ("fault" in reply) throw PillionError.fromFault(reply.fault);
  const { url, sensitive, result } = reply.value as OneOffReply<Value>;
  // The tab may have moved on since it was listed.
  sites.require(url);
  for (const value of sensitive) runtime.scrubber.learn(value);
  return { result, issued: reply.issued };
}

export async function readUnmanagedView(call: Call, tab: TabInfo, options: ViewOptions): Promise<View> {
  const { maxChars, scope, target, query, interactiveOnly, cursor } = options;
  if (cursor !== undefined || target?.startsWith("@")) {
    throw invalid(
      cursor === undefined ? "target" : "cursor",
      "A tab that is not managed keeps no refs or cursors: use a selector, query or max_chars.",
    );
  }
  const { refs } = call.session;
  const from = scope === "page" ? "top" : "viewport";
  const view = {
    maxChars,
    from,
    query,
    interactiveOnly,
    refDigits: refs.digitsFor(maxChars),
    ...(target && { target: { selector: target } }),
  } as const;
  const { result, issued } = await readOnce<Reading>(call, tab, { view });
  const limitations = [
    ...result.limitations,
    "This tab is not managed: its refs cannot be acted on, and closed shadow roots are not read.",
  ];
  if (result.frames.length > 0) limitations.push("The frames of a tab that is not managed are not read.");
  if (result.position !== undefined)
    limitations.push("The view was cut: raise max_chars, or use query or target, for the rest.");
  const text = refs.renumber({ issued, gone: true }, result.text.replaceAll(FRAME_SLOT, ""));
  return { text, cursor: undefined, limitations, moved: [], volatile: [], documents: [] };
}
