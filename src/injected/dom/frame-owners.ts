import type { Point } from "../../protocol/kernel.ts";
import { nextFrame } from "../runtime/timing.ts";
import { parentOf } from "./flat-tree.ts";

const SHIELD_MS = 2_000;

/** Which element holds which child frame. A page cannot tell the id of an iframe's frame, so the daemon registers it. */
export class FrameOwners {
  readonly #ids = new WeakMap<Element, string>();
  readonly #owners = new Map<string, WeakRef<Element>>();
  #shields: Animation[] = [];

  register(owner: Element, frameId: string): void {
    for (const [id, known] of this.#owners) if (!known.deref()?.isConnected) this.#owners.delete(id);
    this.#ids.set(owner, frameId);
    this.#owners.set(frameId, new WeakRef(owner));
  }

  /** Lets the pointer pass through these frames for a moment. An animation does that without a write to the page. */
  async shield(frameIds: string[]): Promise<void> {
    const shields = frameIds.flatMap(
      (id) => this.ownerOf(id)?.animate({ pointerEvents: ["none", "none"] }, SHIELD_MS) ?? [],
    );
    this.removeShields();
    this.#shields = shields;
    // The browser routes input by what it was told with the last frame that was drawn.
    for (let frames = 0; frames < 3; frames++) await nextFrame();
  }

  removeShields(): void {
    for (const shield of this.#shields.splice(0)) shield.cancel();
  }

  idOf(owner: Element): string | null {
    return this.#ids.get(owner) ?? null;
  }

  ownerOf(frameId: string): HTMLElement | undefined {
    const owner = this.#owners.get(frameId)?.deref();
    return owner instanceof HTMLElement && owner.isConnected ? owner : undefined;
  }
}

/** A frame of a pixel or less is there for scripts, not for people. */
export function hasVisibleArea(owner: Element): boolean {
  const { width, height } = owner.getBoundingClientRect();
  return width > 1 && height > 1;
}

/** Where a point of a child frame's viewport lies in this one's, through borders, padding, zoom and 2D transforms. */
export function pointInParent(owner: HTMLElement, { x, y }: Point): Point {
  const style = getComputedStyle(owner);
  // Any affine transform maps the centre of a box to the centre of its bounding rectangle.
  const fromCentre = new DOMPoint(
    x + owner.clientLeft + Number.parseFloat(style.paddingLeft) - owner.offsetWidth / 2,
    y + owner.clientTop + Number.parseFloat(style.paddingTop) - owner.offsetHeight / 2,
    0,
    0,
  );
  const offset = totalTransform(owner).transformPoint(fromCentre);
  const box = owner.getBoundingClientRect();
  return { x: box.x + box.width / 2 + offset.x, y: box.y + box.height / 2 + offset.y };
}

/** The inverse of `pointInParent`, which three points determine. */
export function pointInChild(owner: HTMLElement, point: Point): Point {
  const origin = pointInParent(owner, { x: 0, y: 0 });
  const across = pointInParent(owner, { x: 1, y: 0 });
  const down = pointInParent(owner, { x: 0, y: 1 });
  const matrix = [across.x - origin.x, across.y - origin.y, down.x - origin.x, down.y - origin.y, origin.x, origin.y];
  const { x, y } = new DOMMatrix(matrix).inverse().transformPoint(point);
  return { x, y };
}

function totalTransform(element: Element): DOMMatrix {
  const total = new DOMMatrix();
  for (let each: Element | null = element; each; each = parentOf(each)) {
    const { transform, rotate, scale, zoom } = getComputedStyle(each);
    const own = new DOMMatrix().scaleSelf(Number(zoom) || 1);
    if (rotate !== "none") own.rotateSelf(Number.parseFloat(rotate) || 0);
    if (scale !== "none") own.scaleSelf(...scale.split(" ").map(Number));
    total.preMultiplySelf(own.multiplySelf(new DOMMatrix(transform)));
  }
  return total;
}
