import { clip } from "../../primitives/text.ts";
import type { Words } from "../../protocol/words.ts";
import type { Dom } from "../dom/dom.ts";
import { type Described, describe, nameOf } from "../dom/names.ts";
import { controlRole, isField, roleOf } from "../dom/roles.ts";
import { isSeeable, seenText } from "../dom/visibility.ts";
import { hintOf, MAX_NAME } from "../views/marks.ts";
import { walk } from "../views/walker.ts";
import { holdsWholeWords, nameKey } from "./text-match.ts";

/** Whether one element has the role and the name that a target's words give. */

/** The role and name that a view prints for an element, if it prints a mark for it. The view's own walker decides. */
export function asPrinted(dom: Dom, element: Element): Described | undefined {
  let printed: Described | undefined;
  const found = (described: Described): false => {
    if (described.element === element) printed = described;
    return false;
  };
  walk(dom, element, {
    control: found,
    image: (image, name) => found({ element: image, role: "image", name }),
    frame: (frame) => found(describe(dom, frame, "iframe")),
    scroller: (scroller) => found({ element: scroller, role: "scrollable", name: "" }),
    text: () => false,
    skips: (each) => each !== element,
    stopsAfterSkip: () => true,
  });
  return printed;
}

function hasRole(dom: Dom, element: Element, role: string): boolean {
  const stated = controlRole(element);
  if (stated) return stated === role;
  if (role === "heading") return element.matches("h1,h2,h3,h4,h5,h6,[role=heading]");
  if (asPrinted(dom, element)?.role === (role === "img" ? "image" : role)) return true;
  // Everything inside a clickable node inherits its cursor, so only the view can say which is the clickable one.
  return role !== "clickable" && roleOf(element) === role;
}

/** How an element came to match. A `caption` is the text on a control whose name says more, and a `hint` what a view prints for want of a name. */
export type NameMatch = "name" | "caption" | "hint";

export function matchName(dom: Dom, element: Element, { role, name }: Words): NameMatch | undefined {
  if (role && !hasRole(dom, element, role)) return undefined;
  if (name === undefined) return "name";
  const wanted = nameKey(name);
  // A view cuts a long name, and what it printed must still find the node.
  const isWanted = (text: string): boolean =>
    nameKey(text) === wanted || (text.length > MAX_NAME && nameKey(clip(text, MAX_NAME)) === wanted);
  const ownRole = controlRole(element) ?? role ?? roleOf(element);
  const ownName = asPrinted(dom, element)?.name ?? nameOf(dom, element, ownRole);
  if (isWanted(ownName)) return "name";
  if (role && wanted !== "" && isWanted(hintOf({ element, role: ownRole, name: ownName }))) return "hint";
  if (wanted === "" || isField(element) || dom.sensitive.has(element)) return undefined;
  const text = isSeeable(element) ? seenText(element, name.length * 2 + MAX_NAME) : element.textContent;
  if (!isWanted(text)) return undefined;
  if (!role || ownName === "") return "name";
  return holdsWholeWords(ownName, name) ? "caption" : undefined;
}
