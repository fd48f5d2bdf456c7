import { invalid } from "../../protocol/errors.ts";
import type { Box } from "../../protocol/kernel.ts";
import { LIMITS } from "../../protocol/limits.ts";
import { type Metrics, overlap } from "../../protocol/screenshots.ts";

/** Which part of a page a screenshot shows, and at what scale. */

export interface RegionOptions {
  /** In CSS pixels: from the corner of the viewport, or with `fullPage` of the page. */
  clip?: Box | undefined;
  fullPage?: boolean | undefined;
}

/** A page scaled to less than this can no longer be read. */
const LEAST_SCALE = 0.25;

/** What is asked for, from the corner of the page. */
export function regionOf(
  { viewport, scroll, page }: Metrics,
  { clip, fullPage }: RegionOptions,
  subject: Box | undefined,
): Box {
  const all = { x: Math.min(0, viewport.x), y: 0, width: page.width, height: Math.max(page.height, viewport.height) };
  const box = subject ?? clip;
  if (!box) return fullPage && !isWithin(all, viewport) ? all : viewport;
  const origin = subject ? scroll : fullPage ? all : viewport;
  const region = overlap({ ...box, x: box.x + origin.x, y: box.y + origin.y }, all);
  if (!region) throw invalid(subject ? "target" : "clip", "That area lies outside the page.");
  // The browser takes whole pixels only.
  const [x, y] = [Math.floor(region.x), Math.floor(region.y)];
  return { x, y, width: Math.ceil(region.x + region.width) - x, height: Math.ceil(region.y + region.height) - y };
}

export function isWithin(inner: Box, outer: Box): boolean {
  const shared = overlap(inner, outer);
  return shared !== undefined && shared.width >= inner.width - 1 && shared.height >= inner.height - 1;
}

/** Scales a region to the limit, and cuts off what would make it too small to read or too large to draw. */
export function fitted(wanted: Box, pixelRatio: number, fullSize = false): { region: Box; scale: number } {
  const side = fullSize ? LIMITS.savedPictureSide : LIMITS.pictureSide;
  const longest = Math.floor(fullSize ? side / pixelRatio : side / LEAST_SCALE);
  const width = Math.min(wanted.width, longest);
  const height = Math.min(
    wanted.height,
    longest,
    Math.floor(fullSize ? LIMITS.savedPicturePixels / pixelRatio ** 2 / width : longest),
  );
  const region = width === wanted.width && height === wanted.height ? wanted : { ...wanted, width, height };
  return { region, scale: fullSize ? 1 : scaleForModels(width * pixelRatio, height * pixelRatio) };
}

/** A client that shrinks a picture does not say so, and its model then gives points in pixels that Pillion does not know. */
function scaleForModels(width: number, height: number): number {
  return Math.min(
    1,
    LIMITS.pictureSide / Math.max(width, height),
    LIMITS.pictureShortSide / Math.min(width, height),
    // The browser may round each side up.
    Math.sqrt((LIMITS.picturePixels - 2 * LIMITS.pictureSide) / (width * height)),
  );
}

export function cutNotice(region: Box, wanted: Box): string {
  return `The screenshot shows ${region.width} by ${region.height} of ${wanted.width} by ${wanted.height} CSS pixels. For the rest, give full_page with a clip that starts at y ${region.y + region.height}, or use format pdf.`;
}
