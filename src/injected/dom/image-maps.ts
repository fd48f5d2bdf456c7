import type { Point } from "../../protocol/kernel.ts";

/** The areas of an image map have no boxes. They are drawn, and clicked, on the image that uses the map. */

export function areasOf(image: Element): HTMLAreaElement[] {
  const name = image.getAttribute("usemap")?.slice(1);
  const root = name ? image.getRootNode() : undefined;
  if (!(root instanceof Document || root instanceof ShadowRoot)) return [];
  const map = [...root.querySelectorAll("map")].find((each) => each.name === name || each.id === name);
  return [...(map?.querySelectorAll<HTMLAreaElement>("area[href],area[onclick]") ?? [])];
}

export function imageOf(area: HTMLAreaElement): Element | undefined {
  const root = area.getRootNode();
  if (!(root instanceof Document || root instanceof ShadowRoot)) return undefined;
  return [...root.querySelectorAll("img[usemap]")].find((image) => areasOf(image).includes(area));
}

/** The box around an area, in the viewport. */
export function boxOfArea(area: HTMLAreaElement): DOMRect {
  const image = imageOf(area)?.getBoundingClientRect() ?? new DOMRect();
  const corners = cornersOf(area);
  if (corners.length === 0) return image;
  const [xs, ys] = [corners.map(({ x }) => x), corners.map(({ y }) => y)];
  const [left, top] = [Math.min(...xs), Math.min(...ys)];
  return new DOMRect(image.x + left, image.y + top, Math.max(...xs) - left, Math.max(...ys) - top);
}

function cornersOf({ shape, coords }: HTMLAreaElement): Point[] {
  const numbers = (coords.match(/-?[\d.]+/g) ?? []).slice(0, 2_000).map(Number);
  const [x = 0, y = 0, radius = 0] = numbers;
  if (/^circ/i.test(shape)) return [-radius, radius].map((offset) => ({ x: x + offset, y: y + offset }));
  return numbers.flatMap((each, index) => (index % 2 === 1 ? { x: numbers[index - 1] ?? 0, y: each } : []));
}
