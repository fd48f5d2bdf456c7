import type { Deadline } from "../../browser/deadline.ts";
import type { PageDocument } from "../../browser/tab/document.ts";
import { loadModule } from "../../browser/tab/page-modules.ts";
import type { Tab } from "../../browser/tab/tab.ts";
import { type NodeFacts, refsIn } from "../../contract/reading.ts";
import type { TaskTab } from "../tabs/task-tab.ts";

export interface ActionableNode extends Omit<NodeFacts, "ref"> {
  ref: string;
  /** A selector for each frame above the node, and for any shadow host above such a frame, outermost first. */
  frame_path: string[];
}

/** The nodes that a view marks, in its order. */
export async function nodesOf(task: TaskTab, tab: Tab, view: string, deadline: Deadline): Promise<ActionableNode[]> {
  const refs = refsIn(view);
  const byDocument = new Map<PageDocument, number[]>();
  for (const { source, local } of refs.flatMap((ref) => task.refs.locate(ref) ?? [])) {
    if (!byDocument.get(source)?.push(local)) byDocument.set(source, [local]);
  }
  const pathTo = async (document: PageDocument): Promise<string[]> => {
    const parent = tab.frames.parentOf(document);
    if (!parent) return [];
    await loadModule(parent, "finder", deadline);
    return [...(await pathTo(parent)), ...(await parent.call("framePath", document.frame.id, deadline))];
  };
  const nodes = new Map<string, ActionableNode>();
  for (const [document, locals] of byDocument) {
    await loadModule(document, "finder", deadline);
    const frame_path = await pathTo(document);
    for (const facts of await document.call("nodes", locals, deadline)) {
      const ref = task.refs.name(document, facts.ref);
      nodes.set(ref, { ...facts, ref, frame_path });
    }
  }
  return refs.flatMap((ref) => nodes.get(`@e${ref}`) ?? []);
}
