import { PillionError } from "../../protocol/errors.ts";
import type { Point } from "../../protocol/kernel.ts";
import { closest } from "../dom/flat-tree.ts";
import { ownerOf, pointInParent } from "../dom/frame-owners.ts";
import { isRendered } from "../dom/visibility.ts";
import { elementUnderBadge, notReady } from "./aim.ts";
import { isDecorationOf } from "./focus.ts";

/** Carries a point of a child frame into this one. Input sent to a frame ignores what lies over it, so that is checked here. */
export function toParentFrame(frameId: string, inner: Point, forKeys = false): Point {
  const owner = ownerOf(frameId);
  if (!owner)
    throw new PillionError("TARGET_MISSING", "The target's frame has left the page.", { reason: "node_gone" });
  if (!isRendered(owner)) throw notReady("hidden");
  const clear = (hit: Element | null): boolean => hit === owner || (forKeys && isDecorationOf(owner, hit));
  let point = pointInParent(owner, inner);
  if (clear(elementUnderBadge(point))) return point;
  closest(owner, (scroller) => {
    const box =
      scroller === document.scrollingElement
        ? new DOMRect(0, 0, innerWidth, innerHeight)
        : scroller.getBoundingClientRect();
    scroller.scrollBy({
      left: point.x - box.x - box.width / 2,
      top: point.y - box.y - box.height / 2,
      behavior: "instant",
    });
    point = pointInParent(owner, inner);
    return clear(elementUnderBadge(point));
  });
  const hit = elementUnderBadge(point);
  if (!clear(hit)) throw hit ? notReady("covered", hit) : notReady("hidden");
  return point;
}
