import type { SerializedError } from "../../protocol/errors.ts";
import type { AnyIntent } from "../../protocol/kernel.ts";
import type { Dom } from "../dom/dom.ts";
import { closest, elementAt, parentOf } from "../dom/flat-tree.ts";
import { clickSurfacesOf, reaches } from "../dom/hit-test.ts";
import { isSeeable } from "../dom/visibility.ts";
import { centreOf } from "./list-items.ts";
import { targetHidden } from "./not-ready.ts";

/**
 * A row's actions and a menu's items may be there only while the pointer is on the row or the menu. For a target of the mouse
 * that is hidden, this gives the node to hover: what comes just before the hidden part, or else what holds it.
 */
export function hoverOnlyTarget(
  dom: Dom,
  element: Element,
  { kind }: AnyIntent,
): { hover: number; fault: SerializedError } | undefined {
  if (!/^(?:click|check|hover|drag)$/.test(kind) || element instanceof HTMLOptionElement) return undefined;
  if (clickSurfacesOf(dom, element).some((surface) => isOffered(surface) || takesClick(surface))) return undefined;
  const hiddenPart = closest(element, (each) => isOffered(parentOf(each)));
  const holder = hiddenPart && parentOf(hiddenPart);
  if (!holder || holder === document.body || holder === document.documentElement) return undefined;
  const host = [hiddenPart.previousElementSibling, holder].find(isOffered);
  if (!host || host.matches(":hover")) return undefined;
  return { hover: dom.refs.refOf(host), fault: targetHidden(element).serialize() };
}

function isOffered(element: Element | null): boolean {
  if (!element || !isSeeable(element)) return false;
  const { width, height } = element.getBoundingClientRect();
  return width > 1 && height > 1;
}

/** A transparent control takes a click all the same. */
function takesClick(element: Element): boolean {
  const { x, y } = centreOf(element);
  return reaches(element, elementAt(x, y));
}
