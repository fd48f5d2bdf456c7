import { imageMeta } from "image-meta";
import { captureScreenshot, printToPdf } from "../../browser/page/capture.ts";
import type { PageDocument } from "../../browser/page/document.ts";
import type { TabContext } from "../../core/gate/tab-context.ts";
import type { Box } from "../../protocol/kernel.ts";
import { DEFAULTS, LIMITS } from "../../protocol/limits.ts";
import type { Metrics, ScreenshotSetup } from "../../protocol/screenshots.ts";
import { readView } from "../views/index.ts";
import { whileMasked } from "./masking.ts";
import { cutNotice, fitted, isWithin, type RegionOptions, regionOf } from "./region.ts";

export interface ScreenshotOptions extends RegionOptions {
  format: "png" | "jpeg";
  target?: string | undefined;
  annotate?: boolean | undefined;
  /** The screenshot goes to a file and not to a model, so it is not scaled down. */
  fullSize?: boolean | undefined;
}

const JPEG_QUALITIES = [80, 50, 20];

export interface Screenshot {
  format: "png" | "jpeg";
  bytes: Buffer;
  base64: string;
  width: number;
  height: number;
  /** Only for a screenshot of what is in the viewport. */
  captureId: string | undefined;
  /** The nodes whose refs are drawn. */
  view: string | undefined;
}

/** A screenshot without Pillion's own badge and outlines, and with sensitive fields masked. */
export async function screenshot(context: TabContext, options: ScreenshotOptions): Promise<Screenshot> {
  const { tab, page, runtime, response, deadline } = context;
  const main = await context.mainDocument();
  const capture = runtime.ids.next("p");
  const { target } = options;
  const subject =
    target === undefined
      ? undefined
      : await context.words.using({ targets: [target] }, () => boxInMain(context, main, target));
  const annotation = options.annotate ? await annotate(context, options) : undefined;
  const reachesBeyond = (metrics: Metrics): boolean => !isWithin(regionOf(metrics, options, subject), metrics.viewport);

  return whileMasked(context, main, { capture, tags: annotation?.tags, reachesBeyond }, async (metrics) => {
    const wanted = regionOf(metrics, options, subject);
    const { region, scale } = fitted(wanted, metrics.pixelRatio, options.fullSize);
    const inSight = isWithin(region, metrics.viewport);
    const clip =
      region === metrics.viewport && scale === 1 ? undefined : { ...region, scale, beyondViewport: !inSight };
    let { format } = options;
    let base64 = await main.whileResponsive(() => captureScreenshot(page, { format, clip }), deadline);
    // Some clients refuse a result of more than a megabyte.
    for (const quality of options.fullSize ? [] : JPEG_QUALITIES) {
      if (Buffer.byteLength(base64, "base64") <= LIMITS.pictureBytes) break;
      format = "jpeg";
      base64 = await main.whileResponsive(() => captureScreenshot(page, { format, quality, clip }), deadline);
    }
    const bytes = Buffer.from(base64, "base64");
    const { width = 0, height = 0 } = imageMeta(bytes);
    const shown = { ...region, x: region.x - metrics.scroll.x, y: region.y - metrics.scroll.y };
    if (inSight) response.onDelivered(tab.seen.showCapture(capture, { main, region: shown, width, height }));
    if (region !== wanted) response.warn(cutNotice(region, wanted));
    return { format, bytes, base64, width, height, captureId: inSight ? capture : undefined, view: annotation?.view };
  });
}

/** The page as the browser would print it, in pieces. */
export async function* pdf(context: TabContext): AsyncGenerator<Buffer> {
  const { page, deadline } = context;
  const main = await context.mainDocument();
  yield* await whileMasked(context, main, { print: true }, () =>
    main.whileResponsive(() => printToPdf(page, deadline), deadline),
  );
}

async function boxInMain(context: TabContext, main: PageDocument, target: string): Promise<Box> {
  const { tab, page, deadline } = context;
  const { document, node } = context.locate(main, target);
  let box = await tab.callKernel(document, "visibleBoxOf", node, deadline);
  for await (const { child, parent } of page.frames.towardsMain(document, deadline)) {
    box = await tab.callKernel(parent, "boxToParentFrame", { frameId: child.frame.id, box }, deadline);
  }
  return box;
}

/** The refs come from an ordinary read, so that the agent has been shown what it then acts on. */
async function annotate(
  context: TabContext,
  { target, fullPage }: ScreenshotOptions,
): Promise<{ view: string; tags: Map<PageDocument, ScreenshotSetup["tags"]> }> {
  const scope = fullPage ? "page" : "viewport";
  const { text } = await readView(context, { maxChars: DEFAULTS.viewChars, interactiveOnly: true, scope, target });
  const tags = new Map<PageDocument, ScreenshotSetup["tags"]>();
  for (const [, number] of text.matchAll(/\[@e(\d+)/g)) {
    const found = context.tab.refs.locate(Number(number));
    if (found) tags.set(found.source, [...(tags.get(found.source) ?? []), [found.local, `e${number}`]]);
  }
  return { view: text, tags };
}
