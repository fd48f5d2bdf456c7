import type { Protocol } from "devtools-protocol";
import type { Deadline } from "../../primitives/deadline.ts";
import { ignore } from "../../primitives/trace.ts";
import type { ListenerKind } from "../../protocol/reading.ts";
import type { PageDocument } from "./document.ts";

const PRESSES = /^(?:mousedown|pointerdown|dragstart|dblclick|contextmenu)$/;
const CLICKS = /^(?:click|mouseup|pointerup)$/;
/** A node that listens for more kinds of event than this is a framework's root, which listens for the whole page. */
const MAX_EVENT_TYPES = 30;
/** Each node costs a command, so a page with more of them is learned over several reads. */
const MAX_NEW_NODES = 500;
const OBJECT_GROUP = "pillion-listeners";

/** For each document, the nodes that its kernel has been told of. */
const told = new WeakMap<PageDocument, Map<number, ListenerKind>>();

/** Tells a document's kernel which elements listen for the pointer. If the browser will not say, a view does without. */
export async function reportListeners(document: PageDocument, deadline: Deadline): Promise<void> {
  if (document.attached) await document.whileResponsive(() => report(document).catch(ignore), deadline);
}

async function report(document: PageDocument): Promise<void> {
  const { session, world } = document;
  const objectId = await pagesOwnHandle(document);
  if (!objectId) return;
  try {
    // An object outside any group is given its listeners without their handlers, which would be slow to describe.
    const { listeners } = await session.send("DOMDebugger.getEventListeners", { objectId, depth: -1, pierce: true });
    const known = told.get(document) ?? new Map<number, ListenerKind>();
    told.set(document, known);
    const fresh = kindsByNode(listeners)
      .filter(([node, kind]) => known.get(node) !== kind)
      .slice(0, MAX_NEW_NODES);
    if (fresh.length === 0) return;
    const nodes = await Promise.all(
      fresh.map(([backendNodeId]) =>
        session
          .send("DOM.resolveNode", { backendNodeId, executionContextId: world.id, objectGroup: OBJECT_GROUP })
          .then(({ object }) => (object.objectId ? { objectId: object.objectId } : { value: null }))
          .catch(() => ({ value: null })),
      ),
    );
    await session.send("Runtime.callFunctionOn", {
      functionDeclaration: "function(kinds,...nodes){pillion.addListeners(kinds,nodes)}",
      uniqueContextId: world.uniqueId,
      arguments: [{ value: fresh.map(([, kind]) => kind) }, ...nodes],
    });
    for (const [node, kind] of fresh) known.set(node, kind);
  } finally {
    session.send("Runtime.releaseObjectGroup", { objectGroup: OBJECT_GROUP }).catch(ignore);
    session.send("Runtime.releaseObject", { objectId }).catch(ignore);
  }
}

/**
 * The document as an object of the page's own world. Asking for the listeners of an isolated world's object corrupts
 * that world, and soon crashes the tab.
 */
async function pagesOwnHandle({ session, world }: PageDocument): Promise<string | undefined> {
  const { result } = await session.send("Runtime.evaluate", {
    expression: "document",
    uniqueContextId: world.uniqueId,
    objectGroup: OBJECT_GROUP,
    serializationOptions: { serialization: "deep", additionalParameters: { maxNodeDepth: 0 } },
  });
  const backendNodeId: number | undefined = result.deepSerializedValue?.value?.backendNodeId;
  return backendNodeId ? (await session.send("DOM.resolveNode", { backendNodeId })).object.objectId : undefined;
}

function kindsByNode(listeners: Protocol.DOMDebugger.EventListener[]): [node: number, kind: ListenerKind][] {
  const types = new Map<number, Set<string>>();
  for (const { backendNodeId: node, type } of listeners) {
    if (node !== undefined) types.set(node, (types.get(node) ?? new Set<string>()).add(type));
  }
  return [...types].flatMap(([node, all]): [number, ListenerKind][] => {
    if (all.size > MAX_EVENT_TYPES) return [];
    if ([...all].some((type) => PRESSES.test(type))) return [[node, "press"]];
    return [...all].some((type) => CLICKS.test(type)) ? [[node, "click"]] : [];
  });
}
