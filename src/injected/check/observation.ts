import { clip, squeeze } from "../../primitives/text.ts";
import { PillionError } from "../../protocol/errors.ts";
import type { ObservationCheck } from "../../protocol/kernel.ts";
import { afterAnswer } from "../afterwards.ts";
import { allRoots, closest, contains, focusedElement, parentOf } from "../dom/flat-tree.ts";
import { onMutations, revision, watchRoot } from "../dom/mutations.ts";
import { resolve } from "../dom/refs.ts";
import { isControl } from "../dom/roles.ts";
import { isSensitive } from "../dom/sensitive.ts";
import { currentValue } from "../dom/states.ts";
import { isSeeable, seenText } from "../dom/visibility.ts";
import { isVolatile, volatileElements } from "../dom/volatility.ts";
import { defuse, markBody, pointOut } from "../read/marks.ts";
import { walk } from "../read/walker.ts";
import type { Check } from "./check.ts";

/** The whole-page check: roles, names, values, states and visible text, against the last sync. */

interface Atom {
  /** Stays in the page when its text is replaced, so that it can be placed in a region afterwards. */
  owner: Element;
  text: string;
  /** Compared but never told, such as the value of a sensitive field. */
  secret?: string | undefined;
}

interface Observation {
  /** Undefined for a large page, where a walk at every sync would cost more than the view. */
  atoms: Atom[] | undefined;
  /** For a large page: its document and shadow roots, their fields' values, and whatever has been written to since. */
  roots: Set<ParentNode>;
  fields: Atom[];
  rewritten: Set<Element>;
  focus: Element | null;
}

const MAX_LISTED = 10;
const MAX_REWRITTEN = 1_000;
const MEANINGFUL = /^(?:aria-|role$|hidden$|open$|disabled$|readonly$|required$|alt$|title$|placeholder$|value$|type$)/;

let observation: Observation | undefined;
const formerParents = new WeakMap<Node, Element>();

onMutations((records) => {
  if (!observation) return;
  for (const { type, target, attributeName, removedNodes } of records) {
    const owner = target instanceof Element ? target : target instanceof ShadowRoot ? target.host : parentOf(target);
    if (!owner) continue;
    for (const node of removedNodes) formerParents.set(node, owner);
    // Without a walk to compare with, a restyled element may have been shown or hidden.
    const counts =
      type !== "attributes" || MEANINGFUL.test(attributeName ?? "") || /^(?:class|style)$/.test(attributeName ?? "");
    if (!observation.atoms && counts && observation.rewritten.size < MAX_REWRITTEN) observation.rewritten.add(owner);
  }
});

export function observe(): string[] {
  revision();
  observation = undefined;
  afterAnswer(() => {
    observation = observed();
  });
  return volatileElements().filter(isSeeable).slice(0, MAX_LISTED).map(pointOut);
}

function observed(): Observation {
  const walked = true;
  const roots = new Set(walked ? [] : allRoots());
  for (const root of roots) watchRoot(root);
  return {
    atoms: walked ? pageAtoms() : undefined,
    roots,
    fields: fieldAtoms(roots),
    rewritten: new Set(),
    focus: focusedElement(),
  };
}

function pageAtoms(): Atom[] {
  const atoms: Atom[] = [];
  const add = (owner: Element | null, text: string, secret?: string): boolean => {
    if (owner && text) atoms.push({ owner, text, secret });
    return true;
  };
  if (document.documentElement) {
    walk(document.documentElement, {
      text: (node) => add(parentOf(node), squeeze(node.data)),
      control: (described) => add(described.element, markBody(described), currentValue(described.element)),
      image: (element, name) => add(element, name),
      frame: (element) => add(element, "iframe"),
    });
  }
  return atoms;
}

function fieldAtoms(roots: Set<ParentNode>): Atom[] {
  return [...roots]
    .flatMap((root) => [...root.querySelectorAll("input:not([type=hidden]),select,textarea")])
    .map((owner) => ({
      owner,
      text: "a field's value",
      secret: `${Reflect.get(owner, "checked")}${currentValue(owner)}`,
    }));
}

/** The nearest element still in the page that held this one. */
function anchorOf(element: Element): Element {
  let anchor = element;
  while (!anchor.isConnected) {
    const top = closest(anchor, (each) => !parentOf(each));
    const former = top && formerParents.get(top);
    if (!former || former === anchor || contains(top, former)) break;
    anchor = former;
  }
  return anchor;
}

/** `recipient` is the action's node, or `focus` for keys that go wherever the focus is. */
export function observationCheck(check: ObservationCheck, recipient?: Element | "focus"): Check {
  const { ignoreVolatile, regions, observedTarget } = check;
  const roots = regions?.map(resolve);
  const counts = (element: Element): boolean => {
    const anchor = anchorOf(element);
    return !(ignoreVolatile && isVolatile(anchor)) && (!roots || roots.some((root) => contains(root, anchor)));
  };
  let verifiedAt: number | undefined;
  let spent = false;
  return {
    verify(): void {
      if (spent || verifiedAt === revision()) return;
      const changes = observation ? changesSince(observation, counts) : ["+ a frame that the sync did not see"];
      if (recipient === "focus" && observation?.focus !== focusedElement()) changes.push("~ the focus has moved");
      verifiedAt = changes.length === 0 ? revision() : undefined;
      if (changes.length === 0 && observedTarget && recipient instanceof Element) requireObserved(recipient);
      if (changes.length === 0) return;
      throw new PillionError("OBSERVATION_CHANGED", "The page is not as it was at the sync.", {
        reason: "page_changed",
        changed: changes.slice(0, MAX_LISTED).map((line) => defuse(clip(line, 200))),
        count: changes.length,
      });
    },
    accept(): void {
      spent = true;
    },
  };
}

function requireObserved(element: Element): void {
  if (
    observation?.atoms?.some(({ owner }) => contains(element, owner) || (isControl(owner) && contains(owner, element)))
  )
    return;
  throw new PillionError("TARGET_MISSING", "Under strict, the target must be a node of the latest observation.", {
    reason: "not_observed",
    recovery: "Call sync and choose a ref from it.",
  });
}

function changesSince(
  { atoms, roots, fields, rewritten }: Observation,
  counts: (element: Element) => boolean,
): string[] {
  const relevant = (list: Atom[]): Atom[] => list.filter(({ owner }) => counts(owner));
  if (atoms) return differences(relevant(atoms), relevant(pageAtoms()));
  const written = [...rewritten].filter((element) => counts(element) && !element.closest("head"));
  const told = written.map((element) => `~ ${(!isSensitive(element) && seenText(element, 100)) || element.localName}`);
  const unwatched = allRoots().some((root) => root instanceof ShadowRoot && !roots.has(root) && counts(root.host));
  if (unwatched) told.push("+ a shadow root that the sync did not see");
  return [...told, ...differences(relevant(fields), relevant(fieldAtoms(roots)))];
}

function differences(before: Atom[], after: Atom[]): string[] {
  const key = ({ text, secret }: Atom): string => `${text}\n${secret ?? ""}`;
  const [was, is] = [before.map(key), after.map(key)];
  if (was.length === is.length && was.every((each, index) => each === is[index])) return [];
  const [wasSet, isSet] = [new Set(was), new Set(is)];
  const lines = [
    ...before.filter((atom) => !isSet.has(key(atom))).map(({ text }) => `- ${text}`),
    ...after.filter((atom) => !wasSet.has(key(atom))).map(({ text }) => `+ ${text}`),
  ];
  return lines.length > 0 ? lines : ["~ the order or number of items"];
}
