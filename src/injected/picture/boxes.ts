import { PillionError } from "../../protocol/errors.ts";
import type { Box, NodeTarget, Point } from "../../protocol/kernel.ts";
import { overlap } from "../../protocol/screenshots.ts";
import { parentOf } from "../dom/flat-tree.ts";
import { ownerOf, pointInParent } from "../dom/frame-owners.ts";
import { nodeGone, resolve } from "../dom/refs.ts";
import { isRendered } from "../dom/visibility.ts";

/** Where nodes and frames are, for pictures. */

/** What is left of a box in `element` after the panes around it have clipped it. The page's own scrolling clips nothing. */
export function visibleBox(element: Element, box: Box = element.getBoundingClientRect()): DOMRect | undefined {
  let left = isRendered(element) ? overlap(box, box) : undefined;
  let { position } = getComputedStyle(element);
  for (
    let pane = parentOf(element);
    left && pane && pane !== document.body && position !== "fixed";
    pane = parentOf(pane)
  ) {
    const style = getComputedStyle(pane);
    if (position === "absolute" && style.position === "static") continue;
    const clips = style.overflow !== "visible" && !/^(?:inline|contents)$/.test(style.display);
    if (clips && pane !== document.documentElement) left = overlap(left, pane.getBoundingClientRect());
    position = style.position;
  }
  return left && DOMRect.fromRect(left);
}

function required(box: Box | undefined): Box {
  if (box) return box;
  throw new PillionError("TARGET_NOT_READY", "The target is hidden, or scrolled out of its pane or frame.", {
    reason: "hidden",
    recovery: "Scroll to the target with browser_interact, then take the picture.",
  });
}

function inOwnFrame(box: Box | undefined): Box {
  const viewport = { x: 0, y: 0, width: innerWidth, height: innerHeight };
  return required(box && overlap(box, window === top ? box : viewport));
}

export function visibleBoxOf(target: NodeTarget): Box {
  return inOwnFrame(visibleBox(resolve(target)));
}

export function boxToParentFrame({ frameId, box: { x, y, width, height } }: { frameId: string; box: Box }): Box {
  const owner = ownerOf(frameId);
  if (!owner) throw nodeGone();
  const lift = (across: number, down: number): Point => pointInParent(owner, { x: x + across, y: y + down });
  const lifted = new DOMQuad(lift(0, 0), lift(width, 0), lift(width, height), lift(0, height)).getBounds();
  return inOwnFrame(visibleBox(owner, lifted));
}

/** The inverse of `pointInParent`, which three points determine. */
export function pointInChild(owner: HTMLElement, point: Point): Point {
  const origin = pointInParent(owner, { x: 0, y: 0 });
  const across = pointInParent(owner, { x: 1, y: 0 });
  const down = pointInParent(owner, { x: 0, y: 1 });
  const lift = [across.x - origin.x, across.y - origin.y, down.x - origin.x, down.y - origin.y, origin.x, origin.y];
  const { x, y } = new DOMMatrix(lift).inverse().transformPoint(point);
  return { x, y };
}
