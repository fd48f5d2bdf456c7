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

/** Finds an element and calls `use` in its frame's session. `corner` is where that session's coordinates start. */
async function withElement<T>(
  cdp: Cdp,
  path: Locator[],
  use: (cdp: Cdp, backendNodeId: number, corner: Point) => Promise<T>,
  { document, corner = { x: 0, y: 0 } }: { document?: number; corner?: Point } = {},
): Promise<T> {
  const [locator, ...inFrame] = path;
  if (!locator) throw new Error("A path needs at least one locator.");
  // The browser answers a query by role when it next draws the document, which is never if that has been replaced.
  const backendNodeId = await cdp.unless("DOM.documentUpdated", async () => {
    const root = document ?? (await cdp.send("DOM.getDocument", { depth: 0 })).root.backendNodeId;
    return findNode(cdp, root, locator);
  });
  if (inFrame.length === 0) return use(cdp, backendNodeId, corner);

  const { node } = await cdp.send("DOM.describeNode", { backendNodeId, pierce: true });
  if (node.contentDocument)
    return withElement(cdp, inFrame, use, { document: node.contentDocument.backendNodeId, corner });

  // A frame in another process is a target of its own, and measures from its own corner. The browser makes that
  // target only when asked for the list.
  const { left, top } = await boxOf(cdp, backendNodeId, corner);
  await cdp.send("Target.getTargets", {});
  const frame = await cdp.attach(node.frameId ?? "");
  return withElement(frame, inFrame, use, { corner: { x: left, y: top } }).finally(() => frame.close());
}

async function boxOf(cdp: Cdp, backendNodeId: number, { x, y }: Point) {
  const { model } = await cdp.send("DOM.getBoxModel", { backendNodeId });
  const [left = 0, top = 0, , , right = 0, bottom = 0] = model.content;
  return { left: left + x, top: top + y, right: right + x, bottom: bottom + y };
}

/** The centre of an element in the viewport. `path` names the frames that lead to it, and then the element. */
export async function centreOf(cdp: Cdp, path: Locator[]): Promise<Point> {
  const { left, top, right, bottom } = await withElement(cdp, path, boxOf);
  return { x: (left + right) / 2, y: (top + bottom) / 2 };
}

/** Whether the element at `path` matches a CSS selector, such as `:hover`. */
export function elementMatches(cdp: Cdp, path: Locator[], selector: string): Promise<boolean> {
  return withElement(cdp, path, async (session, backendNodeId) => {
    const { objectId } = (await session.send("DOM.resolveNode", { backendNodeId })).object;
    const functionDeclaration = "function (selector) { return this.matches(selector); }";
    const call = { objectId, functionDeclaration, arguments: [{ value: selector }] };
    return (await session.send("Runtime.callFunctionOn", call)).result.value === true;
  });
}
