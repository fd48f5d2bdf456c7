import type { Point } from "../../protocol/kernel.ts";
import { CORNERS, type ControlStatus, type Corner } from "../../protocol/person.ts";
import { focusedElement, isOwn } from "../dom/flat-tree.ts";

/** The badge's distance from the window's edges, as in `overlay.css`. */
const MARGIN_PX = 16;
const DRAG_DISTANCE_PX = 8;
const ARROWS: Record<string, [from: string, to: string]> = {
  ArrowLeft: ["right", "left"],
  ArrowRight: ["left", "right"],
  ArrowUp: ["bottom", "top"],
  ArrowDown: ["top", "bottom"],
};

function overlap(one: DOMRectReadOnly, other: DOMRectReadOnly): number {
  const width = Math.min(one.right, other.right) - Math.max(one.left, other.left);
  const height = Math.min(one.bottom, other.bottom) - Math.max(one.top, other.top);
  return Math.max(0, width) * Math.max(0, height);
}

/** Which corner the badge is in: where the person put it, unless it would cover what they or the agent need. */
export class BadgePosition {
  #badge: HTMLElement | undefined;
  #onMoved: (() => void) | undefined;
  #corner: Corner = CORNERS[0];
  /** The person's choice, as the daemon last gave it. */
  #chosen: Corner | undefined;
  /** What had the focus when the person moved the badge. Until that changes, it stays where they put it. */
  #placed: { focused: Element | null } | undefined;
  #drag: { from: Point; hasMoved: boolean } | undefined;

  get isDragged(): boolean {
    return this.#drag !== undefined;
  }

  /** Call this whenever the badge has been drawn. */
  follow(badge: HTMLElement, { state, corner }: ControlStatus, onMoved: () => void): void {
    this.#badge = badge;
    this.#onMoved = onMoved;
    if (corner && corner !== this.#chosen) this.#moveTo(corner);
    this.#chosen = corner;
    // Measuring makes the browser lay the page out, which the agent's next action should not wait for.
    if (state !== "agent") this.keepClear();
  }

  /** Moves off the focused field, and off what a help request points at. */
  keepClear(): void {
    const badge = this.#badge;
    const focused = focusedElement();
    const isInBadge = focused !== null && isOwn(focused);
    if (!badge?.parentNode || this.#drag || (this.#placed && (isInBadge || this.#placed.focused === focused))) return;
    this.#placed = undefined;
    const needed = [
      ...(focused && focused !== document.body && !isInBadge ? [focused] : []),
      ...badge.parentNode.querySelectorAll(".highlight"),
      // A frame draws its own outlines, which cannot be seen from here.
      ...(badge.dataset.state === "help" ? document.querySelectorAll("iframe") : []),
    ];
    this.moveOff(needed.map((each) => each.getBoundingClientRect()));
  }

  /** Goes to the corner where it covers the least of these boxes, and stays if none is better. */
  moveOff(boxes: DOMRectReadOnly[]): void {
    if (!this.#badge || boxes.length === 0) return;
    const { width, height } = this.#badge.getBoundingClientRect();
    const { clientWidth = innerWidth, clientHeight = innerHeight } = this.#host() ?? {};
    const covered = (corner: Corner): number => {
      const x = corner.endsWith("left") ? MARGIN_PX : clientWidth - MARGIN_PX - width;
      const y = corner.startsWith("top") ? MARGIN_PX : clientHeight - MARGIN_PX - height;
      return Math.round(boxes.reduce((sum, box) => sum + overlap(box, new DOMRect(x, y, width, height)), 0));
    };
    this.#moveTo(CORNERS.reduce((best, each) => (covered(each) < covered(best) ? each : best), this.#corner));
  }

  /** An arrow key moves the badge that way, and any other to the next corner. */
  moveByKey(key: string): Corner {
    const arrow = ARROWS[key];
    const next = arrow
      ? CORNERS.find((each) => each === this.#corner.replace(...arrow))
      : CORNERS[CORNERS.indexOf(this.#corner) + 1];
    return this.#place(next ?? CORNERS[0]);
  }

  beginDrag({ x, y }: Point): void {
    this.#drag = { from: { x, y }, hasMoved: false };
  }

  drag({ x, y }: Point): void {
    if (!this.#drag || !this.#badge) return;
    const [right, down] = [x - this.#drag.from.x, y - this.#drag.from.y];
    this.#drag.hasMoved ||= Math.hypot(right, down) >= DRAG_DISTANCE_PX;
    if (this.#drag.hasMoved) this.#badge.style.translate = `${right}px ${down}px`;
  }

  /** Puts the badge in the nearest corner. Returns nothing if the pointer has not moved. */
  endDrag(): Corner | undefined {
    const hasMoved = this.#drag?.hasMoved;
    this.#drag = undefined;
    if (!hasMoved || !this.#badge) return undefined;
    const { left, right, top, bottom } = this.#badge.getBoundingClientRect();
    this.#badge.style.translate = "";
    return this.#place(
      `${top + bottom < innerHeight ? "top" : "bottom"} ${left + right < innerWidth ? "left" : "right"}`,
    );
  }

  #host(): Element | undefined {
    const root = this.#badge?.parentNode;
    return root instanceof ShadowRoot ? root.host : undefined;
  }

  #place(corner: Corner): Corner {
    this.#placed = { focused: focusedElement() };
    this.#moveTo(corner);
    return corner;
  }

  #moveTo(corner: Corner): void {
    if (corner === this.#corner) return;
    this.#corner = corner;
    this.#badge?.classList.toggle("left", corner.endsWith("left"));
    this.#badge?.classList.toggle("top", corner.startsWith("top"));
    this.#onMoved?.();
  }
}
