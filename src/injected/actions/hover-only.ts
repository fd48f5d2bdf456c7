import { PillionError, type SerializedError } from "../../protocol/errors.ts";
import type { AnyIntent, ArmRequest } from "../../protocol/kernel.ts";
import type { Dom } from "../dom/dom.ts";
import { closest, elementAt, parentOf } from "../dom/flat-tree.ts";
import { clickSurfacesOf, reaches } from "../dom/hit-test.ts";
import { isSeeable } from "../dom/visibility.ts";
import { centreOf } from "./list-items.ts";
import { targetHidden } from "./not-ready.ts";

/** The hidden part of the page that a hover was to bring out, and where it was. */
interface Revealed {
  target: Element;
  part: Element;
  holder: Element;
  placement: string;
}

/** A row's actions and a menu's items may be there only while the pointer is on the row or the menu. */
export class HoverOnlyTargets {
  readonly #dom: Dom;
  #revealed: Revealed | undefined;

  constructor(dom: Dom) {
    this.#dom = dom;
  }

  /** For a target of the mouse that is hidden, the node to hover: what comes just before the hidden part, or what holds it. */
  hoverFor(target: Element, request: ArmRequest<AnyIntent>): { hover: number; error: SerializedError } | undefined {
    const { intent, mayHover } = request;
    if (!/^(?:click|check|hover|drag)$/.test(intent.kind) || (intent.kind === "hover" && intent.reveals))
      return undefined;
    if (this.#revealed?.target === target) requireUnmoved(this.#revealed);
    else this.#revealed = undefined;
    if (!mayHover || target instanceof HTMLOptionElement) return undefined;
    if (clickSurfacesOf(this.#dom, target).some((surface) => isOffered(surface) || takesClick(surface)))
      return undefined;
    const part = closest(target, (each) => isOffered(parentOf(each)));
    const holder = part && parentOf(part);
    if (!holder || holder === document.body || holder === document.documentElement) return undefined;
    const host = [part.previousElementSibling, holder].find(isOffered);
    if (!host || host.matches(":hover")) return undefined;
    this.#revealed = { target, part, holder, placement: placementOf(part) };
    return { hover: this.#dom.refs.refOf(host), error: targetHidden(target).serialize() };
  }
}

/** One toolbar may serve all the rows of a list. It then comes to whichever row was hovered, which need not be the one meant. */
function requireUnmoved({ part, holder, placement }: Revealed): void {
  if (parentOf(part) === holder && placementOf(part) === placement) return;
  throw new PillionError("TARGET_CHANGED", "The target follows the pointer, and may now stand for another record.", {
    reason: "record",
    recovery: "Hover the record that you mean, and then act on the target.",
  });
}

/** Where a script has put an element. */
function placementOf(element: Element): string {
  if (!(element instanceof HTMLElement)) return "";
  const { top, bottom, left, right, transform, translate } = element.style;
  return [top, bottom, left, right, transform, translate].join();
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
