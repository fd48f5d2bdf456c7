import { Children, contains, isElement, isText, parentOf } from "../dom/flat-tree.ts";
import { isField } from "../dom/roles.ts";
import { hidesContent, isRendered } from "../dom/visibility.ts";
import type { Fact } from "./facts.ts";
import { nearest, type Place } from "./places.ts";
import type { WriteLog } from "./writes.ts";

/** Where a fact has left the page. */
export interface Loss {
  fact: Fact;
  /** The nearest element around it that is still on show. */
  holder: Element;
  /** The outermost node that went, or was hidden, with it. */
  root: Node;
}

/** A stretch between two children of an element that are as they were. */
export interface Gap {
  /** The child that it follows. */
  after: Node | null;
  lost: Fact[];
  /** The nodes that have come into it, or may have been revealed in it. */
  arrivals: Node[];
}

/** Gives a function that says where a fact has left the page, or undefined if it is still there. */
export function lossFinder(log: WriteLog): (fact: Fact) => Loss | undefined {
  const isHidden = (element: Element): boolean =>
    !drawsContent(element) || (log.wasRestyledSince(element, 0) && hidesContent(element, getComputedStyle(element)));
  const outermostGone = outermost(({ element }) => !element.isConnected);
  const outermostHidden = outermost(({ element }) => element.isConnected && isHidden(element));
  const goneWith = ({ node, kind, place }: Fact): Place | undefined => {
    if (!place.element.isConnected) return outermostHidden(place) ?? outermostGone(place);
    // A field that is hidden is sent all the same.
    const hidden = kind === "value" || (isElement(node) && isField(node)) ? undefined : outermostHidden(place);
    // A node may have been moved out of an ancestor, or be on show although that has no box.
    const hidesIt =
      hidden && contains(hidden.element, place.element) && (!isRendered(place.element) || isRendered(hidden.element));
    return hidesIt ? hidden : undefined;
  };
  return (fact) => {
    const { node, place, shownAt } = fact;
    const gone = goneWith(fact);
    if (gone) return { fact, holder: gone.parent?.element ?? document.documentElement, root: gone.element };
    if (!isText(node)) return undefined;
    const { element, parent, listed } = place;
    if (log.hasArrivedSince(node, shownAt) || parentOf(node) !== element) return { fact, holder: element, root: node };
    // Two words that have swapped places say something else. A record that has moved is the same record.
    const hasMoved = log.hasArrivedSince(element, shownAt) && !listed && element.childElementCount === 0;
    return hasMoved && parent && parent.element === parentOf(element)
      ? { fact, holder: parent.element, root: element }
      : undefined;
  };
}

/** Like `isRendered`, for a caller that asks about each ancestor anyway, and must not walk them again for each. */
function drawsContent(element: Element): boolean {
  if (element.checkVisibility({ visibilityProperty: true })) return true;
  const style = getComputedStyle(element);
  return style.display === "contents" ? style.visibility === "visible" : isRendered(element);
}

/** Sorts the losses of one element into its gaps. `isKnown` says that a child still shows what it was shown to. */
export function gapsIn(
  holder: Element,
  losses: Loss[],
  { log, since, isKnown }: { log: WriteLog; since: number; isKnown(child: Element): boolean },
): Gap[] {
  const roots = new Set(losses.map(({ root }) => root));
  let gap: Gap = { after: null, lost: [], arrivals: [] };
  const first = gap;
  /** For each child, the gap that it lies in or that follows it. */
  const gaps = new Map<Node, Gap>();
  const children = new Children(holder);
  for (let child = children.next(); child; child = children.next()) {
    const mayBeRevealed = isElement(child) && log.wasRestyledSince(child, since) && !isKnown(child);
    if (roots.has(child) || log.hasArrivedSince(child, since) || mayBeRevealed) gap.arrivals.push(child);
    else if (isText(child) ? /\S/.test(child.data) : isElement(child) && child.checkVisibility())
      gap = { after: child, lost: [], arrivals: [] };
    gaps.set(child, gap);
  }
  const formerGapOf = (root: Node): Gap => {
    const passed = new Set<Node>();
    for (let node: Node | null | undefined = root; node && !passed.has(node); node = log.formerNeighbourOf(node)) {
      passed.add(node);
      const hasMoved = log.formerNeighbourOf(node) !== undefined && log.hasArrivedSince(node, since);
      const found = hasMoved ? undefined : gaps.get(node);
      if (found) return found;
    }
    return first;
  };
  const filled = new Set<Gap>();
  for (const { fact, root } of losses) {
    const former = formerGapOf(root);
    former.lost.push(fact);
    filled.add(former);
  }
  return [...filled];
}

/** Gives a function that finds the outermost place that matches, and asks about each place only once. */
function outermost(matches: (place: Place) => boolean): (place: Place) => Place | undefined {
  const found = new Map<Place, Place | undefined>();
  return (place) => {
    const path: Place[] = [];
    const known = nearest(place, (each) => found.has(each) || path.push(each) < 0);
    let result = known && found.get(known);
    for (const each of path.reverse()) {
      result ??= matches(each) ? each : undefined;
      found.set(each, result);
    }
    return result;
  };
}
