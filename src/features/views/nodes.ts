import type { PageDocument } from "../../browser/page/document.ts";
import { loadSelectorFinder } from "../../browser/page/selector-finder.ts";
import type { TabContext } from "../../core/gate/tab-context.ts";
import { type NodeFacts, refsIn } from "../../protocol/reading.ts";

export interface ActionableNode extends Omit<NodeFacts, "ref"> {
  ref: string;
  /** A selector for each frame above the node, and for any shadow host above such a frame, outermost first. */
  frame_path: string[];
}

async function refOfTarget(context: TabContext, target: string): Promise<number> {
  const { document, node } = await context.words.pin(await context.mainDocument(), target);
  const ref = context.tab.refs.name(document, await context.callKernel(document, "refOf", node));
  return Number(ref.slice("@e".length));
}

/** The nodes that a view marks, in its order. A `target` that holds none is given itself, as its box places a point. */
export async function nodesOf(context: TabContext, view: string, target?: string): Promise<ActionableNode[]> {
  const { tab, page, deadline } = context;
  const refs = refsIn(view);
  if (refs.length === 0 && target !== undefined) refs.push(await refOfTarget(context, target));
  const byDocument = new Map<PageDocument, number[]>();
  for (const { source, local } of refs.flatMap((ref) => tab.refs.locate(ref) ?? [])) {
    if (!byDocument.get(source)?.push(local)) byDocument.set(source, [local]);
  }
  const pathTo = async (document: PageDocument): Promise<string[]> => {
    const parent = page.frames.parentOf(document);
    if (!parent) return [];
    await loadSelectorFinder(parent, deadline);
    return [...(await pathTo(parent)), ...(await parent.call("framePath", document.frame.id, deadline))];
  };
  const nodes = new Map<string, ActionableNode>();
  for (const [document, locals] of byDocument) {
    await loadSelectorFinder(document, deadline);
    const frame_path = await pathTo(document);
    for (const facts of await document.call("nodes", locals, deadline)) {
      const ref = tab.refs.name(document, facts.ref);
      nodes.set(ref, { ...facts, ref, frame_path });
    }
  }
  return refs.flatMap((ref) => nodes.get(`@e${ref}`) ?? []);
}
