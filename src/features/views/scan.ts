import { withClosedRoots } from "../../browser/page/closed-roots.ts";
import type { PageDocument } from "../../browser/page/document.ts";
import type { UnmanagedTabContext } from "../../core/gate/call-context.ts";
import type { TabContext } from "../../core/gate/tab-context.ts";
import type { Deadline } from "../../primitives/deadline.ts";
import { cut } from "../../primitives/text.ts";
import { invalid, PillionError } from "../../protocol/errors.ts";
import { FRAME_SLOT } from "../../protocol/kernel.ts";
import { LIMITS, SNAPSHOTS } from "../../protocol/limits.ts";
import type { ContentRequest } from "../../protocol/reading.ts";
import { ChildFrames } from "./child-frames.ts";
import { filesToScan, readFiles } from "./files.ts";
import { Markdown } from "./markdown.ts";
import { SnapshotCache } from "./snapshot-cache.ts";
import { ownerKey } from "./snapshots.ts";
import { readUnmanagedContent } from "./unmanaged.ts";
import { acrossDocuments } from "./view.ts";

export interface ScanOptions {
  format: "markdown" | "text" | "html";
  maxChars: number;
  target?: string | undefined;
  cursor?: string | undefined;
  /** A file to read in place of the page. */
  url?: string | undefined;
  /** The page of a PDF to start at. */
  page?: number | undefined;
}

export interface Content {
  text: string;
  limitations: string[];
}

export interface Scan {
  content: string;
  cursor?: string;
  remaining_chars?: number;
  limitations?: string[];
}

/** What was read from the page, and its Markdown if that is the format. */
interface Scanned {
  text: string;
  markdown: Markdown | undefined;
}

/** A page is read once, and its parts are served from here, so that they join up whatever it does meanwhile. */
const scans = new SnapshotCache<Scanned>({ ...SNAPSHOTS, perOwner: 2 });

export async function scan(
  context: TabContext | UnmanagedTabContext,
  { format, maxChars, target, cursor, url, page }: ScanOptions,
): Promise<Scan> {
  const { deadline } = context;
  const owner = ownerKey(context.session.id, "unmanaged" in context ? context.unmanaged.id : context.tab.id);
  if (cursor !== undefined) {
    const [, id = "", offset] = /^(\w+)\.(\d{1,9})$/.exec(cursor) ?? [];
    const kept = scans.get(owner, id);
    if (kept) return partOf(kept, id, Number(offset), maxChars, deadline);
    throw new PillionError("NOT_FOUND", "This cursor is not one of this tab's latest scans, or has expired.", {
      reason: "cursor",
      recovery: "Scan again without the cursor.",
    });
  }
  const { files = [], withPage = true } = "unmanaged" in context ? {} : await filesToScan(context, target, url);
  if (page !== undefined && files.length === 0) throw invalid("page", "page is for a PDF, and there is none here.");
  const form = format === "text" ? "text" : "html";
  const read =
    "unmanaged" in context
      ? await readUnmanagedContent(context, form, target)
      : withPage && page === undefined
        ? await readContent(context, form, target)
        : { text: "", limitations: [] };
  // This must come before Markdown escapes a secret, and before a cut divides one.
  const text = context.response.scrubber.text(read.text);
  const markdown = format === "markdown" && text ? new Markdown(text, target !== undefined) : undefined;
  let scanned: Scanned = { text, markdown };
  if (files.length > 0 && !("unmanaged" in context)) {
    const own = (await markdown?.upTo(LIMITS.viewChars, deadline))?.text ?? text;
    const inFiles = await readFiles(context, files, page, own !== "");
    read.limitations.push(...inFiles.limitations);
    scanned = {
      text: [own, context.response.scrubber.text(inFiles.text)].filter(Boolean).join("\n\n"),
      markdown: undefined,
    };
  }
  const id = context.runtime.ids.next("k");
  const part = await partOf(scanned, id, 0, maxChars, deadline);
  if (part.cursor) scans.put(owner, id, scanned);
  const limitations = [...new Set([...read.limitations, ...(markdown?.limitations ?? [])])];
  return { ...part, ...(limitations.length > 0 && { limitations }) };
}

async function partOf(
  scanned: Scanned,
  id: string,
  offset: number,
  maxChars: number,
  deadline: Deadline,
): Promise<Scan> {
  const { text, further = 0 } = (await scanned.markdown?.upTo(offset + maxChars, deadline)) ?? { text: scanned.text };
  const most = cut(text.slice(offset), maxChars);
  if (offset + most.length >= text.length) return { content: most };
  const gap = ["\n", ">", " "].map((mark) => most.lastIndexOf(mark) + 1).find((end) => end > maxChars * 0.8);
  const content = most.slice(0, gap);
  const end = offset + content.length;
  return { content, cursor: `${id}.${end}`, remaining_chars: text.length - end + further };
}

async function readContent(
  context: TabContext,
  format: ContentRequest["format"],
  target: string | undefined,
): Promise<Content> {
  const { tab, page, deadline } = context;
  return acrossDocuments(deadline, async () => {
    const children = new ChildFrames(context);
    let size = 0;
    const read = async (document: PageDocument, within: Deadline, node?: ContentRequest["target"]): Promise<string> => {
      await page.frames.registerChildFrames(document, within);
      const result = await withClosedRoots(document, within, () =>
        tab.callKernel(document, "content", { format, target: node }, within),
      );
      for (const limitation of result.limitations) children.limitations.add(limitation);
      size += result.text.length;
      const [head = "", ...tails] = result.text.split(FRAME_SLOT);
      let whole = head;
      for (const [index, tail] of tails.entries()) {
        if (size < LIMITS.viewChars) whole += await children.read(result.frames[index], 0, read);
        else children.limitations.add("The page is too long to scan its frames too: scan them by target.");
        whole += tail;
      }
      return whole;
    };
    return context.words.using({ targets: [target] }, async () => {
      const main = await context.mainDocument();
      const { document = main, node } = target === undefined ? {} : context.locate(main, target);
      return { text: await read(document, deadline, node), limitations: [...children.limitations] };
    });
  });
}
