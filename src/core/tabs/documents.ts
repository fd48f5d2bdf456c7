import type { PageDocument } from "../../browser/page/document.ts";
import type { Frame } from "../../browser/page/frames.ts";
import type { Page } from "../../browser/page/page.ts";
import type { Deadline } from "../../primitives/deadline.ts";
import { PillionError } from "../../protocol/errors.ts";
import type { Condition, NodeTarget } from "../../protocol/kernel.ts";
import type { ManagedTab } from "./managed-tab.ts";

/** From what the agent writes as a target to a document and a node in it. */

export interface Located {
  document: PageDocument;
  node: NodeTarget;
}

export type StatedCondition = Omit<Condition, "node">;

const REF = /^@?e(\d{1,15})$/;

export function isRef(target: string): boolean {
  return REF.test(target.trim());
}

/** A frame that a page makes for itself has no address of its own, and stands or falls with its parent. */
export function isReadable(tab: ManagedTab, frame: Frame): boolean {
  const inherits = frame.parentId !== undefined && /^(?:about|data|blob):/.test(frame.url);
  return inherits || tab.owner.runtime.config.current().sites.allows(frame.url);
}

/** The main document, if the site lists let the agent at it. */
export async function mainDocument(tab: ManagedTab, page: Page, deadline: Deadline): Promise<PageDocument> {
  const document = await page.frames.mainDocument(deadline);
  tab.owner.runtime.config.current().sites.require(document.frame.url);
  return document;
}

/** Undefined for a ref whose document has gone. */
export function tryLocate(tab: ManagedTab, main: PageDocument, target: string): Located | undefined {
  const ref = REF.exec(target.trim())?.[1];
  if (ref === undefined) return { document: main, node: { selector: target } };
  const found = tab.refs.locate(Number(ref));
  if (!found) return undefined;
  if (tab.page?.frames.get(found.source.frame.id)?.document !== found.source) {
    throw new PillionError("TARGET_MISSING", `${target} belongs to another tab of this session.`, {
      reason: "other_tab",
      recovery: "Sync with that tab's tab_id, or choose a ref from this tab.",
    });
  }
  if (!isReadable(tab, found.source.frame)) tab.owner.runtime.config.current().sites.require(found.source.frame.url);
  return { document: found.source, node: { ref: found.local } };
}

export function locate(tab: ManagedTab, main: PageDocument, target: string): Located {
  const located = tryLocate(tab, main, target);
  if (located) return located;
  throw new PillionError("TARGET_MISSING", `${target} belongs to a document that has been replaced.`, {
    reason: "document_gone",
  });
}

/** Sorts conditions by the document that must check them. One on a dead ref goes to `fallback`, where it finds nothing. */
export function conditionsByDocument(
  tab: ManagedTab,
  main: PageDocument,
  stated: StatedCondition[],
  fallback: PageDocument = main,
): Map<PageDocument, Condition[]> {
  const sorted = new Map<PageDocument, Condition[]>();
  for (const condition of stated) {
    const { document = fallback, node = null } = tryLocate(tab, main, condition.target) ?? {};
    sorted.set(document, [...(sorted.get(document) ?? []), { ...condition, node }]);
  }
  return sorted;
}
