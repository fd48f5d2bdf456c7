import { squeeze } from "../../primitives/text.ts";
import { inPageOrder } from "../shown/align.ts";
import type { Fact } from "../shown/facts.ts";
import { liesIn, nearest, type Place } from "../shown/places.ts";
import type { ShownState } from "../shown/shown.ts";
import type { Difference } from "./differences.ts";

const POSITIONAL = /:(?:nth|first|last)-/;
const FROM_THE_END = /:(?:nth-)?last-/;

/**
 * A selector such as `li:nth-child(2)` names a record by its position. If the list has changed in a way that the agent
 * has not been shown, the record that it finds may not be the one that stood there.
 */
export function shiftedPosition(shown: ShownState, selector: string, target: Place): Difference | undefined {
  if (!POSITIONAL.test(selector)) return undefined;
  const position = ({ index, siblings }: Place): number => (FROM_THE_END.test(selector) ? siblings - index : index);
  const facts = [...shown.facts.texts()];
  for (let record = target.listed; record; record = record.parent?.listed) {
    const { element, parent } = record;
    const recordOf = (fact: Fact): Place | undefined =>
      nearest(fact.shownPlace, (each) => each.parent?.element === parent?.element);
    const inList = facts.filter((fact) => recordOf(fact));
    const wanted = position(record);
    // Each read gives the positions of its own time, and the latest one to print that position counts.
    const there = inList.filter((fact) => position(recordOf(fact) ?? record) === wanted);
    const latest = there.reduce((time, fact) => Math.max(time, fact.shownPlace.at), -1);
    const meant = there.find((fact) => fact.shownPlace.at === latest);
    if (!meant || liesIn(meant.place, element) || !parent || !hasUntoldChange(shown, parent.element, inList)) continue;
    const seenFacts = inPageOrder(there.filter((fact) => recordOf(fact)?.element === recordOf(meant)?.element));
    const nowFacts = shown.reader.within([element]);
    const [seen = "", actual = ""] = [seenFacts, nowFacts].map((each) =>
      squeeze(each.map(({ text }) => text).join(" ")),
    );
    if (seen !== actual && shown.facts.changeOf(meant)?.now.some(({ place }) => liesIn(place, element)) !== true)
      return { reason: "record", seen, actual, seenFacts: [], nowFacts };
  }
  return undefined;
}

function hasUntoldChange({ facts, writes }: ShownState, list: Element, inList: Fact[]): boolean {
  if (inList.some((fact) => !fact.node.isConnected && facts.changeOf(fact))) return true;
  const shownAt = new Map<Element | undefined, number>();
  for (const fact of inList)
    shownAt.set(nearest(fact.place, ({ parent }) => parent?.element === list)?.element, fact.shownPlace.at);
  const first = Math.min(...shownAt.values());
  return [...list.children].some((child) => writes.hasArrivedSince(child, shownAt.get(child) ?? first));
}
