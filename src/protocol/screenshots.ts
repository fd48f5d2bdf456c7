import { advice, tool } from "./advice.ts";
import { PillionError } from "./errors.ts";
import type { Box, NodeTarget, Point } from "./kernel.ts";
import type { ReadResult } from "./reading.ts";

/** What the kernel does for screenshots, and for clicks on them. */

export interface ScreenshotSetup {
  /** Records what lies where, under this name, for a later click. */
  capture?: string | undefined;
  /** Numbers to draw on nodes. */
  tags: [local: number, label: string][];
  /** The screenshot reaches beyond the viewport. */
  beyond: boolean;
  /** A PDF would keep the text under a grey box, so sensitive fields are left out instead. */
  print: boolean;
  /** The frame has a process of its own, so its masks count only once it has drawn them. */
  remote: boolean;
}

/** In CSS pixels, from the corner of the page. */
export interface Metrics {
  viewport: Box;
  /** Where the origin of client coordinates is. */
  scroll: Point;
  page: { width: number; height: number };
  pixelRatio: number;
}

export interface PreparedFrame extends Pick<ReadResult, "mayHaveClosedRoots" | "closedRoots" | "limitations"> {
  metrics: Metrics;
  /** False if the masks could not be drawn. */
  safe: boolean;
}

export interface ScreenshotApi {
  /** Hides Pillion's own marks and masks sensitive fields. */
  prepareForScreenshot(request: ScreenshotSetup): Promise<PreparedFrame>;
  /** Masks a child frame whole, and says whether it is in the viewport. */
  maskFrame(frameId: string): boolean;
  restoreAfterScreenshot(): void;
  /** The part of a node that is not scrolled or clipped away within this frame, in client coordinates. */
  visibleBoxOf(target: NodeTarget): Box;
  /** Converts a box in a child frame to the coordinates of this one. */
  boxToParentFrame(request: { frameId: string; box: Box }): Box;
}

/** The area that two boxes share, if it is at least a pixel each way. */
export function overlap(one: Box, other: Box): Box | undefined {
  const x = Math.max(one.x, other.x);
  const y = Math.max(one.y, other.y);
  const width = Math.min(one.x + one.width, other.x + other.width) - x;
  const height = Math.min(one.y + one.height, other.y + other.height) - y;
  return width >= 1 && height >= 1 ? { x, y, width, height } : undefined;
}

const STALE = {
  expired: "The capture is too old, is not of this page, or is from before the person stepped in.",
  scrolled: "The page has scrolled since the screenshot was taken.",
  zoomed: "The zoom or the size of the window has changed since the screenshot was taken.",
  node_changed: "What is under that point is not as it was in the screenshot.",
};

export function staleCapture(cause: keyof typeof STALE): PillionError {
  return new PillionError("OBSERVATION_CHANGED", STALE[cause], {
    reason: "stale_capture",
    changed: [cause],
    recovery: advice`Call ${tool("browser_screenshot")}, and decide again from the new screenshot.`,
  });
}
