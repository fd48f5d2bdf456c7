import { UNOBSERVABLE_ROOT } from "../../browser/page/closed-roots.ts";
import type { UnmanagedTabContext } from "../../core/gate/call-context.ts";
import { invalid, PillionError } from "../../protocol/errors.ts";
import { FRAME_SLOT, type KernelReply, type NodeTarget } from "../../protocol/kernel.ts";
import type { ContentRequest, NodeFacts, ReadResult, ViewResult } from "../../protocol/reading.ts";
import type { OneOffRead, OneOffReply } from "../../protocol/relay.ts";
import { parseWords } from "../../protocol/words.ts";
import type { ActionableNode } from "./nodes.ts";
import type { Content } from "./scan.ts";
import type { ViewOptions } from "./view.ts";

/** Reads one of the person's own tabs, with no debugger left on it and nothing left in it. */
export async function readOnce<Value>(
  context: UnmanagedTabContext,
  read: OneOffRead,
): Promise<{ result: Value; issued: number }> {
  const { session, deadline, runtime, unmanaged: tab } = context;
  const link = await session.link(deadline);
  const reply: KernelReply = JSON.parse(await deadline.race(link.read(tab.id, read)));
  // The refs of candidates would be taken for the session's own.
  if ("error" in reply) throw PillionError.deserialize(reply.error).with({ candidates: undefined });
  const { url, sensitive, result } = reply.value as OneOffReply<Value>;
  // The tab may have moved on since it was listed.
  runtime.requireSite(url);
  context.response.aboutUnmanaged({ ...tab, url });
  for (const value of sensitive) runtime.scrubber.learn(value, url);
  return { result, issued: reply.issued };
}

export function withoutRefs(target: string | undefined): NodeTarget | undefined {
  if (target?.startsWith("@"))
    throw invalid("target", "A tab that is not managed keeps no refs: use words or a selector.");
  if (target === undefined) return undefined;
  const words = parseWords(target);
  return words ? { words } : { selector: target };
}

function contentOf({ text, frames, limitations, mayHaveClosedRoots }: ReadResult): Content {
  return {
    text: text.replaceAll(FRAME_SLOT, ""),
    limitations: [
      ...limitations,
      ...(mayHaveClosedRoots ? [UNOBSERVABLE_ROOT] : []),
      ...(frames.length > 0 ? ["The frames of a tab that is not managed are not read."] : []),
    ],
  };
}

export async function readUnmanagedView(
  context: UnmanagedTabContext,
  { maxChars, scope, target, query, interactiveOnly, links, cursor }: ViewOptions,
  withNodes: boolean,
): Promise<Content & { nodes: ActionableNode[] }> {
  if (cursor !== undefined)
    throw invalid("cursor", "A tab that is not managed keeps no cursors: use query, target or max_chars.");
  const { refs } = context.session;
  const from = scope === "page" ? "top" : "viewport";
  const view = {
    maxChars,
    from,
    query,
    interactiveOnly,
    links,
    refDigits: refs.digitsFor(maxChars),
    target: withoutRefs(target),
  } as const;
  const { result, issued } = await readOnce<ViewResult & { nodes: NodeFacts[] }>(context, { view, nodes: withNodes });
  const { text, limitations } = contentOf(result);
  limitations.push("This tab is not managed: its refs cannot be acted on.");
  if (result.position !== undefined)
    limitations.push("The view was cut: raise max_chars, or use query or target, for the rest.");
  const source = { issued, gone: true };
  const nodes = result.nodes.map((node) => ({
    ...node,
    ref: refs.renumber(source, `[@e${node.ref}`).slice(1),
    frame_path: [],
  }));
  return { text: refs.renumber(source, text), limitations, nodes };
}

export async function readUnmanagedContent(
  context: UnmanagedTabContext,
  format: ContentRequest["format"],
  target: string | undefined,
): Promise<Content> {
  const { result } = await readOnce<ReadResult>(context, { content: { format, target: withoutRefs(target) } });
  return contentOf(result);
}
