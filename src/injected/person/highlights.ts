import type { NodeTarget } from "../../protocol/kernel.ts";
import { matchesOf } from "../dom/refs.ts";
import { alive } from "../signal.ts";
import { element } from "./controls.ts";
import { existingLayer, overlay, place } from "./overlay.ts";

/** Layout can move a target with no event to say so. */
const FOLLOW_MS = 250;

let following: AbortController | undefined;

/** Outlines what a help request points at, and keeps the outlines on their nodes. */
export function highlight(targets: NodeTarget[]): void {
  following?.abort();
  clear();
  if (targets.length === 0) return;
  following = new AbortController();
  const signal = AbortSignal.any([following.signal, alive]);
  const draw = (): void => {
    clear();
    const boxes = targets.flatMap(matchesOf).map((node) => node.getBoundingClientRect());
    overlay().root.prepend(
      ...boxes.filter(({ width }) => width > 0).map((box) => place(element("div", "highlight"), box)),
    );
  };
  targets.flatMap(matchesOf)[0]?.scrollIntoView({ block: "nearest" });
  const timer = setInterval(draw, FOLLOW_MS);
  signal.addEventListener("abort", () => clearInterval(timer));
  addEventListener("scroll", draw, { capture: true, passive: true, signal });
  draw();
}

function clear(): void {
  for (const outline of existingLayer()?.root.querySelectorAll(".highlight") ?? []) outline.remove();
}
