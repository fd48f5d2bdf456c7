import { clip } from "../../primitives/text.ts";
import { advice, SYNC } from "../../protocol/advice.ts";
import { PillionError } from "../../protocol/errors.ts";
import type { ObservationCheck } from "../../protocol/kernel.ts";
import type { Dom } from "../dom/dom.ts";
import { contains, focusedElement } from "../dom/flat-tree.ts";
import { isSeeable } from "../dom/visibility.ts";
import type { DeferredWork } from "../runtime/messages.ts";
import { escapePageText, markOf } from "../views/marks.ts";
import type { Check } from "./check.ts";
import { PageSnapshot, type Relevance } from "./page-snapshot.ts";
import { Waiver } from "./waiver.ts";

const MAX_LISTED = 10;

interface Comparison {
  inRegion: Relevance;
  mayMatter: Relevance;
  waiver: Waiver | undefined;
  /** Nothing is waived, and no regions narrow the check. */
  isWhole: boolean;
}

/**
 * The whole-page check: has anything that the page says changed since the last sync?
 *
 * 1. A sync takes a snapshot. On a large page that records the part from the viewport on, and of the rest only the
 *    plain text, so that syncs stay quick.
 * 2. A check reads the same again, and refuses if it differs.
 * 3. If the rest has been written to in a way that its text cannot judge, the check cannot finish, and so refuses too.
 *    Syncs then record the whole page, until one of them is not followed by a check.
 */
export class PageChecker {
  readonly #dom: Dom;
  readonly #deferred: DeferredWork;
  #snapshot: PageSnapshot | undefined;
  #needsWholePage = false;
  #checkedSinceSync = false;

  constructor(dom: Dom, deferred: DeferredWork) {
    this.#dom = dom;
    this.#deferred = deferred;
    dom.mutations.subscribe((records) => this.#snapshot?.log(records));
  }

  /** Takes the snapshot for a sync, and returns marks for the nodes that change by themselves. */
  takeSnapshot(): string[] {
    const dom = this.#dom;
    dom.mutations.flush();
    this.#snapshot = undefined;
    this.#needsWholePage &&= this.#checkedSinceSync;
    this.#checkedSinceSync = false;
    this.#deferred.afterRead(() => {
      this.#snapshot = new PageSnapshot(dom, this.#needsWholePage);
    });
    const volatile = dom.volatility.list().filter(isSeeable).slice(0, MAX_LISTED);
    return volatile.map((element) => markOf(dom, element));
  }

  /** `recipient` is the action's node, or `focus` for keys that go wherever the focus is. */
  createCheck({ ignoreVolatile, regions, observedTarget }: ObservationCheck, recipient?: Element | "focus"): Check {
    const { refs, mutations } = this.#dom;
    const roots = regions?.map((region) => refs.resolve(region));
    const inRegion: Relevance = (element) => !roots || roots.some((root) => contains(root, element));
    const waiver = ignoreVolatile ? new Waiver(this.#dom) : undefined;
    // A write to an element around a region may have shown or hidden what is in it.
    const mayMatter: Relevance = (element) =>
      (inRegion(element) || (roots ?? []).some((root) => contains(element, root))) && !waiver?.coversElement(element);
    const isWhole = !roots && !waiver;
    let verifiedAt: number | undefined;
    let accepted = false;
    return {
      verify: (): void => {
        if (accepted || verifiedAt === mutations.revision()) return;
        const changes = this.#changes({ inRegion, mayMatter, waiver, isWhole });
        if (recipient === "focus" && this.#snapshot?.focus !== focusedElement()) changes.push("~ the focus has moved");
        if (changes.length > 0) throw pageChanged(changes);
        if (observedTarget && recipient instanceof Element && !this.#snapshot?.includes(recipient)) throw notObserved();
        verifiedAt = mutations.revision();
      },
      accept(): void {
        accepted = true;
      },
    };
  }

  #changes({ inRegion, mayMatter, waiver, isWhole }: Comparison): string[] {
    this.#dom.mutations.flush();
    this.#checkedSinceSync = true;
    if (!this.#snapshot) return ["+ a frame that the sync did not see"];
    const differences = this.#snapshot.differences(inRegion, waiver);
    if (differences.length > 0) return differences;
    const unrecorded = this.#snapshot.unrecordedChanges(mayMatter, isWhole);
    this.#needsWholePage ||= unrecorded.length > 0;
    return unrecorded;
  }
}

function pageChanged(changes: string[]): PillionError {
  return new PillionError("OBSERVATION_CHANGED", "The page is not as it was at the sync.", {
    reason: "page_changed",
    changed: changes.slice(0, MAX_LISTED).map((line) => escapePageText(clip(line, 200))),
    count: changes.length,
  });
}

function notObserved(): PillionError {
  return new PillionError("TARGET_MISSING", "Under strict, the target must be a node of the latest observation.", {
    reason: "not_observed",
    recovery: advice`Call ${SYNC} and choose a ref from it.`,
  });
}
