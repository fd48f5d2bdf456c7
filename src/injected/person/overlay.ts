import type { NodeTarget, Point } from "../../protocol/kernel.ts";
import type { Dom } from "../dom/dom.ts";
import { elementAt, isOwn, markOwn } from "../dom/flat-tree.ts";
import { onAbort } from "../runtime/events.ts";
import { BadgePosition } from "./badge-position.ts";
import { createHtmlElement, element } from "./controls.ts";
import css from "./overlay.css";

const CLICK_MARK_MS = 500;
/** Layout can move a highlighted node with no event to say so. */
const HIGHLIGHT_REDRAW_MS = 250;

interface Layer {
  host: HTMLElement;
  root: ShadowRoot;
}

/** The one element that Pillion adds to a page: a closed shadow root in the top layer, for the badge and other marks. */
export class Overlay {
  readonly #dom: Dom;
  /** Whether the agent's clicks are marked. They are while the badge is on. */
  marksClicks = false;
  readonly badgePosition = new BadgePosition();
  #layer: Layer | undefined;
  #highlighting: AbortController | undefined;
  #isHidden = false;

  constructor(dom: Dom) {
    this.#dom = dom;
    onAbort(dom.lifetime, () => this.#layer?.host.remove());
  }

  /** Undefined until something has been drawn. */
  get layer(): Layer | undefined {
    return this.#layer;
  }

  /** Puts the overlay in the page if it is not there, and returns the root to draw in. */
  attach(): ShadowRoot {
    this.#layer ??= createLayer();
    const { host, root } = this.#layer;
    // The badge may be drawn for the first time while a screenshot is being taken.
    this.hideForScreenshot(this.#isHidden);
    if (!host.isConnected && document.body) {
      document.documentElement.append(host);
      host.showPopover();
    }
    return root;
  }

  hideForScreenshot(hidden: boolean): void {
    this.#isHidden = hidden;
    this.#layer?.host.toggleAttribute("data-screenshot", hidden);
  }

  /** The page's element at a point. If the badge lies there, it moves to another corner. */
  pageElementAt({ x, y }: Point): Element | null {
    const hit = elementAt(x, y);
    if (!hit || !isOwn(hit)) return hit;
    this.badgePosition.moveOff([new DOMRect(x - 1, y - 1, 2, 2)]);
    return elementAt(x, y);
  }

  markClick({ x, y }: Point): void {
    if (!this.marksClicks) return;
    const root = this.attach();
    root.querySelector(".click")?.remove();
    const mark = createMark("click", new DOMRect(x - 14, y - 14, 28, 28));
    root.append(mark);
    void scheduler.postTask(() => mark.remove(), { delay: CLICK_MARK_MS });
  }

  /** Outlines what a help request points at, and keeps the outlines on their nodes. */
  highlight(targets: NodeTarget[]): void {
    this.#highlighting?.abort();
    this.#clearHighlights();
    if (targets.length === 0) return;
    this.#highlighting = new AbortController();
    const signal = AbortSignal.any([this.#highlighting.signal, this.#dom.lifetime]);
    const nodes = (): Element[] => targets.flatMap((target) => this.#dom.refs.matchesOf(target));
    const draw = (): void => {
      this.#clearHighlights();
      const boxes = nodes().map((node) => node.getBoundingClientRect());
      this.attach().prepend(...boxes.filter(({ width }) => width > 0).map((box) => createMark("highlight", box)));
      this.badgePosition.keepClear();
    };
    nodes()[0]?.scrollIntoView({ block: "nearest" });
    const timer = setInterval(draw, HIGHLIGHT_REDRAW_MS);
    onAbort(signal, () => clearInterval(timer));
    addEventListener("scroll", draw, { capture: true, passive: true, signal });
    draw();
  }

  #clearHighlights(): void {
    for (const outline of this.#layer?.root.querySelectorAll(".highlight") ?? []) outline.remove();
  }
}

function createLayer(): Layer {
  const host = createHtmlElement("pillion-overlay");
  host.popover = "manual";
  markOwn(host);
  const root = host.attachShadow({ mode: "closed" });
  // A constructed sheet is not subject to the page's content security policy.
  const sheet = new CSSStyleSheet();
  sheet.replaceSync(css);
  root.adoptedStyleSheets = [sheet];
  return { host, root };
}

function createMark(className: string, { x, y, width, height }: DOMRectReadOnly): HTMLElement {
  const mark = element("div", className);
  Object.assign(mark.style, { left: `${x}px`, top: `${y}px`, width: `${width}px`, height: `${height}px` });
  return mark;
}
