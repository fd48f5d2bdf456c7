import { invalid, PillionError } from "../../protocol/errors.ts";
import type { FileFacts, UploadApi } from "../../protocol/files.ts";
import { requireNoPerson } from "../person/presence.ts";

/** Files on their way into the page. Their content is held as blobs, which the browser keeps outside the page's heap. */

let staged: (FileFacts & { parts: Blob[] })[] = [];
let chooser: HTMLInputElement | undefined;

export function isFileInput(node: unknown): node is HTMLInputElement {
  return node instanceof HTMLInputElement && node.type === "file";
}

export function stagedTransfer(): DataTransfer {
  const transfer = new DataTransfer();
  for (const { parts, name, type, lastModified } of staged)
    transfer.items.add(new File(parts, name, { type, lastModified }));
  return transfer;
}

export function requireRoom(input: HTMLInputElement, count: number): void {
  if (count > 1 && !input.multiple) throw invalid("files", "This input takes one file only.");
}

export function setFiles(input: HTMLInputElement): void {
  input.files = stagedTransfer().files;
  input.dispatchEvent(new Event("input", { bubbles: true, composed: true }));
  input.dispatchEvent(new Event("change", { bubbles: true }));
}

function decode(base64: string): Uint8Array<ArrayBuffer> {
  // Browsers have this from version 140.
  const native = Reflect.get(Uint8Array, "fromBase64");
  if (native) return native(base64);
  const binary = atob(base64);
  const bytes = new Uint8Array(new ArrayBuffer(binary.length));
  for (let index = 0; index < binary.length; index++) bytes[index] = binary.charCodeAt(index);
  return bytes;
}

/** Behind a tunnel the same path may be another file, and a browser run by another user may see it but not read it. */
async function isReadableAs({ size, lastModified }: FileFacts, file: File | undefined): Promise<boolean> {
  if (file?.size !== size || Math.abs(file.lastModified - lastModified) > 1) return false;
  return file
    .slice(0, 1)
    .arrayBuffer()
    .then(Boolean, () => false);
}

export const uploadApi: UploadApi = {
  stageFiles(files) {
    staged = files.map((facts) => ({ ...facts, parts: [] }));
    chooser = undefined;
  },
  stageChunk({ file, index, base64 }) {
    const parts = staged[file]?.parts;
    if (parts) parts[index] = new Blob([decode(base64)]);
  },
  requireStaged() {
    if (staged.some(({ parts, size }) => parts.reduce((sum, part) => sum + part.size, 0) !== size))
      throw new PillionError("LIMIT_EXCEEDED", "The page has no room for these files.", { reason: "files" });
  },
  async stageFrom(input) {
    const found = isFileInput(input) ? [...(input.files ?? [])] : [];
    const verdicts = await Promise.all(staged.map((facts, index) => isReadableAs(facts, found[index])));
    if (verdicts.includes(false)) return false;
    staged = staged.map((facts, index) => ({ ...facts, parts: found.slice(index, index + 1) }));
    return true;
  },
  noteChooser(input) {
    chooser = isFileInput(input) ? input : undefined;
  },
  answerChooser({ interventions }) {
    requireNoPerson(interventions);
    if (!chooser) throw new PillionError("TARGET_MISSING", "The chooser's input has gone.", { reason: "node_gone" });
    requireRoom(chooser, staged.length);
    setFiles(chooser);
  },
};
