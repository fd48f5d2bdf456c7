import type { PageDocument } from "../../browser/page/document.ts";
import type { Frame } from "../../browser/page/frames.ts";
import type { Page } from "../../browser/page/page.ts";
import type { Deadline } from "../../primitives/deadline.ts";
import { advice, field, SYNC } from "../../protocol/advice.ts";
import { PillionError } from "../../protocol/errors.ts";
import type { Condition, NodeTarget } from "../../protocol/kernel.ts";
import { parseWords } from "../../protocol/words.ts";
import type { ManagedTab } from "./managed-tab.ts";

export interface Located {
  document: PageDocument;
  node: NodeTarget;
}

/** A condition as the agent wrote it. */
export type StatedCondition = Omit<Condition, "node">;

const REF = /^@?e(\d{1,15})$/;

export function isRef(target: string): boolean {
  return REF.test(target.trim());
}

/** Finds the document that a target is in, and keeps the agent out of those on denied sites. */
export class TabDocuments {
  readonly #tab: ManagedTab;
  readonly #page: Page;
  readonly #documentOfWords: ((target: string) => PageDocument | undefined) | undefined;

  /** `documentOfWords` says in which frame a target in words has been found. Otherwise they mean the main one. */
  constructor(tab: ManagedTab, page: Page, documentOfWords?: (target: string) => PageDocument | undefined) {
    this.#documentOfWords = documentOfWords;
    this.#tab = tab;
    this.#page = page;
  }

  /** Why the agent may not read a frame. One without an address of its own is judged by its parent. */
  refusal(frame: Frame): PillionError | undefined {
    const parent = /^(?:about|data|blob):/.test(frame.url) && this.#page.frames.get(frame.parentId ?? "");
    return parent ? this.refusal(parent) : this.#tab.owner.runtime.siteRefusal(frame.url);
  }

  async main(deadline: Deadline): Promise<PageDocument> {
    return this.#allowed(await this.#page.frames.mainDocument(deadline));
  }

  #allowed(document: PageDocument): PageDocument {
    const refusal = this.refusal(document.frame);
    if (refusal) throw refusal;
    return document;
  }

  /** Undefined for a ref whose document has gone. */
  tryLocate(main: PageDocument, target: string): Located | undefined {
    const words = parseWords(target);
    if (words) return { document: this.#allowed(this.#documentOfWords?.(target) ?? main), node: { words } };
    const ref = REF.exec(target.trim())?.[1];
    if (ref === undefined) return { document: main, node: { selector: target } };
    const found = this.#tab.refs.locate(Number(ref));
    if (!found) return undefined;
    if (this.#page.frames.get(found.source.frame.id)?.document !== found.source) {
      throw new PillionError("TARGET_MISSING", `${target} belongs to another tab of this session.`, {
        reason: "other_tab",
        recovery: advice`Call ${SYNC} with that tab's ${field("tab_id")}, or choose a ref from this tab.`,
      });
    }
    return { document: this.#allowed(found.source), node: { ref: found.local } };
  }

  locate(main: PageDocument, target: string): Located {
    const located = this.tryLocate(main, target);
    if (located) return located;
    throw new PillionError("TARGET_MISSING", `${target} belongs to a document that has been replaced.`, {
      reason: "document_gone",
    });
  }

  /** Sorts conditions by the document that must check them. One on a dead ref goes to `fallback`, and finds nothing. */
  conditionsByDocument(
    main: PageDocument,
    stated: StatedCondition[],
    fallback: PageDocument = main,
  ): Map<PageDocument, Condition[]> {
    const sorted = new Map<PageDocument, Condition[]>();
    for (const condition of stated) {
      const { document = fallback, node = null } = this.tryLocate(main, condition.target) ?? {};
      sorted.set(document, [...(sorted.get(document) ?? []), { ...condition, node }]);
    }
    return sorted;
  }
}
