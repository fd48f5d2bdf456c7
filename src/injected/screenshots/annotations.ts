import type { ScreenshotSetup } from "../../protocol/screenshots.ts";
import type { Dom } from "../dom/dom.ts";
import { contains, elementAt, isOwn, markOwn } from "../dom/flat-tree.ts";
import { reaches } from "../dom/hit-test.ts";
import { isFrame } from "../dom/roles.ts";
import { visibleBox } from "./boxes.ts";

const HOST_STYLE =
  "all:initial!important;display:block!important;position:absolute!important;left:0!important;top:0!important;pointer-events:none!important";
const FRAME_STYLE = "position:absolute;box-sizing:border-box;border:1.5px solid #d6006e";
const LABEL_STYLE =
  "position:absolute;padding:0 2px;background:#d6006e;color:#fff;font:bold 11px/13px sans-serif;white-space:pre";
const LABEL_HEIGHT = 13;
const ROOMY_WIDTH = 120;

/** Draws a box around each node that can be seen, with its ref beside it. Returns the function that removes them. */
export function drawAnnotations(dom: Dom, tags: ScreenshotSetup["tags"]): () => void {
  const host = document.createElement("pillion-tags");
  host.style.cssText = HOST_STYLE;
  host.popover = "manual";
  markOwn(host);
  const root = host.attachShadow({ mode: "closed" });
  for (const [ref, text] of tags) {
    const [element] = dom.refs.matchesOf({ ref });
    const box = element && !isFrame(element) && visibleBox(element);
    if (!box || isCovered(element, box)) continue;
    const frame = root.appendChild(document.createElement("div"));
    frame.style.cssText = `${FRAME_STYLE};left:${box.x + scrollX}px;top:${box.y + scrollY}px;width:${box.width}px;height:${box.height}px`;
    const label = frame.appendChild(document.createElement("span"));
    label.style.cssText = `${LABEL_STYLE};${labelPlace(box)}`;
    label.textContent = text;
  }
  document.documentElement.append(host);
  host.showPopover();
  return () => host.remove();
}

/** Inside a node that has room, where it cannot be taken for a neighbour's. */
function labelPlace({ y, width, height }: DOMRect): string {
  if (width >= ROOMY_WIDTH && height >= LABEL_HEIGHT) return "right:0;top:0";
  return y >= 0 && y < LABEL_HEIGHT ? "left:-1.5px;top:100%" : "left:-1.5px;bottom:100%";
}

/** Only what is in the viewport can be hit-tested. */
function isCovered(element: Element, box: DOMRect): boolean {
  return [box, ...element.getClientRects()].every(({ x, y, width, height }) => {
    const hit = elementAt(x + width / 2, y + height / 2);
    return hit && !isOwn(hit) && !contains(element, hit) && !reaches(element, hit);
  });
}
