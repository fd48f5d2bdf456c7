import * as z from "zod";
import { target } from "../../core/gate/fields.ts";
import { ignore } from "../../primitives/trace.ts";
import { invalid, PillionError } from "../../protocol/errors.ts";
import type { Point } from "../../protocol/kernel.ts";
import { LIMITS } from "../../protocol/limits.ts";
import type { Placement, Side } from "../../protocol/pointer.ts";
import { DraggingPointer } from "./dragging-pointer.ts";
import { pointsInMain, revealThroughFrames } from "./frame-routing.ts";
import { type ActionTarget, perform } from "./perform.ts";
import {
  type Aimed,
  aimAt,
  aimAtPoint,
  keysOf,
  modifiers,
  type Place,
  POINT_FIELDS,
  placeOf,
  pointOfPixel,
} from "./points.ts";
import type { Step } from "./step.ts";
import { defineAction } from "./steps.ts";

export interface DragData {
  /** Where an item of a list now stands. */
  item?: Placement | undefined;
  /** How far any other node has moved, in CSS pixels. */
  moved_by?: Point | undefined;
}

type End = { to: string; side: Side | undefined } | { path: Point[] };

/** The end of a drag, checked and ready. `lead` takes the pointer there. */
interface Route {
  destination: ActionTarget;
  lead(pointer: DraggingPointer): Promise<void>;
}

/** A destination that is nearer than this may have made way during the first few pixels, and is not aimed at again. */
const NEAR_PX = 60;

let lastDrag = 0;

/** Both ends are checked, and the button is pressed, by `perform`. The kernels then guard each move and the release. */
export const drag = defineAction({
  action: "drag",
  summary: "Drag a node onto or beside another, or along a path",
  doing: "Dragging",
  fields: {
    target: target.optional(),
    to: target.optional().describe("the node to drop on"),
    side: z.enum(["before", "after"]).optional().describe("drop beside that node, in its list"),
    path: z
      .array(z.strictObject({ x: z.number(), y: z.number() }))
      .min(1)
      .max(LIMITS.pathPoints)
      .optional()
      .describe(`points to pass, measured as x and y are, such as [{"x":90,"y":40}]; the last is the drop`),
    modifiers,
    ...POINT_FIELDS,
  },
  shell: { positional: ["[target]", "[to]"], examples: ["@e4 @e9 --side before --context-id <id>"] },
  prepare: (args) => ({ place: placeOf(args, "drag"), end: endOf(args), held: args.modifiers }),
  async run({ place, end, held }, step) {
    const modifiers = keysOf(held, step);
    const { action, watcher } = step;
    const id = ++lastDrag;
    const start = await aimAt(step, place);
    const route = await ("path" in end ? routeAlong(step, id, place, start, end.path) : routeTo(step, id, end));
    const { document } = start.target;
    const pointer = new DraggingPointer(action, document, route.destination.document, modifiers);
    const press = { kind: "drag", drag: id, position: start.position, modifiers } as const;
    const pressed = await pointer.whileHeld(async () => {
      const performed = await perform({ ...start.target, withChanges: false }, press);
      if (performed.input === "none") return performed;
      await pointer.start();
      await route.lead(pointer);
      await pointer.release();
      return performed;
    });
    if (route.destination.document !== document) watcher.actedIn(route.destination.document, undefined);
    // A list may show its new order only once its server has agreed.
    await watcher.settle();
    const outcome = await action.callKernel(document, "dragOutcome", undefined).catch(ignore);
    if (outcome?.misplaced) {
      throw new PillionError("ACTION_FAILED", "The item was dropped, but the list has it somewhere else.", {
        reason: "value_not_kept",
        actual: outcome.item,
      });
    }
    const data: DragData = { item: outcome?.item, moved_by: outcome?.movedBy };
    return { ...pressed, data };
  },
});

function endOf({
  to,
  side,
  path,
}: {
  to?: string | undefined;
  side?: Side | undefined;
  path?: Point[] | undefined;
}): End {
  if (to !== undefined && !path) return { to, side };
  if (!path || to !== undefined) throw invalid("to", "A drag takes either to or path.");
  if (side) throw invalid("side", "side goes with to.");
  return { path };
}

async function routeTo(step: Step, id: number, { to, side }: Extract<End, { to: string }>): Promise<Route> {
  const { action } = step;
  const destination = { ...step.on(to), pageCheck: undefined };
  const { document } = destination;
  await perform(destination, { kind: "drop", drag: id, side });
  const aim = async (scroll: boolean): Promise<Point> => {
    const point = await action.callKernel(document, "aimDrop", { scroll });
    if (scroll) await revealThroughFrames(action, document, point);
    return (await pointsInMain(action, document, [point]))[0];
  };
  // What lies over the destination's frame is found before the press.
  if (document !== step.main) await aim(true);
  const untilAtRest = (): Promise<void> => action.callKernel(document, "awaitDropAtRest", undefined);

  async function lead(pointer: DraggingPointer): Promise<void> {
    let goal = await aim(false);
    const isFar = pointer.distanceTo(goal) > NEAR_PX;
    await pointer.setOffTowards(goal);
    // The start of a drag may have moved things, as when an item is lifted out or drop zones open.
    if (isFar) goal = await aim(true);
    for (let goals = [goal]; goals.length > 0; ) {
      for (const next of goals) {
        await pointer.approach(next);
        await untilAtRest();
        await pointer.arrive(next);
      }
      await untilAtRest();
      goals = await pointsInMain(action, document, await action.callKernel(document, "correctDrop", undefined));
    }
  }
  return { destination, lead };
}

async function routeAlong(step: Step, id: number, place: Place, start: Aimed, path: Point[]): Promise<Route> {
  const capture = "captureId" in place ? place.captureId : undefined;
  const points = capture
    ? path.map((pixel) => pointOfPixel(step, capture, pixel, "path"))
    : await pointsFromCorner(id, start, path);
  const last = points.at(-1);
  if (!last) throw invalid("path", "path needs at least one point.");
  const end = await aimAtPoint(step, { capture, point: last });
  const destination = { ...end.target, pageCheck: undefined };
  await perform(destination, { kind: "drop", drag: id, position: end.position });
  return { destination, lead: (pointer) => pointer.follow(points) };
}

/** Brings the start into sight, and gives the path in the main frame's client coordinates. */
async function pointsFromCorner(id: number, { target, position }: Aimed, path: Point[]): Promise<Point[]> {
  const { action, document } = target;
  await perform(target, { kind: "drag", drag: id, position, path, prepareOnly: true });
  const { point, corner } = await action.callKernel(document, "dragStart", undefined);
  await revealThroughFrames(action, document, point);
  const points = path.map(({ x, y }) => ({ x: corner.x + x, y: corner.y + y }));
  return pointsInMain(action, document, points);
}
