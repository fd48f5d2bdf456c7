import { once } from "node:events";
import { join } from "node:path";
import { Worker } from "node:worker_threads";
import { Semaphore } from "async-mutex";
import type { PageDocument } from "../../browser/page/document.ts";
import type { TabContext } from "../../core/gate/tab-context.ts";
import { Deadline } from "../../primitives/deadline.ts";
import { advice, field, REQUEST_HELP, tool } from "../../protocol/advice.ts";
import { hasCode, invalid, PillionError } from "../../protocol/errors.ts";
import { PDF_TYPE } from "../../protocol/files.ts";
import { DURATIONS, LIMITS } from "../../protocol/limits.ts";
import type { PdfAnswer, PdfJob, PdfPicture, PdfText } from "./pdf-thread.ts";
import { type FileContent, type FileSource, withFile } from "./sources.ts";

/** Turns a file into text, or a page of a PDF into a picture. */

interface Loaded {
  bytes: Buffer;
  contentType: string;
}

const DOWNLOAD = tool("browser_interact", "download");
const SCREENSHOT = tool("browser_screenshot");
/** A PDF's header may come after some other bytes. */
const HEADER_WITHIN = 1_024;

/** A PDF that a tab shows is fetched once, and kept for as long as the tab shows it. */
const shown = new WeakMap<PageDocument, Loaded>();
/** One thread at a time, so that the memory limit holds for the whole daemon. */
const threads = new Semaphore(1);

export async function textOfFile(
  context: TabContext,
  source: FileSource,
  firstPage = 1,
): Promise<{ text: string; limitations: string[] }> {
  const { bytes, contentType } = await load(context, source);
  if (!isPdf(bytes, contentType) && !source.isShown) return { text: plainText(bytes), limitations: [] };
  const ms = Math.min(DURATIONS.pdfMs, context.deadline.waitBudgetMs) / 2;
  const job = { want: "text", bytes, page: firstPage, ms, maxChars: LIMITS.viewChars } as const;
  const { pages, count } = await inThread<PdfText>(job, context.deadline);
  const last = firstPage + pages.length - 1;
  const blank = pages.flatMap((text, index) => (text ? [] : firstPage + index));
  const see = advice`see a page with ${SCREENSHOT} and ${field("page")}, in a tab that shows the file.`;
  const subject = blank.length === pages.length ? "This PDF has" : `${blank.length} of its pages have`;
  const { response } = context;
  return {
    text: pages
      .map((text, index) => `--- Page ${firstPage + index} of ${count} ---\n${text || "(no text)"}`)
      .join("\n\n"),
    limitations: [
      ...(blank.length > 0 ? [`${subject} no text, and may be scanned: ${response.word(see)}`] : []),
      ...(last < count ? [response.word(advice`The text ends at page ${last}: go on with ${field("page")}.`)] : []),
    ],
  };
}

export async function pictureOfPdf(context: TabContext, source: FileSource, page: number): Promise<PdfPicture> {
  const { bytes } = await load(context, source);
  return inThread<PdfPicture>({ want: "picture", bytes, page }, context.deadline);
}

async function load(context: TabContext, source: FileSource): Promise<Loaded> {
  const document = source.isShown && source.document;
  const loaded = (document && shown.get(document)) ?? (await withFile(context, source, readWhole));
  if (document && !isPdf(loaded.bytes, loaded.contentType)) {
    throw unreadable("The server did not send the PDF a second time, as with a link that works only once.").with({
      recovery: advice`Get a new link and use ${DOWNLOAD} on it, or let the person save the file: ${REQUEST_HELP}.`,
    });
  }
  if (document) shown.set(document, loaded);
  return loaded;
}

async function readWhole({ body, contentType }: FileContent): Promise<Loaded> {
  const pieces: Uint8Array[] = [];
  let size = 0;
  for await (const piece of body) {
    size += piece.length;
    if (size > LIMITS.readFileBytes) throw tooLarge(`The file has more than ${LIMITS.readFileBytes / 2 ** 20} MiB.`);
    pieces.push(piece);
  }
  return { bytes: Buffer.concat(pieces), contentType };
}

function isPdf(bytes: Buffer, contentType: string): boolean {
  return contentType === PDF_TYPE || bytes.subarray(0, HEADER_WITHIN).includes("%PDF-");
}

function plainText(bytes: Buffer): string {
  const isUtf16 = bytes[0] === 0xff && bytes[1] === 0xfe;
  if (!isUtf16 && bytes.subarray(0, HEADER_WITHIN).includes(0)) throw unreadable("The file is neither text nor a PDF.");
  const text = new TextDecoder(isUtf16 ? "utf-16le" : "utf-8").decode(bytes);
  if (text.length > LIMITS.viewChars) throw tooLarge(`The file has more than ${LIMITS.viewChars} characters.`);
  // Spreadsheets still write Western European text in one byte a letter.
  return text.includes("\uFFFD") && !bytes.includes("\uFFFD") ? new TextDecoder("windows-1252").decode(bytes) : text;
}

function unreadable(message: string): PillionError {
  return new PillionError("ACTION_FAILED", message, {
    reason: "file_unreadable",
    recovery: advice`Save it with ${DOWNLOAD}, and tell the person.`,
  });
}

function tooLarge(message: string): PillionError {
  return new PillionError("LIMIT_EXCEEDED", message, { reason: "file", recovery: advice`Save it with ${DOWNLOAD}.` });
}

/** A PDF can be made to take any time and memory, so it is opened in a thread that has limits and is then ended. */
async function inThread<Result>(job: PdfJob, deadline: Deadline): Promise<Result> {
  const work = threads.runExclusive(async () => {
    deadline.signal.throwIfAborted();
    const worker = new Worker(join(import.meta.dirname, "pdf.cjs"), { workerData: job, stdout: true, stderr: true });
    try {
      return await deadline.race(Deadline.within(DURATIONS.pdfMs, () => once(worker, "message")));
    } catch (error) {
      if (deadline.signal.aborted) throw error;
      throw hasCode(error, "TIMEOUT") ? tooLarge("The PDF takes too long to read.") : unreadable("The PDF is damaged.");
    } finally {
      void worker.terminate();
    }
  });
  const [answer] = (await deadline.race(work)) as [PdfAnswer<Result>];
  if (!("failure" in answer)) return answer;
  if (answer.failure === "no_such_page") throw invalid("page", `The PDF has ${answer.count} pages.`);
  if (answer.failure === "memory") throw tooLarge("The PDF takes too much memory to read.");
  throw unreadable(
    answer.failure === "encrypted" ? "The PDF is encrypted, and needs a password." : "The PDF is damaged.",
  );
}
