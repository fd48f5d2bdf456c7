import type { Metrics } from "../../contract/kernel.ts";
import { allRoots } from "../dom/flat-tree.ts";
import { isTextField } from "../dom/roles.ts";
import { isSensitive } from "../dom/sensitive.ts";
import { existingLayer } from "../person/overlay.ts";

/** Paints a field over in its own place, so that the mask holds through scrolling, transforms and full-page captures. */
const MASK: Keyframe = {
  filter: "contrast(0)",
  backgroundColor: "#888",
  color: "transparent",
  webkitTextFillColor: "transparent",
};

let masks: Animation[] = [];

/** Readies the page for a picture, or undoes that. Animations leave the DOM as it is. */
export function pose(on: boolean): Metrics {
  existingLayer()?.host.toggleAttribute("data-posing", on);
  for (const mask of masks) mask.cancel();
  const fields = on ? allRoots().flatMap((root) => [...root.querySelectorAll("input,textarea")]) : [];
  masks = fields
    .filter(
      (field) =>
        (isTextField(field) || field.matches("[type=file]")) && Reflect.get(field, "value") && isSensitive(field),
    )
    // The mask lifts by itself should the daemon die before it can say so.
    .map((field) => field.animate([MASK, MASK], { duration: 60_000 }));
  const root = document.scrollingElement ?? document.documentElement;
  return {
    viewport: { x: scrollX, y: scrollY, width: innerWidth, height: innerHeight },
    page: { width: root.scrollWidth, height: root.scrollHeight },
    pixelRatio: devicePixelRatio,
  };
}
