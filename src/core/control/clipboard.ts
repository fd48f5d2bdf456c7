import type { ClipboardContent } from "../../protocol/bridge.ts";

/** A session's own clipboard. It is kept in memory only, and has nothing to do with the person's. */
export class SessionClipboard {
  #content: ClipboardContent = {};
  #origin: string | undefined;
  #unreported = false;

  get content(): ClipboardContent {
    return this.#content;
  }

  put(content: ClipboardContent, url: string): void {
    this.#content = content;
    this.#origin = originOf(url);
    this.#unreported = true;
  }

  /** What a page may read without the agent pasting: only what its own origin has copied. */
  readableAt(url: string): ClipboardContent | undefined {
    const isOwn = this.#origin !== undefined && this.#origin === originOf(url);
    return isOwn || Object.keys(this.#content).length === 0 ? this.#content : undefined;
  }

  /** The text that has been copied since a reply last said so. */
  takeUnreported(): string | undefined {
    if (!this.#unreported) return undefined;
    this.#unreported = false;
    return this.#content["text/plain"] ?? "";
  }
}

function originOf(url: string): string | undefined {
  const origin = URL.canParse(url) ? new URL(url).origin : "null";
  return origin === "null" ? undefined : origin;
}
