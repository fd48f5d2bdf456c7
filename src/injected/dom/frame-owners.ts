import type { Point } from "../../protocol/kernel.ts";
import { parentOf } from "./flat-tree.ts";

const frameIds = new WeakMap<Element, string>();
const owners = new Map<string, WeakRef<Element>>();

/** A page cannot tell which frame id an iframe has, so the daemon says. */
export function registerFrame(owner: Element, frameId: string): void {
  for (const [id, known] of owners) if (!known.deref()?.isConnected) owners.delete(id);
  frameIds.set(owner, frameId);
  owners.set(frameId, new WeakRef(owner));
}

export function frameIdOf(owner: Element): string | null {
  return frameIds.get(owner) ?? null;
}

/** A frame of a pixel or less is there for scripts, not for people. */
export function hasRoom(owner: Element): boolean {
  const { width, height } = owner.getBoundingClientRect();
  return width > 1 && height > 1;
}

export function ownerOf(frameId: string): HTMLElement | undefined {
  const owner = owners.get(frameId)?.deref();
  return owner instanceof HTMLElement && owner.isConnected ? owner : undefined;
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
