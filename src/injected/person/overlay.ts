import type { Point } from "../../protocol/kernel.ts";
import { markOwn } from "../dom/flat-tree.ts";
import { onWithdraw } from "../signal.ts";
import { element } from "./controls.ts";
import css from "./overlay.css";

/** The one element that Pillion adds to a page: a closed shadow root in the top layer, for the badge and its marks. */

const MARK_MS = 500;

interface Layer {
  host: HTMLElement;
  root: ShadowRoot;
}

let layer: Layer | undefined;
let marksClicks = false;

export function existingLayer(): Layer | undefined {
  return layer;
}

export function overlay(): Layer {
  layer ??= createLayer();
  const { host } = layer;
  if (!host.isConnected && document.body) {
    document.documentElement.append(host);
    host.showPopover();
  }
  return layer;
}

function createLayer(): Layer {
  const host = document.createElement("pillion-overlay");
  host.popover = "manual";
  markOwn(host);
  const root = host.attachShadow({ mode: "closed" });
  // A constructed sheet needs no leave from the page's content security policy.
  const sheet = new CSSStyleSheet();
  sheet.replaceSync(css);
  root.adoptedStyleSheets = [sheet];
  onWithdraw(() => host.remove());
  return { host, root };
}

export function place(mark: HTMLElement, { x, y, width, height }: DOMRectReadOnly): HTMLElement {
  Object.assign(mark.style, { left: `${x}px`, top: `${y}px`, width: `${width}px`, height: `${height}px` });
  return mark;
}

export function showClicks(on: boolean): void {
  marksClicks = on;
}

export function markClick({ x, y }: Point): void {
  if (!marksClicks) return;
  const { root } = overlay();
  root.querySelector(".click")?.remove();
  const mark = place(element("div", "click"), new DOMRect(x - 14, y - 14, 28, 28));
  root.append(mark);
  void scheduler.postTask(() => mark.remove(), { delay: MARK_MS });
}

/** Moves the badge to the corner furthest from where the agent wants to click. */
export function moveBadgeAside({ x, y }: Point): void {
  const badge = layer?.root.querySelector(".badge");
  badge?.classList.toggle("left", x > innerWidth / 2);
  badge?.classList.toggle("top", y > innerHeight / 2 && innerWidth < 900);
}
