import * as z from "zod";
import { target } from "../../core/gate/fields.ts";
import { need } from "../../core/gate/parse.ts";
import type { Located } from "../../core/tabs/documents.ts";
import { invalid } from "../../protocol/errors.ts";
import type { Point } from "../../protocol/kernel.ts";
import type { CapturePoint } from "../../protocol/screenshots.ts";
import { staleCapture } from "../../protocol/screenshots.ts";
import { perform } from "./perform.ts";
import type { Step } from "./step.ts";
import { defineAction } from "./steps.ts";

export const LEFT_CLICK = { kind: "click", clicks: 1, button: "left" } as const;

/** A pixel of a screenshot. */
interface Pixel extends Point {
  captureId: string;
}

export const click = defineAction({
  action: "click",
  summary: "Click a node, or a pixel of a screenshot",
  doing: "Clicking",
  fields: {
    target: target.optional(),
    button: z.enum(["left", "middle", "right"]).default("left").describe("the mouse button"),
    click_count: z.int().min(1).max(3).default(1).describe("2 for a double click"),
    capture_id: z.string().optional().describe("a screenshot to click in, at x and y"),
    x: z.number().min(0).optional().describe("in the screenshot's pixels"),
    y: z.number().min(0).optional().describe("in the screenshot's pixels"),
  },
  shell: { positional: ["[target]"], examples: ["@e12 --context-id <id>"] },
  prepare({ target, button, click_count: clicks, capture_id, x, y }): {
    where: string | Pixel;
    button: typeof button;
    clicks: number;
  } {
    if (capture_id === undefined && x === undefined && y === undefined)
      return { where: need(target, "target", "click"), button, clicks };
    if (target !== undefined) throw invalid("target", "Give target, or capture_id with x and y, not both.");
    const what = "A click in a screenshot";
    const where = { captureId: need(capture_id, "capture_id", what), x: need(x, "x", what), y: need(y, "y", what) };
    return { where, button, clicks };
  },
  checksPage: ({ where }) => typeof where !== "string",
  async run({ where, button, clicks }, step) {
    if (typeof where !== "string") {
      const { spot, ...located } = await locatePixel(step, where);
      return perform(step.at(located), { kind: "click_at", spot, button, clicks });
    }
    const { session, tab } = step.action;
    return perform(step.on(where), {
      kind: "click",
      button,
      clicks,
      behind: session.liveLink?.keyToStayBehind(tab.id),
    });
  },
});

export const hover = defineAction({
  action: "hover",
  summary: "Point at a node",
  doing: "Pointing at",
  fields: { target },
  shell: { positional: ["<target>"] },
  run: ({ target }, step) => perform(step.on(target), { kind: "hover" }),
});

/** Follows a pixel down through the frames to its node. The capture is then used up, whatever comes of the click. */
async function locatePixel(
  { action, main }: Step,
  { captureId, x, y }: Pixel,
): Promise<Located & { spot: CapturePoint }> {
  const { tab, page, deadline } = action;
  const capture = tab.seen.capture(captureId);
  if (capture?.main !== main) throw staleCapture("expired");
  const { region, width, height } = capture;
  if (x >= width || y >= height)
    throw invalid(x >= width ? "x" : "y", `The screenshot is ${width} by ${height} pixels.`);
  tab.seen.forgetCapture(captureId);

  let point = { x: region.x + ((x + 0.5) * region.width) / width, y: region.y + ((y + 0.5) * region.height) / height };
  for (let document = main; ; ) {
    const spot = { capture: captureId, point };
    await page.frames.registerChildFrames(document, deadline);
    const found = await action.callKernel(document, "pick", spot);
    if ("ref" in found) return { document, node: found, spot };
    const inner = page.frames.get(found.frameId)?.document;
    if (!inner) throw staleCapture("node_changed");
    action.requireReadable(inner.frame);
    document = inner;
    point = found.point;
  }
}
