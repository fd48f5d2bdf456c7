import type { TabContext } from "../../core/gate/tab-context.ts";
import { advice, field, tool } from "../../protocol/advice.ts";
import { messageOf } from "../../protocol/errors.ts";
import { PDF_TYPE } from "../../protocol/files.ts";
import { type FileSource, fileAt, fileInFrame, isFileLink, shownPdfs, textOfFile } from "../documents/index.ts";
import type { Content } from "./scan.ts";

/** The files that a scan reads, beside the page or in its place. */

/** A page with more PDFs than this has the rest read by `target`. */
const MAX_EMBEDDED = 3;

type FindFile = () => Promise<FileSource>;

export function pdfNotice(context: TabContext): string[] {
  if (shownPdfs(context).length === 0) return [];
  const where = context.page.frames.main.contentType === PDF_TYPE ? "The tab" : "A frame";
  const ways = advice`${tool("browser_scan")} reads it, ${tool("browser_screenshot")} with ${field("page")} shows a page, and download saves it.`;
  return [`${where} shows a PDF: ${context.response.word(ways)}`];
}

export async function filesToScan(
  context: TabContext,
  target: string | undefined,
  url: string | undefined,
): Promise<{ files: FindFile[]; withPage: boolean }> {
  const { page, deadline } = context;
  if (url !== undefined) return { files: [async () => fileAt(context, url)], withPage: false };
  const main = await context.mainDocument();
  const isPdf = main.frame.contentType === PDF_TYPE;
  if (target === undefined || isPdf)
    return { files: shownPdfs(context).map((frame) => () => fileInFrame(page, frame)), withPage: !isPdf };
  const behind = await context.words.using({ targets: [target] }, async () => {
    const { document, node } = context.locate(await context.mainDocument(), target);
    await page.frames.registerChildFrames(document, deadline);
    return context.callKernel(document, "fileBehind", node);
  });
  const frame = shownPdfs(context).find(({ id }) => id === behind.frameId);
  if (frame) return { files: [() => fileInFrame(page, frame)], withPage: false };
  if (isFileLink(behind)) return { files: [async () => fileAt(context, behind.href ?? "")], withPage: false };
  return { files: [], withPage: true };
}

/** `besidePage` says that the scan has other content, so a file that cannot be read is only a limitation. */
export async function readFiles(
  context: TabContext,
  files: FindFile[],
  firstPage: number | undefined,
  besidePage: boolean,
): Promise<Content> {
  const texts: string[] = [];
  const limitations = files.length > MAX_EMBEDDED ? ["The page shows more PDFs: scan each by target."] : [];
  for (const find of files.slice(0, MAX_EMBEDDED)) {
    try {
      const read = await textOfFile(context, await find(), firstPage);
      texts.push(read.text);
      limitations.push(...read.limitations);
    } catch (error) {
      if (!besidePage || context.deadline.signal.aborted) throw error;
      limitations.push(`The PDF in a frame was not read. ${messageOf(error)}`);
    }
  }
  return { text: texts.join("\n\n"), limitations };
}
