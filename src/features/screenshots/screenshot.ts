import { imageMeta } from "image-meta";
import type { PageDocument } from "../../browser/page/document.ts";
import { locate } from "../../core/tabs/documents.ts";
import type { Box } from "../../protocol/kernel.ts";
import { DEFAULTS } from "../../protocol/limits.ts";
import type { Metrics, ScreenshotSetup } from "../../protocol/screenshots.ts";
import { keepCapture } from "../actions/click.ts";
import { readView } from "../views/view.ts";
import { type ScreenshotContext, whilePosed } from "./masking.ts";
import { cutNotice, type Framing, fitted, isWithin, regionOf } from "./region.ts";

export interface Shot extends Framing {
  format: "png" | "jpeg";
  target?: string | undefined;
  annotate?: boolean | undefined;
  /** The picture goes to a file and not to a model, so it is not scaled down. */
  fullSize?: boolean | undefined;
}

export interface Picture {
  bytes: Buffer;
  base64: string;
  width: number;
  height: number;
  /** Only for a picture of what is in the viewport. */
  captureId: string | undefined;
  /** The nodes whose refs are drawn. */
  view: string | undefined;
}

/** A picture without Pillion's own marks, and with sensitive fields masked. */
export async function screenshot(sitter: ScreenshotContext, shot: Shot): Promise<Picture> {
  const { tab, page, main, deadline } = sitter;
  const capture = tab.owner.runtime.ids.next("p");
  const subject = shot.target === undefined ? undefined : await boxInMain(sitter, shot.target);
  const annotation = shot.annotate ? await annotate(sitter, shot) : undefined;
  const reachesBeyond = (metrics: Metrics): boolean => !isWithin(regionOf(metrics, shot, subject), metrics.viewport);
  return whilePosed(sitter, { capture, tags: annotation?.tags, reachesBeyond }, async (metrics) => {
    const wanted = regionOf(metrics, shot, subject);
    const { region, scale } = fitted(wanted, metrics.pixelRatio, shot.fullSize);
    const inSight = isWithin(region, metrics.viewport);
    const whole = region === metrics.viewport && scale === 1;
    const { data } = await main.whileResponsive(async () => {
      const framing = whole
        ? {}
        : { clip: await inDeviceUnits(sitter, region, scale), captureBeyondViewport: !inSight };
      return page.root.send("Page.captureScreenshot", { format: shot.format, optimizeForSpeed: true, ...framing });
    }, deadline);
    const bytes = Buffer.from(data, "base64");
    const { width = 0, height = 0 } = imageMeta(bytes);
    const shown = { ...region, x: region.x - metrics.scroll.x, y: region.y - metrics.scroll.y };
    if (inSight) keepCapture(tab, capture, { main, region: shown, width, height });
    if (region !== wanted) sitter.warnings.push(cutNotice(region, wanted));
    return { bytes, base64: data, width, height, captureId: inSight ? capture : undefined, view: annotation?.view };
  });
}

async function boxInMain({ tab, page, main, deadline }: ScreenshotContext, target: string): Promise<Box> {
  const { document, node } = locate(tab, main, target);
  let box = await tab.callKernel(document, "visibleBoxOf", node, deadline);
  for await (const { child, parent } of page.frames.outwards(document, deadline)) {
    box = await tab.callKernel(parent, "boxToParentFrame", { frameId: child.frame.id, box }, deadline);
  }
  return box;
}

/** The refs come from an ordinary read, so that the agent has been shown what it then acts on. */
async function annotate(
  { tab, page, deadline }: ScreenshotContext,
  { target, fullPage }: Shot,
): Promise<{ view: string; tags: Map<PageDocument, ScreenshotSetup["tags"]> }> {
  const scope = fullPage ? "page" : "viewport";
  const { text } = await readView(
    tab,
    page,
    { maxChars: DEFAULTS.viewChars, interactiveOnly: true, scope, target },
    deadline,
  );
  const tags = new Map<PageDocument, ScreenshotSetup["tags"]>();
  for (const [, number] of text.matchAll(/\[@e(\d+)/g)) {
    const found = tab.refs.locate(Number(number));
    if (found) tags.set(found.source, [...(tags.get(found.source) ?? []), [found.local, `e${number}`]]);
  }
  return { view: text, tags };
}

/** A clip is measured before the page's zoom. */
async function inDeviceUnits(
  { page }: ScreenshotContext,
  { x, y, width, height }: Box,
  scale: number,
): Promise<Box & { scale: number }> {
  const { zoom = 1 } = (await page.root.send("Page.getLayoutMetrics")).cssVisualViewport;
  return { x: x * zoom, y: y * zoom, width: Math.max(1, width * zoom), height: Math.max(1, height * zoom), scale };
}
