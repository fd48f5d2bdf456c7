import type { Availability, WordsRequest, WordsResult } from "../../protocol/words.ts";
import type { Dom } from "../dom/dom.ts";
import { allRoots } from "../dom/flat-tree.ts";
import { hasVisibleArea } from "../dom/frame-owners.ts";
import { openModal } from "../views/dialogs.ts";
import { describeCandidates } from "./candidates.ts";
import { availabilityOf, WordSearch } from "./word-search.ts";

/** One document's answer in the daemon's search of all frames. */

const MAX_NEAR = 5;

export function findByWords(dom: Dom, { words, includeHidden, listNear }: WordsRequest): WordsResult {
  const search = new WordSearch(dom, includeHidden);
  const matches = search.find(words);
  const [first] = matches;
  dom.closedRoots.startRead();
  // What was not found may be in a closed shadow root, which the daemon then reveals.
  if (!first) allRoots({ onPlainElement: (element) => dom.closedRoots.noteCandidate(element) });
  const near = !first && listNear ? search.near(words).slice(0, MAX_NEAR) : [];
  return {
    count: matches.length,
    availability: first?.availability ?? "hidden",
    ref: first && dom.refs.refOf(first.element),
    candidates: describeCandidates(dom, matches),
    near: describeCandidates(
      dom,
      near.map((element) => ({ element })),
    ),
    limitations: [],
  };
}

export function frameAvailability(dom: Dom, frameId: string): Availability {
  const owner = dom.frames.ownerOf(frameId);
  return owner && hasVisibleArea(owner) ? availabilityOf(dom, owner, openModal(dom)) : "hidden";
}

/** Lets everything that resolves a target take words. */
export function enableWords(dom: Dom): void {
  dom.refs.byWords = {
    // A condition asks again at each input event.
    matchesOf: dom.mutations.cached((words) => new WordSearch(dom, false).find(words).map(({ element }) => element)),
    resolve: (words) => new WordSearch(dom, false).resolve(words).element,
  };
}
