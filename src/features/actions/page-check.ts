import { isDocumentChange, type PageDocument } from "../../browser/page/document.ts";
import type { ActionContext } from "../../core/gate/action-context.ts";
import { PillionError } from "../../protocol/errors.ts";
import type { NodeTarget, ObservationCheck } from "../../protocol/kernel.ts";

/** A frame that has had this many documents changes by itself, as a rotating advert does. */
const ROTATING = 3;

/** The whole-page check of one action, split among the documents that the sync saw. */
export class PageCheck {
  readonly #action: ActionContext;
  readonly #documents: PageDocument[];
  readonly #regions: Map<PageDocument, NodeTarget[]> | undefined;

  constructor(action: ActionContext, main: PageDocument) {
    const { tab, contextArgs } = action;
    this.#action = action;
    this.#documents = tab.seen.lastSync?.documents ?? [main];
    if (!contextArgs.depends_on) return;
    this.#regions = new Map();
    for (const { document, node } of contextArgs.depends_on.map((region) => action.locate(main, region))) {
      this.#regions.set(document, [...(this.#regions.get(document) ?? []), node]);
    }
  }

  /** The part that a document's own kernel checks, at each input event if it is the one acted in. */
  partFor(document: PageDocument): ObservationCheck {
    const { contextArgs, strict } = this.#action;
    return {
      ignoreVolatile: contextArgs.ignore_volatile ?? false,
      observedTarget: strict,
      regions: this.#regions && (this.#regions.get(document) ?? []),
    };
  }

  /** Checks every document but the one that the guard checks. */
  async verify(except?: PageDocument): Promise<void> {
    const { tab, deadline, contextArgs } = this.#action;
    const relevant = this.#documents.filter(
      (document) => document !== except && (!this.#regions || this.#regions.has(document)),
    );
    await Promise.all(
      relevant.map((document) =>
        tab.callKernel(document, "checkObservation", this.partFor(document), deadline).catch((error: unknown) => {
          if (!isDocumentChange(error) || !document.frame.parentId) throw error;
          if (contextArgs.ignore_volatile && document.frame.documents >= ROTATING) return;
          throw new PillionError("OBSERVATION_CHANGED", "The page is not as it was at the sync.", {
            reason: "page_changed",
            changed: ["~ a frame was replaced"],
          });
        }),
      ),
    );
  }
}
