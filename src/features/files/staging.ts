import { createReadStream } from "node:fs";
import mime from "mime";
import type { PageDocument } from "../../browser/page/document.ts";
import { stageChunk, stageFilesByPath } from "../../browser/page/file-input.ts";
import type { ActionContext } from "../../core/gate/action-context.ts";
import { ignore } from "../../primitives/trace.ts";
import { invalid } from "../../protocol/errors.ts";
import type { SourceFile } from "../../store/file-roots.ts";
import { unusable } from "../../store/output-file.ts";
import { progressReporter } from "./saving.ts";

/** The browser spends more on each byte of a larger message. */
const CHUNK_BYTES = 192 * 1024;
const CHUNKS_IN_FLIGHT = 16;
/** Below this, copying costs next to nothing, and the page keeps the content whatever becomes of the file. */
const BY_PATH_FROM_BYTES = 4 * 1024 * 1024;

/** Brings files into a document's kernel, out of the page's sight. */
export async function stage(action: ActionContext, document: PageDocument, files: SourceFile[]): Promise<void> {
  const facts = files.map(({ name, bytes, modifiedMs }) => ({
    name,
    type: mime.getType(name) ?? "",
    lastModified: Math.floor(modifiedMs),
    size: bytes,
  }));
  const total = files.reduce((sum, { bytes }) => sum + bytes, 0);
  await document.call("stageFiles", facts, action.deadline);
  // A browser on another machine is told no paths.
  const byPath = total >= BY_PATH_FROM_BYTES && (await action.session.link(action.deadline)).mayBeLocal;
  if (
    byPath &&
    (await stageFilesByPath(
      document,
      files.map(({ path }) => path),
      action.deadline,
    ))
  )
    return;
  await stageByCopy(action, document, files, total);
}

async function stageByCopy(
  action: ActionContext,
  document: PageDocument,
  files: SourceFile[],
  total: number,
): Promise<void> {
  const report = progressReporter(action, "Uploading");
  const inFlight: Promise<unknown>[] = [];
  let done = 0;
  for (const [file, source] of files.entries()) {
    let index = 0;
    for await (const chunk of chunksOf(source)) {
      action.checkAccess();
      const sent = stageChunk(document, { file, index: index++, base64: chunk.toString("base64") }, action.deadline);
      sent.catch(ignore);
      if (inFlight.push(sent) >= CHUNKS_IN_FLIGHT) await inFlight.shift();
      done += chunk.length;
      report(done, total);
    }
  }
  await Promise.all(inFlight);
  await document.call("requireStaged", undefined, action.deadline);
}

async function* chunksOf({ path, bytes }: SourceFile): AsyncGenerator<Buffer> {
  let read = 0;
  try {
    // One byte more than is expected shows that the file has grown.
    for await (const chunk of createReadStream(path, { highWaterMark: CHUNK_BYTES, end: bytes })) {
      read += chunk.length;
      yield chunk;
    }
  } catch (error) {
    throw unusable("files", path, error);
  }
  if (read !== bytes) throw invalid("files", `${path} changed while it was being read.`);
}
