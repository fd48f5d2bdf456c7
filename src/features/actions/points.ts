import * as z from "zod";
import type { PageDocument } from "../../browser/page/document.ts";
import { parseStroke } from "../../browser/page/keys.ts";
import { need } from "../../core/gate/parse.ts";
import { invalid } from "../../protocol/errors.ts";
import type { Point } from "../../protocol/kernel.ts";
import type { ClientPoint, Position } from "../../protocol/pointer.ts";
import { staleCapture } from "../../protocol/screenshots.ts";
import type { ActionTarget } from "./perform.ts";
import type { Step } from "./step.ts";

/** How the mouse actions say where they go: a node, a point on one, or a pixel of a screenshot. */

export const POINT_FIELDS = {
  capture_id: z.string().optional().describe("a screenshot that x and y are pixels of, in place of target"),
  x: z.number().min(0).optional().describe("CSS pixels from the target's left edge"),
  y: z.number().min(0).optional().describe("CSS pixels from the target's top edge"),
};

export const modifiers = z
  .array(z.enum(["Shift", "Control", "Alt", "Meta", "ControlOrMeta"]))
  .max(5)
  .optional()
  .describe("keys to hold meanwhile");

export type Place = { target: string; offset: Point | undefined } | { captureId: string; pixel: Point };

type PlaceArgs = { target?: string | undefined } & z.output<z.ZodObject<typeof POINT_FIELDS>>;

export interface Aimed {
  target: ActionTarget;
  position: Position | undefined;
}

export function placeOf({ target, capture_id: captureId, x, y }: PlaceArgs, action: string): Place {
  const point = (): Point => ({ x: need(x, "x", "A point"), y: need(y, "y", "A point") });
  const hasPoint = x !== undefined || y !== undefined;
  if (captureId === undefined) {
    if (hasPoint && target === undefined) throw invalid("target", "x and y need a target, or a capture_id.");
    return { target: need(target, "target", action), offset: hasPoint ? point() : undefined };
  }
  if (target !== undefined) throw invalid("target", "Give target or capture_id, not both.");
  return { captureId, pixel: point() };
}

/** `KeyboardEvent.key` of each modifier, once. */
export function keysOf(names: string[] | undefined, { action }: Step): string[] | undefined {
  return names?.length ? [...new Set(names.map((name) => parseStroke(name, action.session.onMac).key))] : undefined;
}

export async function aimAt(step: Step, place: Place): Promise<Aimed> {
  if ("captureId" in place)
    return aimAtPoint(step, { capture: place.captureId, point: pointOfPixel(step, place.captureId, place.pixel) });
  return { target: step.on(place.target), position: place.offset && { offset: place.offset } };
}

/** Where in a pixel the pointer goes. Some coordinates of an event are rounded and some are cut, and both must give that pixel. */
const INTO_PIXEL = 0.25;

/** A screenshot's pixel, in the main frame's client coordinates. */
export function pointOfPixel({ action, main }: Step, captureId: string, { x, y }: Point, field?: string): Point {
  const capture = action.tab.seen.capture(captureId);
  if (capture?.main !== main) throw staleCapture("expired");
  const { region, width, height } = capture;
  const outside = x < 0 || x >= width ? "x" : y < 0 || y >= height ? "y" : undefined;
  if (outside) throw invalid(field ?? outside, `The screenshot is ${width} by ${height} pixels.`);
  return {
    x: region.x + ((x + INTO_PIXEL) * region.width) / width,
    y: region.y + ((y + INTO_PIXEL) * region.height) / height,
  };
}

/** Follows a point of the main frame down through the frames to its node. */
export async function aimAtPoint(step: Step, start: ClientPoint): Promise<Aimed> {
  const { action } = step;
  const { page, deadline } = action;
  let position = start;
  for (let document: PageDocument = step.main; ; ) {
    await page.frames.registerChildFrames(document, deadline);
    const found = await action.callKernel(document, "nodeAtPoint", position);
    if ("ref" in found) return { target: step.at({ document, node: found }), position };
    const inner = page.frames.get(found.frameId)?.document;
    if (!inner) throw staleCapture("node_changed");
    action.requireReadable(inner.frame);
    document = inner;
    position = { ...position, point: found.point };
  }
}
