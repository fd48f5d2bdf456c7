import { parse as parseDisposition } from "content-disposition";
import mime from "mime/lite";
import type { PageDocument } from "../../browser/page/document.ts";
import { withFetchedFile } from "../../browser/page/fetch-file.ts";
import { type FileResponse, fetchFailed } from "../../browser/page/fetching-tab.ts";
import type { Frame } from "../../browser/page/frames.ts";
import type { Page } from "../../browser/page/page.ts";
import type { TabContext } from "../../core/gate/tab-context.ts";
import { ignore } from "../../primitives/trace.ts";
import { advice, REQUEST_HELP, tool } from "../../protocol/advice.ts";
import { invalid } from "../../protocol/errors.ts";
import { PDF_TYPE } from "../../protocol/files.ts";

/** Gets at the files that a tab shows or links to, which are not web pages: PDFs above all. */

export interface FileSource {
  url: string;
  /** The document that shows the file or links to it. A `blob:` address means something only there. */
  document: PageDocument | undefined;
  /** Set if `document` is the file itself. */
  isShown?: true;
}

export interface FileContent extends Omit<FileResponse, "disposition"> {
  /** Safe to use as the name of a file. */
  name: string;
}

const READABLE_FILE = /\.(?:pdf|csv|tsv|json|txt)$/i;
const MAX_NAME_LENGTH = 120;

/** The frames that show a PDF. The viewer repeats the file in a frame of its own, which is left out. */
export function shownPdfs(context: TabContext): Frame[] {
  const { frames } = context.page;
  const isInViewer = (frame: Frame): boolean => {
    const parent = frames.get(frame.parentId ?? "");
    return parent !== undefined && (parent.contentType === PDF_TYPE || isInViewer(parent));
  };
  return frames.all.filter((frame) => frame.contentType === PDF_TYPE && !isInViewer(frame) && context.mayRead(frame));
}

/** Whether a link says that it leads to a file. Any other might do something when it is requested. */
export function isFileLink({
  href = "",
  name = "",
  type = "",
}: {
  href?: string;
  name?: string;
  type?: string;
}): boolean {
  if (!URL.canParse(href)) return false;
  const { protocol, pathname } = new URL(href);
  return protocol === "blob:" || type === PDF_TYPE || READABLE_FILE.test(pathname) || READABLE_FILE.test(name);
}

export function fileAt({ page }: TabContext, url: string): FileSource {
  if (!/^(?:https?|blob|data):/.test(url)) throw invalid("url", "url must be an http, https, blob or data address.");
  return { url, document: page.frames.main.document };
}

/** The browser does not give out what its viewer shows, so the file is requested again, unless it answered a form. */
export async function fileInFrame(page: Page, frame: Frame): Promise<FileSource> {
  const method = page.requests.methodFor(frame.id, frame.url);
  const mayBePosted = method ? method !== "GET" : frame === page.frames.main && (await page.navigation.cameByForm());
  if (!mayBePosted || !frame.url.startsWith("http")) return { url: frame.url, document: frame.document, isShown: true };
  throw fetchFailed(
    "This file was the answer to a form, and is not requested again, as that could repeat its effect.",
    {
      reason: "posted_file",
      recovery: advice`If the form may be sent twice, go back and use ${tool("browser_interact", "download")} on its button. Otherwise let the person save it: ${REQUEST_HELP}.`,
    },
  );
}

/** Lets `use` read a file, fetched with the browser's cookies under the site lists. */
export async function withFile<Result>(
  context: TabContext,
  { url, document }: FileSource,
  use: (content: FileContent) => Promise<Result>,
): Promise<Result> {
  const { session, runtime, tab, page, deadline } = context;
  const named = ({ disposition, ...response }: FileResponse): Promise<Result> =>
    use({ ...response, name: fileName(response, disposition) });
  if (url.startsWith("blob:")) return named(await blobAt(context, url, document));
  if (url.startsWith("data:")) return named(await decoded(url));
  const referrer = page.frames.main.url.startsWith("http") ? page.frames.main.url : undefined;
  const requireSite = (each: string): void => {
    runtime.requireSite(each);
    tab.policies.requireOnlyReads(each);
  };
  const request = { url, referrer, claim: tab.claim, requireSite };
  return withFetchedFile(await session.link(deadline), request, deadline, (response) => {
    if (response.mayBeCut)
      context.response.warn(
        "This server's answer does not show where the file ends, so it may be cut short: check it.",
      );
    return named(response);
  });
}

async function blobAt(context: TabContext, address: string, document: PageDocument | undefined): Promise<FileResponse> {
  const [url = ""] = address.split("#");
  const read = async (offset: number): Promise<{ piece: Buffer; size: number; type: string }> => {
    const found = document && (await context.callKernel(document, "readBlob", { url, offset }));
    if (found) return { ...found, piece: Buffer.from(found.base64, "base64") };
    throw fetchFailed("The page has let go of this file, or does not allow it to be read.", {
      recovery: advice`Use ${tool("browser_interact", "download")} on the control that makes the file.`,
    });
  };
  const first = await read(0);
  async function* body(): AsyncGenerator<Buffer> {
    yield first.piece;
    for (let offset = first.piece.length; offset < first.size; offset += first.piece.length)
      yield (await read(offset)).piece;
  }
  return { url, contentType: first.type, disposition: undefined, body: body() };
}

async function decoded(url: string): Promise<FileResponse> {
  const response = await fetch(url).catch(() => Promise.reject(invalid("url", "The data address is malformed.")));
  const [contentType = ""] = (response.headers.get("content-type") ?? "").split(";");
  async function* body(): AsyncGenerator<Uint8Array> {
    yield new Uint8Array(await response.arrayBuffer());
  }
  return { url, contentType, disposition: undefined, body: body() };
}

function fileName({ url, contentType }: Pick<FileResponse, "url" | "contentType">, disposition = "inline"): string {
  let given: string | undefined;
  try {
    given = parseDisposition(disposition).parameters.filename;
    if (url.startsWith("http")) given ??= decodeURIComponent(new URL(url).pathname.split("/").at(-1) ?? "");
  } catch (error) {
    ignore(error);
  }
  const name =
    (given ?? "")
      .replace(/[\p{Cc}/\\:*?"<>|]/gu, "_")
      .slice(-MAX_NAME_LENGTH)
      .replace(/^[.\s]+/, "") || "download";
  const ending = mime.getExtension(contentType);
  return ending && !name.includes(".") ? `${name}.${ending}` : name;
}
