import { withClosedRoots } from "../../browser/page/closed-roots.ts";
import type { PageDocument } from "../../browser/page/document.ts";
import type { Call } from "../../core/gate/call-context.ts";
import { locate, mainDocument } from "../../core/tabs/documents.ts";
import type { ManagedTab } from "../../core/tabs/managed-tab.ts";
import type { Deadline } from "../../primitives/deadline.ts";
import { cut } from "../../primitives/text.ts";
import { PillionError } from "../../protocol/errors.ts";
import { FRAME_SLOT } from "../../protocol/kernel.ts";
import { LIMITS, SNAPSHOTS } from "../../protocol/limits.ts";
import type { ContentRequest } from "../../protocol/reading.ts";
import { ChildFrames } from "./child-frames.ts";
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
const shelf = new SnapshotCache<Scanned>({ ...SNAPSHOTS, perOwner: 2 });

export async function scan(call: Call, { format, maxChars, target, cursor }: ScanOptions): Promise<Scan> {
  const { runtime, deadline } = call;
  const found = await call.taskOrOrdinaryTab();
  const owner = ownerKey(call.session.id, found.id);
  if (cursor !== undefined) {
    const [, id = "", offset] = /^(\w+)\.(\d{1,9})$/.exec(cursor) ?? [];
    const kept = shelf.get(owner, id);
    if (kept) return partOf(kept, id, Number(offset), maxChars, deadline);
    throw new PillionError("NOT_FOUND", "This cursor is not one of this tab's latest scans, or has expired.", {
      reason: "cursor",
      recovery: "Scan again without the cursor.",
    });
  }
  const form = format === "text" ? "text" : "html";
  const read =
    "control" in found
      ? await readContent(found, form, target, deadline)
      : await readUnmanagedContent(call, found, form, target);
  // Before Markdown escapes a secret, and before a cut halves one.
  const text = runtime.scrubber.text(read.text);
  const markdown = format === "markdown" ? new Markdown(text, target !== undefined) : undefined;
  const id = runtime.ids.next("k");
  const part = await partOf({ text, markdown }, id, 0, maxChars, deadline);
  if (part.cursor) shelf.put(owner, id, { text, markdown });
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
  tab: ManagedTab,
  format: ContentRequest["format"],
  target: string | undefined,
  deadline: Deadline,
): Promise<Content> {
  const page = await tab.usable(deadline);
  return acrossDocuments(deadline, async () => {
    const children = new ChildFrames(tab, page, deadline);
    let size = 0;
    const read = async (document: PageDocument, within: Deadline, node?: ContentRequest["target"]): Promise<string> => {
      await page.frames.registerChildFrames(document, within);
      const passed = await withClosedRoots(document, within, () =>
        tab.callKernel(document, "content", { format, target: node }, within),
      );
      for (const limitation of passed.limitations) children.limitations.add(limitation);
      size += passed.text.length;
      const [head = "", ...tails] = passed.text.split(FRAME_SLOT);
      let whole = head;
      for (const [index, tail] of tails.entries()) {
        if (size < LIMITS.viewChars) whole += await children.read(passed.frames[index], 0, read);
        else children.limitations.add("The page is too long to scan its frames too: scan them by target.");
        whole += tail;
      }
      return whole;
    };
    const main = await mainDocument(tab, page, deadline);
    const { document = main, node } = target === undefined ? {} : locate(tab, main, target);
    return { text: await read(document, deadline, node), limitations: [...children.limitations] };
  });
}
