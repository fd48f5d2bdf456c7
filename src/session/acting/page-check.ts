import { isDocumentChange, type PageDocument } from "../../browser/tab/document.ts";
import { PillionError } from "../../contract/errors.ts";
import type { NodeTarget, ObservationCheck } from "../../contract/kernel.ts";
import { lastSighting, observeThoroughly } from "../reading/sync.ts";
import { locate } from "../targets.ts";
import type { Action } from "./action.ts";

/** A frame that has had this many documents changes by itself, as a rotating advert does. */
const ROTATING = 3;

/** The whole-page check of one action, split among the documents that the sync saw. */
export class PageCheck {
  readonly #action: Action;
  readonly #documents: PageDocument[];
  readonly #regions: Map<PageDocument, NodeTarget[]> | undefined;

  constructor(action: Action, main: PageDocument) {
    const { task, presented } = action;
    this.#action = action;
    this.#documents = lastSighting(task)?.documents ?? [main];
    observeThoroughly(task);
    if (!presented.depends_on) return;
    this.#regions = new Map();
    for (const { document, node } of presented.depends_on.map((region) => locate(task, main, region))) {
      this.#regions.set(document, [...(this.#regions.get(document) ?? []), node]);
    }
  }

  /** The part that a document's own kernel checks, at each input event if it is the one acted in. */
  partFor(document: PageDocument): ObservationCheck {
    const { presented, strict } = this.#action;
    return {
      ignoreVolatile: presented.ignore_volatile ?? false,
      observedTarget: strict,
      regions: this.#regions && (this.#regions.get(document) ?? []),
    };
  }

  /** Checks every document but the one that the guard answers for. */
  async verify(except?: PageDocument): Promise<void> {
    const { task, deadline, presented } = this.#action;
    const relevant = this.#documents.filter(
      (document) => document !== except && (!this.#regions || this.#regions.has(document)),
    );
    await Promise.all(
      relevant.map((document) =>
        task.ask(document, "checkObservation", this.partFor(document), deadline).catch((error: unknown) => {
          if (!isDocumentChange(error) || !document.frame.parentId) throw error;
          if (presented.ignore_volatile && document.frame.documents >= ROTATING) return;
          throw new PillionError("OBSERVATION_CHANGED", "The page is not as it was at the sync.", {
            reason: "page_changed",
            changed: ["~ a frame was replaced"],
          });
        }),
      ),
    );
  }
}
