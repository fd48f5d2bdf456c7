import type { Cdp } from "./cdp.ts";

/** A CSS selector, or a role and accessible name, which also reach into closed shadow roots. */
export type Locator = string | { role: string; name: string };

export interface Point {
  x: number;
  y: number;
}

async function findNode(cdp: Cdp, document: number, locator: Locator): Promise<number> {
  let found: number | undefined;
  if (typeof locator === "string") {
    const { nodeIds } = await cdp.send("DOM.pushNodesByBackendIdsToFrontend", { backendNodeIds: [document] });
    const { nodeId } = await cdp.send("DOM.querySelector", { nodeId: nodeIds[0] ?? 0, selector: locator });
    if (nodeId) found = (await cdp.send("DOM.describeNode", { nodeId })).node.backendNodeId;
  } else {
    const query = { backendNodeId: document, role: locator.role, accessibleName: locator.name };
    const { nodes } = await cdp.send("Accessibility.queryAXTree", query);
    found = nodes.find((node) => !node.ignored)?.backendDOMNodeId;
  }
  if (!found) throw new Error(`Nothing matches ${JSON.stringify(locator)}.`);
  return found;
}

/** The centre of an element in the viewport. `path` names the frames that lead to it, and then the element. */
export async function centreOf(cdp: Cdp, path: Locator[], document?: number): Promise<Point> {
  const [locator, ...inFrame] = path;
  if (!locator) throw new Error("A path needs at least one locator.");
  const root = document ?? (await cdp.send("DOM.getDocument", { depth: 0 })).root.backendNodeId;
  const backendNodeId = await findNode(cdp, root, locator);
  const { model } = await cdp.send("DOM.getBoxModel", { backendNodeId });
  const [left = 0, top = 0, , , right = 0, bottom = 0] = model.content;
  if (inFrame.length === 0) return { x: (left + right) / 2, y: (top + bottom) / 2 };

  const { node } = await cdp.send("DOM.describeNode", { backendNodeId, pierce: true });
  if (node.contentDocument) return centreOf(cdp, inFrame, node.contentDocument.backendNodeId);

  // A frame in another process is a target of its own, and measures from its own corner. The browser makes that
  // target only when asked for the list.
  await cdp.send("Target.getTargets", {});
  const frame = await cdp.attach(node.frameId ?? "");
  const { x, y } = await centreOf(frame, inFrame).finally(() => frame.close());
  return { x: left + x, y: top + y };
}
