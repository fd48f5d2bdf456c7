import { Mutex } from "async-mutex";
import { withClosedRoots } from "../../browser/page/closed-roots.ts";
import type { PageDocument } from "../../browser/page/document.ts";
import type { Frame } from "../../browser/page/frames.ts";
import type { Page } from "../../browser/page/page.ts";
import type { TabContext } from "../../core/gate/tab-context.ts";
import { Deadline } from "../../primitives/deadline.ts";
import { ignore } from "../../primitives/trace.ts";
import type { Metrics, PreparedFrame, ScreenshotSetup } from "../../protocol/screenshots.ts";

export interface MaskOptions {
  capture?: string | undefined;
  tags?: Map<PageDocument, ScreenshotSetup["tags"]> | undefined;
  print?: boolean;
  /** Whether the screenshot will reach beyond the viewport, which takes a search of the whole page. */
  reachesBeyond?(metrics: Metrics): boolean;
}

const FRAME_ANSWER_MS = 2_000;

const locks = new WeakMap<Page, Mutex>();

/** Runs `take` while Pillion's own marks are hidden and all that is sensitive is masked, in every frame. */
export function whileMasked<Result>(
  context: TabContext,
  main: PageDocument,
  options: MaskOptions,
  take: (metrics: Metrics) => Promise<Result>,
): Promise<Result> {
  const { tab, page, deadline } = context;
  // The end of one screenshot would remove the masks of another.
  const lock = locks.get(page) ?? new Mutex();
  locks.set(page, lock);
  const taken = lock.runExclusive(async () => {
    try {
      await main.whileResponsive(() => page.foreground.wake(), deadline);
      const near = await maskAll(context, main, options, options.print ?? false);
      const { metrics, limitations } = options.reachesBeyond?.(near.metrics)
        ? await maskAll(context, main, options, true)
        : near;
      for (const limitation of limitations) context.response.warn(limitation);
      const result = await take(metrics);
      // A help request may have begun meanwhile.
      context.checkAccess();
      return result;
    } finally {
      for (const document of page.frames.documents) document.callNoWait("restoreAfterScreenshot", undefined);
      if (tab.control.turn.obstacle()) page.foreground.sleep();
    }
  });
  taken.catch(ignore);
  return deadline.race(taken);
}

/** A frame that is on a denied site, or cannot confirm its own masks, is blanked whole by its parent. */
async function maskAll(
  context: TabContext,
  main: PageDocument,
  { capture, tags, print = false }: MaskOptions,
  beyond: boolean,
): Promise<Pick<PreparedFrame, "metrics" | "limitations">> {
  const { page, deadline } = context;
  const mask = (document: PageDocument, limit: Deadline): Promise<PreparedFrame> => {
    const request = {
      capture,
      tags: tags?.get(document) ?? [],
      beyond,
      print,
      remote: document.session !== main.session,
    };
    return withClosedRoots(document, limit, async () => ({
      ...(await document.call("prepareForScreenshot", request, limit)),
      text: "",
      frames: [],
    }));
  };
  const maskChild = (document: PageDocument): Promise<PreparedFrame | undefined> | undefined =>
    context.mayRead(document.frame)
      ? Deadline.within(FRAME_ANSWER_MS, (brief) => mask(document, brief)).catch(ignore)
      : undefined;
  const frames = page.frames.documents.filter((document) => document !== main);
  const [own, ...masked] = await Promise.all([mask(main, deadline), ...frames.map(maskChild)]);
  const unsafe = frames.filter((document, index) => !masked[index]?.safe && !document.gone);
  const outermost = unsafe.filter((document) => !unsafe.some((other) => other === page.frames.parentOf(document)));
  const inSight = await Promise.all(outermost.map((document) => blank(page, document.frame, deadline)));
  const limitations = [own, ...masked].flatMap((each) => each?.limitations ?? []);
  if (inSight.some((seen) => seen || beyond))
    limitations.push("A frame is left blank: it is on a denied site, or its fields could not be masked.");
  return { metrics: own.metrics, limitations };
}

async function blank({ frames }: Page, { id, parentId }: Frame, deadline: Deadline): Promise<boolean> {
  const parent = frames.get(parentId ?? "")?.document;
  if (!parent) return false;
  await frames.registerChildFrames(parent, deadline);
  return parent.call("maskFrame", id, deadline);
}
