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

/** What is kept for each document. */
interface Asked {
  /** The document as an object of the page's own world. */
  handle: Promise<string | undefined>;
  /** The nodes that its kernel has been told of. */
  told: Map<number, ListenerKind>;
  world: PageDocument["world"];
}

const asked = new WeakMap<PageDocument, Asked>();

/** Call this beside a read, so that the question of listeners, which a first read brings up, takes a round trip less. */
export function prepareForListeners(document: PageDocument): void {
  if (document.attached) askedOf(document);
}

/** Tells a document's kernel which elements listen for the pointer. If the browser will not say, a view does without. */
export async function reportListeners(document: PageDocument, deadline: Deadline): Promise<void> {
  if (!document.attached) return;
  await document.whileResponsive(() => report(document).catch(ignore), deadline);
}

/** Does ahead of a read what that would have to do first. */
export async function learnListeners(document: PageDocument, deadline: Deadline): Promise<void> {
  // A kernel that has said it needs them will not say so again, so the report is not given up with the call.
  if (document.attached && (await document.call("needsListeners", undefined, deadline))) await report(document);
}

function askedOf(document: PageDocument): Asked {
  const { world } = document;
  const known = asked.get(document);
  // A debugger that has been away has lost its objects.
  if (known?.world === world) return known;
  const fresh = { handle: pagesOwnHandle(document).catch(ignore), told: new Map(), world };
  asked.set(document, fresh);
  return fresh;
}

async function report(document: PageDocument): Promise<void> {
  const { session } = document;
  const { handle, told, world } = askedOf(document);
  const objectId = await handle;
  if (!objectId) return void asked.delete(document);
  // An object outside any group is given its listeners without their handlers, which would be slow to describe.
  const { listeners } = await session.send("DOMDebugger.getEventListeners", { objectId, depth: -1, pierce: true });
  const fresh = kindsByNode(listeners)
    .filter(([node, kind]) => told.get(node) !== kind)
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
  for (const [node, kind] of fresh) told.set(node, kind);
  // Calls into one world run in order, so the read that follows need not wait for an answer to this.
  session
    .send("Runtime.callFunctionOn", {
      functionDeclaration: "function(kinds,...nodes){pillion.addListeners(kinds,nodes)}",
      uniqueContextId: world.uniqueId,
      arguments: [{ value: fresh.map(([, kind]) => kind) }, ...nodes],
    })
    .catch(() => told.clear());
  session.send("Runtime.releaseObjectGroup", { objectGroup: OBJECT_GROUP }).catch(ignore);
}

/**
 * Asking for the listeners of an isolated world's object corrupts that world, and soon crashes the tab. No page can
 * make `document` mean anything else.
 */
async function pagesOwnHandle({ session, frame }: PageDocument): Promise<string | undefined> {
  if (!frame.pageWorld) return undefined;
  const { result } = await session.send("Runtime.evaluate", {
    expression: "document",
    uniqueContextId: frame.pageWorld,
  });
  return result.objectId;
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
