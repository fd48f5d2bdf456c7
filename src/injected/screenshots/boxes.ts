import { advice, tool } from "../../protocol/advice.ts";
import { PillionError } from "../../protocol/errors.ts";
import type { Box, NodeTarget, Point } from "../../protocol/kernel.ts";
import { overlap } from "../../protocol/screenshots.ts";
import type { Dom } from "../dom/dom.ts";
import { parentOf } from "../dom/flat-tree.ts";
import { pointInParent } from "../dom/frame-owners.ts";
import { nodeGone } from "../dom/refs.ts";
import { isRendered } from "../dom/visibility.ts";

/** Where nodes and frames are, for screenshots. */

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
    checked: "No part of its box is rendered inside the panes and frames around it.",
    recovery: advice`Bring the target into sight with ${tool("browser_interact", "scroll")}, then take the screenshot.`,
  });
}

function inOwnFrame(box: Box | undefined): Box {
  const viewport = { x: 0, y: 0, width: innerWidth, height: innerHeight };
  return required(box && overlap(box, window === top ? box : viewport));
}

export function visibleBoxOf(dom: Dom, target: NodeTarget): Box {
  return inOwnFrame(visibleBox(dom.refs.resolve(target)));
}

export function boxToParentFrame(dom: Dom, frameId: string, { x, y, width, height }: Box): Box {
  const owner = dom.frames.ownerOf(frameId);
  if (!owner) throw nodeGone();
  const corner = (across: number, down: number): Point => pointInParent(owner, { x: x + across, y: y + down });
  const inParent = new DOMQuad(corner(0, 0), corner(width, 0), corner(width, height), corner(0, height)).getBounds();
  return inOwnFrame(visibleBox(owner, inParent));
}
