import {
  closeSync,
  existsSync,
  fstatSync,
  fsyncSync,
  openSync,
  readSync,
  statSync,
  truncateSync,
  writeFileSync,
} from "node:fs";
import type * as z from "zod";
import { toJson } from "../../primitives/text.ts";
import { OWNER_ONLY } from "../disk.ts";
import { ifPresent, onDisk } from "./files.ts";

const NEWLINE = 0x0a;
const CHUNK_BYTES = 8192;

export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

export function toLines(entries: readonly unknown[]): string {
  return entries.map((entry) => `${toJson(entry)}\n`).join("");
}

/** Where a line is in its file. */
export interface ByteRange {
  start: number;
  end: number;
}

interface Line<Entry> {
  /** Undefined if the line is damaged. */
  entry: Entry | undefined;
  range: ByteRange;
}

/** A file of one JSON value a line, which grows only at its end and is read from there. */
export class NdjsonFile<Entry> {
  readonly path: string;
  readonly #schema: z.ZodType<Entry>;

  constructor(path: string, schema: z.ZodType<Entry>) {
    this.path = path;
    this.#schema = schema;
  }

  /** On return the operating system has the line, so it outlives this process. On failure the file is as it was. */
  append(entry: Entry, { flush } = { flush: false }): ByteRange {
    return onDisk(this.path, () => {
      const fd = openSync(this.path, "a+", OWNER_ONLY);
      const { size } = fstatSync(fd);
      try {
        // A torn last line is closed off rather than cut away: it stays as evidence and spoils nothing after it.
        const torn = size > 0 && readAt(fd, size - 1, 1)[0] !== NEWLINE;
        writeFileSync(fd, `${torn ? "\n" : ""}${toLines([entry])}`);
        if (flush) fsyncSync(fd);
        return { start: size, end: fstatSync(fd).size };
      } catch (thrown) {
        // By path, because Windows cannot truncate through a handle opened for appending.
        truncateSync(this.path, size);
        throw thrown;
      } finally {
        closeSync(fd);
      }
    });
  }

  /** Yields undefined for a line that cannot be read. It reads no further back than the caller goes. */
  *newestFirst(): Generator<Entry | undefined> {
    for (const { entry } of this.linesNewestFirst()) yield entry;
  }

  *linesNewestFirst(): Generator<Line<Entry>> {
    let pieces: Buffer[] = [];
    for (let end = ifPresent(this.path, () => statSync(this.path).size) ?? 0; end > 0; end -= CHUNK_BYTES) {
      const start = Math.max(0, end - CHUNK_BYTES);
      let chunk = this.#readRange(start, end);
      for (let at = chunk.lastIndexOf(NEWLINE); at >= 0; at = chunk.lastIndexOf(NEWLINE)) {
        yield* this.#decode([chunk.subarray(at + 1), ...pieces], start + at + 1);
        pieces = [];
        chunk = chunk.subarray(0, at);
      }
      pieces.unshift(chunk);
    }
    yield* this.#decode(pieces, 0);
  }

  /** Undefined if the file no longer has a readable line there. */
  readAt({ start, end }: ByteRange): Entry | undefined {
    return existsSync(this.path) ? this.#parse(this.#readRange(start, end)) : undefined;
  }

  /** Every readable entry, oldest first, and how many lines were not. */
  read(): { entries: Entry[]; damaged: number } {
    const lines = [...this.newestFirst()].reverse();
    const entries = lines.filter((line) => line !== undefined);
    return { entries, damaged: lines.length - entries.length };
  }

  /** No descriptor stays open between chunks, as a listing has one reader under way for every workspace. */
  #readRange(start: number, end: number): Buffer {
    return onDisk(this.path, () => {
      const fd = openSync(this.path, "r");
      try {
        return readAt(fd, start, end - start);
      } finally {
        closeSync(fd);
      }
    });
  }

  *#decode(pieces: Buffer[], start: number): Generator<Line<Entry>> {
    const bytes = Buffer.concat(pieces);
    if (bytes.length > 0) yield { entry: this.#parse(bytes), range: { start, end: start + bytes.length } };
  }

  #parse(bytes: Buffer): Entry | undefined {
    return this.#schema.safeParse(parseJson(bytes.toString())).data;
  }
}

function readAt(fd: number, position: number, length: number): Buffer {
  const buffer = Buffer.allocUnsafe(length);
  return buffer.subarray(0, readSync(fd, buffer, 0, length, position));
}
