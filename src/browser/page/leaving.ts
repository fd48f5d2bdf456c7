import type { Protocol } from "devtools-protocol";
import { Deadline } from "../../primitives/deadline.ts";
import { ignore } from "../../primitives/trace.ts";
import { type Departure, LEAVE_QUESTION } from "../../protocol/prompts.ts";
import type { PageDocument } from "./document.ts";
import type { Page } from "./page.ts";

/** A page that is stuck must not keep the agent from leaving it. */
const ANSWER_MS = 1_000;

/** The kernel's `confirm` stands in for the browser's `beforeunload` dialog, and is treated as one. */
export function isLeaveQuestion({ type, message }: Protocol.Page.JavascriptDialogOpeningEvent): boolean {
  return type === "beforeunload" || (type === "confirm" && message === LEAVE_QUESTION);
}

/**
 * Asks a page whether it may be left, before the browser does. The browser's own dialog brings the tab to the front,
 * where the next key that the person types would answer it. This dialog is shown to the agent alone.
 */
export class Leaving {
  readonly #page: Page;
  #answer: ((accepted: boolean) => void) | undefined;

  constructor(page: Page) {
    this.#page = page;
    page.navigation.on("committed", () => this.isAsking && page.dismissDialog());
  }

  get isAsking(): boolean {
    return this.#answer !== undefined;
  }

  /** Resolves to whether the page may be left. If it objects, that is once the agent has answered its dialog. */
  async ask(departure: Departure): Promise<boolean> {
    const { frames, root } = this.#page;
    // A frame matters only if it has had input, and an advert that is slow to answer has had none.
    const asked = frames.documents.filter(
      ({ frame, clockOffset, interventions }) => !frame.parentId || clockOffset !== undefined || interventions > 0,
    );
    const objections = await inEach(asked, (document, deadline) =>
      document.call("objectsToLeaving", departure, deadline),
    );
    if (!objections.includes(true)) return true;
    const accepted = await new Promise<boolean>((resolve) => {
      this.#answer = resolve;
      root.deliver("Page.javascriptDialogOpening", { type: "beforeunload", message: "" });
    });
    this.#answer = undefined;
    root.deliver("Page.javascriptDialogClosed", { result: accepted });
    if (accepted) await inEach(asked, (document, deadline) => document.call("allowLeaving", undefined, deadline));
    return accepted;
  }

  answer(accepted: boolean): void {
    this.#answer?.(accepted);
  }
}

function inEach(
  documents: PageDocument[],
  ask: (document: PageDocument, deadline: Deadline) => Promise<unknown>,
): Promise<unknown[]> {
  return Promise.all(documents.map((each) => Deadline.within(ANSWER_MS, (brief) => ask(each, brief)).catch(ignore)));
}
