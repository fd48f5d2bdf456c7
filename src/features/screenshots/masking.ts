import { Mutex } from "async-mutex";
import { withClosedRoots } from "../../browser/page/closed-roots.ts";
import type { PageDocument } from "../../browser/page/document.ts";
import type { Frame } from "../../browser/page/frames.ts";
import type { Page } from "../../browser/page/page.ts";
import type { Call } from "../../core/gate/call-context.ts";
import { isReadable, mainDocument } from "../../core/tabs/documents.ts";
import type { ManagedTab } from "../../core/tabs/managed-tab.ts";
import { Deadline } from "../../primitives/deadline.ts";
import { ignore } from "../../primitives/trace.ts";
import { PillionError } from "../../protocol/errors.ts";
import type { Metrics, PreparedFrame, ScreenshotSetup } from "../../protocol/screenshots.ts";

export interface ScreenshotContext {
  tab: ManagedTab;
  page: Page;
  main: PageDocument;
  deadline: Deadline;
  /** Where to say what could not be masked or shown. */
  warnings: string[];
}

export interface Posing {
  capture?: string | undefined;
  tags?: Map<PageDocument, ScreenshotSetup["tags"]> | undefined;
  print?: boolean;
  /** Whether the picture will reach beyond the viewport, which takes a search of the whole page. */
  reachesBeyond?(metrics: Metrics): boolean;
}

const FRAME_ANSWER_MS = 2_000;

const sittings = new WeakMap<Page, Mutex>();

/** The person may be typing a password or a code, so nothing looks at the tab's pixels or runs in it meanwhile. */
export function requireNoHelp({ control }: ManagedTab): void {
  if (control.help !== undefined)
    throw new PillionError("USER_ACTIVE", "The person is answering a help request.", { reason: "held" });
}

export async function sitterFor(call: Call): Promise<ScreenshotContext> {
  const { deadline, warnings } = call;
  const tab = await call.task();
  requireNoHelp(tab);
  const page = await tab.usable(deadline);
  return { tab, page, main: await mainDocument(tab, page, deadline), deadline, warnings };
}

/** Runs `take` while Pillion's own marks are hidden and all that is sensitive is masked, in every frame. */
export function whilePosed<Result>(
  sitter: ScreenshotContext,
  posing: Posing,
  take: (metrics: Metrics) => Promise<Result>,
): Promise<Result> {
  const { tab, page, main, deadline } = sitter;
  // One picture's end would lift the masks of another.
  const sitting = sittings.get(page) ?? new Mutex();
  sittings.set(page, sitting);
  const taken = sitting.runExclusive(async () => {
    try {
      await main.whileResponsive(() => page.foreground.wake(), deadline);
      const near = await poseAll(sitter, posing, posing.print ?? false);
      const { metrics, limitations } = posing.reachesBeyond?.(near.metrics)
        ? await poseAll(sitter, posing, true)
        : near;
      sitter.warnings.push(...new Set(limitations));
      const result = await take(metrics);
      requireNoHelp(tab);
      return result;
    } finally {
      for (const document of page.frames.documents) document.callNoWait("restoreAfterScreenshot", undefined);
      if (tab.control.turn.obstacle()) page.foreground.sleep();
    }
  });
  taken.catch(ignore);
  return deadline.race(taken);
}

/** A frame that is on a denied site, or cannot vouch for its own masks, is blanked whole by its parent. */
async function poseAll(
  sitter: ScreenshotContext,
  { capture, tags, print = false }: Posing,
  beyond: boolean,
): Promise<Pick<PreparedFrame, "metrics" | "limitations">> {
  const { tab, page, main, deadline } = sitter;
  const pose = (document: PageDocument, limit: Deadline): Promise<PreparedFrame> => {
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
  const poseFrame = (document: PageDocument): Promise<PreparedFrame | undefined> | undefined =>
    isReadable(tab, document.frame)
      ? Deadline.within(FRAME_ANSWER_MS, (brief) => pose(document, brief)).catch(ignore)
      : undefined;
  const frames = page.frames.documents.filter((document) => document !== main);
  const [own, ...posed] = await Promise.all([pose(main, deadline), ...frames.map(poseFrame)]);
  const unsafe = frames.filter((document, index) => !posed[index]?.safe && !document.gone);
  const outermost = unsafe.filter((document) => !unsafe.some((other) => other === page.frames.parentOf(document)));
  const inSight = await Promise.all(outermost.map((document) => blank(page, document.frame, deadline)));
  const limitations = [own, ...posed].flatMap((each) => each?.limitations ?? []);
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
