import { readFileSync } from "node:fs";
import { join } from "node:path";
import { parentPort, workerData } from "node:worker_threads";
import { type PDFiumDocument, PDFiumLibrary } from "@hyzyla/pdfium";
import { PNG } from "pngjs";
import { messageOf } from "../../protocol/errors.ts";
import { LIMITS } from "../../protocol/limits.ts";

/** The entry point of the thread that opens one PDF with PDFium, the browser's own PDF engine, built as WebAssembly. */

export type PdfJob = { bytes: Uint8Array; page: number } & (
  | { want: "text"; ms: number; maxChars: number }
  | { want: "picture" }
);

/** `pages` start at the one that was asked for, and end where the time or the characters ran out. */
export interface PdfText {
  pages: string[];
  count: number;
}

export interface PdfPicture {
  png: Uint8Array;
  width: number;
  height: number;
  count: number;
}

export type PdfAnswer<Result> =
  (Result & object) | { failure: "encrypted" | "damaged" | "memory" } | { failure: "no_such_page"; count: number };

/** Small print can be read at this size, and models scale a larger picture down. */
const LONG_SIDE = 1_500;
const WASM_PAGE_BYTES = 65_536;

declare const WebAssembly: { Memory: { prototype: { buffer: ArrayBuffer; grow(pages: number): number } } };

let ranOutOfMemory = false;

/** A thread's resource limits do not cover WebAssembly's memory. */
function limitMemory(): void {
  const { prototype } = WebAssembly.Memory;
  const { grow } = prototype;
  prototype.grow = function (pages: number): number {
    if (this.buffer.byteLength + pages * WASM_PAGE_BYTES <= LIMITS.pdfMemoryBytes) return grow.call(this, pages);
    ranOutOfMemory = true;
    throw new RangeError("The PDF's memory limit is reached.");
  };
}

function textOf(document: PDFiumDocument, { page, ms, maxChars }: Extract<PdfJob, { want: "text" }>): PdfText {
  const count = document.getPageCount();
  const endsAt = performance.now() + ms;
  const pages: string[] = [];
  let chars = 0;
  do {
    const text = document.getPage(page - 1 + pages.length).getText();
    // PDFium marks a hyphen at the end of a line with a control character.
    pages.push(
      text
        .slice(0, maxChars)
        .replaceAll("\r\n", "\n")
        .replaceAll(/[^\P{Cc}\n\t]|\uFFFE/gu, "-")
        .trim(),
    );
    chars += text.length;
  } while (page + pages.length <= count && chars < maxChars && performance.now() < endsAt);
  return { pages, count };
}

async function pictureOf(document: PDFiumDocument, number: number): Promise<PdfPicture> {
  const page = document.getPage(number - 1);
  const { originalWidth, originalHeight } = page.getOriginalSize();
  const scale = LONG_SIDE / Math.max(originalWidth, originalHeight);
  const { data, width, height } = await page.render({ scale, render: "bitmap", renderFormFields: true });
  const png = Object.assign(new PNG(), { width, height, data: Buffer.from(data) });
  return { png: PNG.sync.write(png, { deflateLevel: 3 }), width, height, count: document.getPageCount() };
}

async function run(job: PdfJob): Promise<PdfAnswer<PdfText | PdfPicture>> {
  limitMemory();
  const wasmBinary = new Uint8Array(readFileSync(join(import.meta.dirname, "pdfium.wasm"))).buffer;
  const library = await PDFiumLibrary.init({ wasmBinary });
  try {
    const document = await library.loadDocument(job.bytes);
    const count = document.getPageCount();
    if (job.page > count) return count > 0 ? { failure: "no_such_page", count } : { failure: "damaged" };
    const result = job.want === "text" ? textOf(document, job) : await pictureOf(document, job.page);
    return ranOutOfMemory ? { failure: "memory" } : result;
  } catch (error) {
    if (ranOutOfMemory) return { failure: "memory" };
    return { failure: /password|security/i.test(messageOf(error)) ? "encrypted" : "damaged" };
  }
}

void run(workerData).then((answer) => parentPort?.postMessage(answer));
