import type { PageDocument } from "../../browser/tab/document.ts";
import { invalid } from "../../contract/errors.ts";
import type { Box, Point } from "../../contract/kernel.ts";
import { DURATIONS, LIMITS } from "../../contract/limits.ts";
import { type Spot, staleCapture } from "../../contract/pictures.ts";
import type { Action } from "../acting/action.ts";
import type { TaskTab } from "../tabs/task-tab.ts";
import { isReadable, type Located } from "../targets.ts";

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

const captures = new WeakMap<TaskTab, Map<string, Capture & { expires: number }>>();

export function keepCapture(task: TaskTab, id: string, capture: Capture): void {
  const kept = [...(captures.get(task) ?? [])].slice(1 - LIMITS.captures);
  captures.set(task, new Map(kept).set(id, { ...capture, expires: task.owner.runtime.now() + DURATIONS.captureMs }));
}

/** Follows a pixel down through the frames to its node. The capture is then used up, whatever comes of the click. */
export async function locatePixel(
  { task, tab, deadline }: Action,
  main: PageDocument,
  { captureId, x, y }: Pixel,
): Promise<Located & { spot: Spot }> {
  const capture = captures.get(task)?.get(captureId);
  if (capture?.main !== main || capture.expires < task.owner.runtime.now()) throw staleCapture("expired");
  const { region, width, height } = capture;
  if (x >= width || y >= height) throw invalid(x >= width ? "x" : "y", `The picture is ${width} by ${height} pixels.`);
  captures.get(task)?.delete(captureId);
  let point = { x: region.x + ((x + 0.5) * region.width) / width, y: region.y + ((y + 0.5) * region.height) / height };
  for (let document = main; ; ) {
    const spot = { capture: captureId, point };
    await tab.frames.introduceChildren(document, deadline);
    const found = await document.call("pick", spot, deadline);
    if ("ref" in found) return { document, node: found, spot };
    const inner = tab.frames.get(found.frameId)?.document;
    if (!inner) throw staleCapture("node_changed");
    if (!isReadable(task, inner.frame)) task.owner.runtime.config.current().sites.require(inner.frame.url);
    document = inner;
    point = found.point;
  }
}
