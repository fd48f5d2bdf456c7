import type { Deadline } from "../../browser/deadline.ts";
import { withClosedRoots } from "../../browser/tab/closed-roots.ts";
import type { PageDocument } from "../../browser/tab/document.ts";
import { PillionError } from "../../contract/errors.ts";
import { FRAME_SLOT } from "../../contract/kernel.ts";
import { LIMITS, SNAPSHOTS } from "../../contract/limits.ts";
import type { ContentRequest } from "../../contract/reading.ts";
import { cut } from "../../contract/text.ts";
import type { Call } from "../call.ts";
import type { TaskTab } from "../tabs/task-tab.ts";
import { locate, mainDocument } from "../targets.ts";
import { ChildFrames } from "./child-frames.ts";
import { toMarkdown } from "./markdown.ts";
import { Shelf } from "./shelf.ts";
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

/** A page is converted once, and its parts are served from here, so that they join up whatever it does meanwhile. */
const shelf = new Shelf<{ text: string }>({ ...SNAPSHOTS, perOwner: 2 });

export async function scan(call: Call, { format, maxChars, target, cursor }: ScanOptions): Promise<Scan> {
  const { runtime, deadline } = call;
  const found = await call.taskOrOrdinaryTab();
  const owner = ownerKey(call.session.id, found.id);
  if (cursor !== undefined) {
    const [, id = "", offset] = /^(\w+)\.(\d{1,9})$/.exec(cursor) ?? [];
    const kept = shelf.get(owner, id);
    if (kept) return partOf(kept.text, id, Number(offset), maxChars);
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
  const scrubbed = runtime.scrubber.text(read.text);
  const { text, limitations } =
    format === "markdown"
      ? await toMarkdown({ html: scrubbed, whole: target !== undefined }, deadline)
      : { text: scrubbed, limitations: [] };
  const id = runtime.ids.next("k");
  if (text.length > maxChars) shelf.put(owner, id, { text });
  const told = [...new Set([...read.limitations, ...limitations])];
  return { ...partOf(text, id, 0, maxChars), ...(told.length > 0 && { limitations: told }) };
}

function partOf(text: string, id: string, offset: number, maxChars: number): Scan {
  const most = cut(text.slice(offset), maxChars);
  if (offset + most.length >= text.length) return { content: most };
  const gap = ["\n", ">", " "].map((mark) => most.lastIndexOf(mark) + 1).find((end) => end > maxChars * 0.8);
  const content = most.slice(0, gap);
  const end = offset + content.length;
  return { content, cursor: `${id}.${end}`, remaining_chars: text.length - end };
}

async function readContent(
  task: TaskTab,
  format: ContentRequest["format"],
  target: string | undefined,
  deadline: Deadline,
): Promise<Content> {
  const tab = await task.usable(deadline);
  return acrossDocuments(deadline, async () => {
    const children = new ChildFrames(task, tab, deadline);
    let size = 0;
    const read = async (document: PageDocument, within: Deadline, node?: ContentRequest["target"]): Promise<string> => {
      await tab.frames.introduceChildren(document, within);
      const passed = await withClosedRoots(document, within, () =>
        task.ask(document, "content", { format, target: node }, within),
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
    const main = await mainDocument(task, tab, deadline);
    const { document = main, node } = target === undefined ? {} : locate(task, main, target);
    return { text: await read(document, deadline, node), limitations: [...children.limitations] };
  });
}
