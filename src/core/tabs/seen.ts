import QuickLRU from "quick-lru";
import type { PageDocument } from "../../browser/page/document.ts";
import type { Dialog } from "../../browser/page/page.ts";
import { advice, SYNC } from "../../protocol/advice.ts";
import { PillionError } from "../../protocol/errors.ts";
import type { Box } from "../../protocol/kernel.ts";
import { DURATIONS, LIMITS } from "../../protocol/limits.ts";
import { withoutRefNumbers } from "../../protocol/reading.ts";
import type { TabControl } from "../control/tab-control.ts";

export interface LastSync {
  main: PageDocument;
  /** The lines of the last view that a sync of this document gave. */
  lines: string[] | undefined;
  /** The lines that the view of this document has folded away. */
  folded: string[];
  /** The documents that the whole-page check covers. */
  documents: PageDocument[];
}

/** A screenshot that the agent can name points in. */
export interface Capture {
  main: PageDocument;
  /** What it shows, in the main frame's client coordinates. */
  region: Box;
  width: number;
  height: number;
}

/**
 * What the agent has been shown of one tab. Each kernel keeps the same for the nodes of its own document. A `show`
 * method returns the update, for `Response.onDelivered`: only a reply that reaches the agent shows it anything.
 */
export class Seen {
  readonly #control: TabControl;
  readonly #captures = new QuickLRU<string, Capture & { number: number; expires: number; interventions: number }>({
    maxSize: LIMITS.captures,
  });
  #captureCount = 0;
  #lastSync: LastSync | undefined;
  /** The lines of the last view of a whole page, folded or not. */
  #lastPage: { main: PageDocument; origin: string; lines: string[] } | undefined;
  #dialog: { dialog: Dialog; interventions: number } | undefined;

  constructor(control: TabControl) {
    this.#control = control;
  }

  get lastSync(): LastSync | undefined {
    return this.#lastSync;
  }

  showSync(sync: LastSync): () => void {
    return () => {
      this.#lastSync = sync;
    };
  }

  showPage(main: PageDocument, lines: string[]): () => void {
    const origin = originOf(main);
    return () => {
      this.#lastPage = { main, origin, lines };
    };
  }

  isLastPage(main: PageDocument): boolean {
    return this.#lastPage?.main === main;
  }

  /** The lines with controls that the next view may fold. One site's text is never sent into the page of another. */
  lastPageLike(main: PageDocument): string[] | undefined {
    if (this.#lastPage?.origin !== originOf(main)) return undefined;
    return this.#lastPage.lines.filter((line) => line.includes("[@e")).map(withoutRefNumbers);
  }

  showCapture(id: string, capture: Capture): () => void {
    const { interventions } = this.#control;
    return () => {
      const expires = performance.now() + DURATIONS.captureMs;
      this.#captures.set(id, { ...capture, number: ++this.#captureCount, expires, interventions });
    };
  }

  /** What the person has done to a canvas cannot be checked, so their turn ends a capture. */
  capture(id: string): Capture | undefined {
    const capture = this.#captures.peek(id);
    const isRecent = capture && capture.number > this.#captureCount - LIMITS.captures;
    const isCurrent = isRecent && capture.interventions === this.#control.interventions;
    return isCurrent && performance.now() <= capture.expires ? capture : undefined;
  }

  showDialog(dialog: Dialog): () => void {
    const { interventions } = this.#control;
    return () => {
      this.#dialog = { dialog, interventions };
    };
  }

  /** Throws unless this is the dialog that the agent was last shown, and the person has not stepped in since. */
  requireDialog(open: Dialog): void {
    const shown = this.#dialog;
    if (shown && shown.interventions !== this.#control.interventions) {
      throw new PillionError("CONTEXT_REVOKED", "The person has used the tab since you were last shown a dialog.", {
        reason: "human_intervention",
      });
    }
    if (shown?.dialog === open) return;
    throw new PillionError("TARGET_CHANGED", "The open dialog is not one that you have been shown.", {
      reason: "dialog",
      seen: shown?.dialog.message ?? null,
      actual: open.message,
      recovery: advice`Call ${SYNC} to see the dialog, and decide how to answer it.`,
    });
  }
}

function originOf({ frame }: PageDocument): string {
  return frame.url.split("/", 3).join("/");
}
