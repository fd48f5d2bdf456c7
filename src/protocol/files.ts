import type { NodeTarget } from "./kernel.ts";

/** Uploads as the kernel sees them, and downloads as the links do. */

export const PDF_TYPE = "application/pdf";

export function isWebPage(contentType: string): boolean {
  // A new tab's blank page has no type.
  return /^(?:$|text\/html|application\/xhtml)/.test(contentType);
}

export interface FileApi {
  /** The frame that a node holds, or where it leads if it is a link. `name` is that of its `download` attribute. */
  fileBehind(target: NodeTarget): { frameId: string | null; href?: string; name?: string; type?: string };
  /** A piece of a blob of this page. Null if it cannot be read. */
  readBlob(request: { url: string; offset: number }): Promise<{ base64: string; size: number; type: string } | null>;
}

export interface UploadIntent {
  kind: "upload";
  mode: "input" | "drop";
  count: number;
  /** Until the files are staged, the target is only checked. */
  staged: boolean;
}

export interface FileFacts {
  name: string;
  type: string;
  lastModified: number;
  size: number;
}

export interface Chunk {
  file: number;
  index: number;
  base64: string;
}

/** Files wait in the kernel's world, where the page cannot see them, until an action hands them over. */
export interface UploadApi {
  /** Starts afresh with these files, as yet without content. An empty list lets go of the last ones. */
  stageFiles(files: FileFacts[]): void;
  stageChunk(chunk: Chunk): void;
  /** Throws unless every file has come whole. */
  requireStaged(): void;
  /** Takes the content from a scratch input that the browser has filled. False if it did not find the same files. */
  stageFrom(input: unknown): Promise<boolean>;
  /** Names the input whose chooser a click has opened. */
  noteChooser(input: unknown): void;
  answerChooser(request: { interventions: number }): void;
}

/** What has become of the download that is expected of a tab. */
export type DownloadState =
  | { stage: "expected" }
  /** One has begun that may be the person's, and is left alone. */
  | { stage: "undecidable" }
  | ({ url: string; name: string; received: number; total: number } & (
      | { stage: "running"; path?: string | undefined }
      | { stage: "failed"; cause: string }
      /** A browser before version 137 may not say where the file is. */
      | { stage: "complete"; path: string | undefined }
    ));

/** The download that a click is about to cause. */
export interface ExpectedDownload {
  /** The state, as soon as it has changed or after a moment. */
  next(): Promise<DownloadState>;
  /** From now on no download is taken for this one. */
  stopExpecting(): Promise<DownloadState>;
  /** Cancels it if it still runs, and deletes the browser's copy unless that is the only one. */
  end(keepsFile: boolean): Promise<void>;
}

/** A download that a tab has begun. Without `name`, it is known only that the tab has asked for `url`, which may be one. */
export interface DownloadNotice {
  url: string;
  name?: string;
  /** When, by `Date.now()`. */
  at: number;
  /** A reply has said that it is running. */
  reported?: true;
}

/** The browser lists a download a moment before the tab says that it has begun. */
export const NOTICE_LAG_MS = 500;

/** How long `next` waits for a change. */
export const DOWNLOAD_POLL_MS = 250;
