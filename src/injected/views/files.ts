import type { FileApi } from "../../protocol/files.ts";
import type { NodeTarget } from "../../protocol/kernel.ts";
import type { Dom } from "../dom/dom.ts";

/** What the daemon needs of a page to read or save the files that it shows or links to. */

const PIECE_BYTES = 3 * 1024 * 1024;

export function fileBehind({ refs, frames }: Dom, target: NodeTarget): ReturnType<FileApi["fileBehind"]> {
  const element = refs.resolve(target);
  const link = element instanceof HTMLAnchorElement ? element : undefined;
  return { frameId: frames.idOf(element), href: link?.href, name: link?.download, type: link?.type };
}

export async function readBlob({ url, offset }: { url: string; offset: number }): ReturnType<FileApi["readBlob"]> {
  const blob = await fetch(url).then(
    (response) => response.blob(),
    () => undefined,
  );
  if (!blob) return null;
  const reader = new FileReader();
  await new Promise((resolve) => {
    reader.onloadend = resolve;
    reader.readAsDataURL(blob.slice(offset, offset + PIECE_BYTES));
  });
  return { base64: String(reader.result).split(",")[1] ?? "", size: blob.size, type: blob.type };
}
