import type { PageDocument } from "../../browser/page/document.ts";
import type { Action } from "../../core/gate/action-context.ts";
import { isReadable, type Located } from "../../core/tabs/documents.ts";
import type { ManagedTab } from "../../core/tabs/managed-tab.ts";
import { invalid } from "../../protocol/errors.ts";
import type { Box, Point } from "../../protocol/kernel.ts";
import { DURATIONS, LIMITS } from "../../protocol/limits.ts";
import { type CapturePoint, staleCapture } from "../../protocol/screenshots.ts";

/** Pictures that can be clicked on. */

export interface Capture {
  main: PageDocument;
  /** What the picture shows, in the main frame's client coordinates. */
  region: Box;
  width: number;
  height: number;
}

/** A pixel of a picture. */
export interface Pixel extends Point {
  captureId: string;
}

const captures = new WeakMap<ManagedTab, Map<string, Capture & { expires: number }>>();

export function keepCapture(tab: ManagedTab, id: string, capture: Capture): void {
  const kept = [...(captures.get(tab) ?? [])].slice(1 - LIMITS.captures);
  captures.set(tab, new Map(kept).set(id, { ...capture, expires: tab.owner.runtime.now() + DURATIONS.captureMs }));
}

/** Follows a pixel down through the frames to its node. The capture is then used up, whatever comes of the click. */
export async function locatePixel(
  { tab, page, deadline }: Action,
  main: PageDocument,
  { captureId, x, y }: Pixel,
): Promise<Located & { spot: CapturePoint }> {
  const capture = captures.get(tab)?.get(captureId);
  if (capture?.main !== main || capture.expires < tab.owner.runtime.now()) throw staleCapture("expired");
  const { region, width, height } = capture;
  if (x >= width || y >= height) throw invalid(x >= width ? "x" : "y", `The picture is ${width} by ${height} pixels.`);
  captures.get(tab)?.delete(captureId);
  let point = { x: region.x + ((x + 0.5) * region.width) / width, y: region.y + ((y + 0.5) * region.height) / height };
  for (let document = main; ; ) {
    const spot = { capture: captureId, point };
    await page.frames.registerChildFrames(document, deadline);
    const found = await document.call("pick", spot, deadline);
    if ("ref" in found) return { document, node: found, spot };
    const inner = page.frames.get(found.frameId)?.document;
    if (!inner) throw staleCapture("node_changed");
    if (!isReadable(tab, inner.frame)) tab.owner.runtime.config.current().sites.require(inner.frame.url);
    document = inner;
    point = found.point;
  }
}
