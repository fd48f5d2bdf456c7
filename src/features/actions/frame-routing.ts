import type { CdpSession } from "../../browser/cdp.ts";
import type { PageDocument } from "../../browser/page/document.ts";
import type { ActionContext } from "../../core/gate/action-context.ts";
import { ignore } from "../../primitives/trace.ts";
import type { Gesture, Point } from "../../protocol/kernel.ts";
import { masked } from "../../protocol/masked-input.ts";

interface ArmedGesture {
  gesture: Gesture;
  pageStamp: number;
  field?: Point | undefined;
  /** The input goes into a sensitive field. */
  secret?: boolean;
}

/** How long a busy frame may take to start blocking input. */
const BLOCK_INPUT_MS = 50;
/** A frame that has not answered for this long is taken to hang. */
const HUNG_MS = 1_000;
const silentSince = new WeakMap<PageDocument, number>();
/** The frames that are keeping the pointer out of a child frame. */
const shielding = new WeakSet<PageDocument>();

/** The browser runs its drag and drop only for input that is sent to the tab as a whole. */
export function sessionFor({ page }: ActionContext, document: PageDocument, { input }: Gesture): CdpSession {
  return input === "drag" ? page.root : document.session;
}

/** Where a point lies in each frame on the way out to the main one. Throws if something covers it there. */
async function pointsTowardsMain(
  { tab, page, deadline }: ActionContext,
  document: PageDocument,
  inner: Point,
  forKeys: boolean,
): Promise<{ child: PageDocument; parent: PageDocument; point: Point }[]> {
  const steps = [];
  let point = inner;
  for await (const { child, parent } of page.frames.towardsMain(document, deadline)) {
    point = await tab.callKernel(parent, "toParentFrame", { frameId: child.frame.id, point, forKeys }, deadline);
    steps.push({ child, parent, point });
  }
  return steps;
}

/** Puts a gesture in the coordinates of its CDP session, and has every frame that it could stray into swallow it. */
export async function routeThroughFrames(
  action: ActionContext,
  document: PageDocument,
  { gesture, pageStamp, field, secret }: ArmedGesture,
): Promise<Gesture> {
  // Keys need no position, but a person could not type into a frame that something lies over.
  if (field) await pointsTowardsMain(action, document, field, true);
  const isAlone = action.page.frames.documents.every((other) => other === document);
  if (isAlone || gesture.input === "assign" || gesture.input === "none") return gesture;
  const session = sessionFor(action, document, gesture);
  let routed: Gesture = gesture;
  if ("point" in gesture) {
    for (const { child, parent, point } of await pointsTowardsMain(action, document, gesture.point, false)) {
      if (parent.session === session && (child.session === session || gesture.input === "drag"))
        routed = { ...gesture, point };
    }
  }
  await blockElsewhere(action, [document], secret ? masked(gesture) : gesture, pageStamp);
  return routed;
}

/** Has every frame but these swallow a gesture. One that does not confirm it in time is kept from getting it. */
export async function blockElsewhere(
  { page, deadline }: ActionContext,
  meant: PageDocument[],
  gesture: Gesture,
  pageStamp: number,
): Promise<void> {
  const others = page.frames.documents.filter((other) => !meant.includes(other));
  const silent = new Set(others);
  for (const other of others) {
    if (!silentSince.has(other)) silentSince.set(other, performance.now());
    void other
      .call("blockInput", { gesture, pageStamp }, deadline)
      .then(
        () => silentSince.delete(other),
        (error: unknown) => ignore(error),
      )
      .then(() => {
        silent.delete(other);
        page.notifier.notify();
      });
  }
  await page.notifier.waitFor(() => silent.size === 0, deadline, BLOCK_INPUT_MS);
  if (silent.size === 0) return;
  if ("point" in gesture) {
    // A silent frame inside another is shielded with that one.
    const outermost = [...silent].flatMap((child) => {
      const parent = page.frames.parentOf(child);
      return parent && !silent.has(parent) ? { parent, id: child.frame.id } : [];
    });
    const parents = new Set(outermost.map(({ parent }) => parent));
    const idsIn = (parent: PageDocument): string[] =>
      outermost.flatMap((each) => (each.parent === parent ? each.id : []));
    await Promise.all(
      [...parents].map(async (parent) => {
        await page.frames.registerChildFrames(parent, deadline);
        shielding.add(parent);
        await parent.call("shieldFrames", idsIn(parent), deadline);
      }),
    );
    return;
  }
  // Keys stray only if a frame takes the focus, which one that is merely busy may be about to do.
  const newest = Math.max(...[...silent].map((other) => silentSince.get(other) ?? 0));
  await page.notifier.waitFor(() => silent.size === 0, deadline, Math.max(0, newest + HUNG_MS - performance.now()));
}

/** Call this once a gesture has arrived. Until then, a frame that `blockElsewhere` has shielded seems covered. */
export function removeShields({ page }: ActionContext): void {
  for (const document of page.frames.documents)
    if (shielding.delete(document)) document.callNoWait("removeShields", undefined);
}

/** Scrolls the frames around a document until a point of it is in sight. Throws if something covers it there. */
export async function revealThroughFrames(action: ActionContext, document: PageDocument, point: Point): Promise<void> {
  await pointsTowardsMain(action, document, point, false);
}

/** The conversion from the main frame's client coordinates to those of a document's own CDP session. */
export async function mappingToSession(
  action: ActionContext,
  document: PageDocument,
): Promise<(point: Point) => Point> {
  const { frames } = action.page;
  let top = document;
  for (let parent = frames.parentOf(top); parent?.session === document.session; parent = frames.parentOf(top))
    top = parent;
  const [origin, across, down] = await pointsInMain(action, top, [
    { x: 0, y: 0 },
    { x: 1, y: 0 },
    { x: 0, y: 1 },
  ]);
  const [a, b, c, d] = [across.x - origin.x, across.y - origin.y, down.x - origin.x, down.y - origin.y];
  return (point) => {
    const [x, y] = [point.x - origin.x, point.y - origin.y];
    return { x: (d * x - c * y) / (a * d - b * c), y: (a * y - b * x) / (a * d - b * c) };
  };
}

/** Converts points of a document to the main frame's client coordinates, whatever lies over them. */
export async function pointsInMain<const Points extends Point[]>(
  action: ActionContext,
  document: PageDocument,
  inner: Points,
): Promise<{ [Index in keyof Points]: Point }> {
  let points: Point[] = inner;
  for await (const { child, parent } of action.page.frames.towardsMain(document, action.deadline))
    points = await action.callKernel(parent, "pointsInParent", { frameId: child.frame.id, points });
  return points as { [Index in keyof Points]: Point };
}
