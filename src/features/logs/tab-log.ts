import { onPageMessage } from "../../browser/page/console.ts";
import type { Frame } from "../../browser/page/frames.ts";
import type { Page } from "../../browser/page/page.ts";
import type { ManagedTab } from "../../core/tabs/managed-tab.ts";
import { clip, cut } from "../../primitives/text.ts";
import { invalid } from "../../protocol/errors.ts";
import { LIMITS } from "../../protocol/limits.ts";
import { type RequestLine, requestLine } from "./network.ts";

export const LOG_KINDS = ["console", "error", "request", "bridge", "dialog"] as const;
type Kind = (typeof LOG_KINDS)[number];

interface Message {
  /** The console's method, or the dialog's type. */
  level?: string;
  text: string;
  /** The script and line that it came from. */
  location?: string | undefined;
}

export type LogEntry = { kind: Kind; at: string } & Partial<Message & RequestLine>;

export interface LogQuery {
  cursor?: string | undefined;
  kinds?: Kind[] | undefined;
  query?: string | undefined;
  limit: number;
}

export interface LogPage {
  entries: LogEntry[];
  /** Continues after these entries, now or later. */
  cursor: string;
  more?: string;
  gap?: string;
}

/** A message is kept longer than it is shown, so that a secret learnt later is still whole where the cut falls. */
const KEPT_LENGTH = LIMITS.logText + 500;
const REPLY_CHARS = 20_000;

const logs = new WeakMap<ManagedTab, TabLog>();

function locationOf(frame: { url?: string; lineNumber: number } | undefined): string | undefined {
  return frame?.url ? `${cut(frame.url, KEPT_LENGTH)}:${frame.lineNumber + 1}` : undefined;
}

/** What one tab has logged, in memory only. Each kind has its own bound, so that chatter drives out no error. */
class TabLog {
  readonly #tab: ManagedTab;
  /** Tells this log's cursors from those of another tab or an earlier daemon. */
  readonly #id: string;
  readonly #kept = new Map(LOG_KINDS.map((kind) => [kind, { entries: [] as [number, LogEntry][], dropped: 0 }]));
  #serial = 0;
  #lastMessageAt = 0;

  constructor(tab: ManagedTab) {
    this.#tab = tab;
    this.#id = tab.owner.runtime.ids.next("l");
    tab.onAttach((page) => this.#follow(page));
  }

  #follow(page: Page): Promise<unknown> {
    const { scrubber } = this.#tab.owner.runtime;
    page.requests.on("ended", (request) =>
      this.#add(
        page,
        "request",
        requestLine(request, (url) => scrubber.text(url)),
      ),
    );
    page.on("dialog", ({ type, message }) =>
      this.#add(page, "dialog", { level: type, text: cut(message, KEPT_LENGTH) }),
    );
    // The browser repeats old messages to each new attachment.
    const loggedUntil = this.#lastMessageAt;
    return onPageMessage(page, ({ kind, level, text, source, timestamp }) => {
      if (timestamp !== undefined && timestamp <= loggedUntil) return;
      if (kind === "bridge" && !this.#tab.policies.values.bridge) return;
      this.#lastMessageAt = Math.max(this.#lastMessageAt, timestamp ?? 0);
      this.#add(page, kind, { level, text: cut(text, KEPT_LENGTH), location: locationOf(source) }, timestamp);
    });
  }

  #add(page: Page, kind: Kind, fields: Message | RequestLine, at: number = Date.now()): void {
    const { control, owner, adoption } = this.#tab;
    const { main, documents } = page.frames;
    const isDenied = ({ url }: Frame): boolean => /^https?:/.test(url) && !owner.runtime.mayShow(url);
    const forbidden =
      owner.runtime.config.lastValid().sites.restricted &&
      [main, ...documents.map(({ frame }) => frame)].some(isDenied);
    // During a help request the person is typing secrets, which a page may log key by key.
    const typing = control.help !== undefined && (kind === "console" || kind === "bridge");
    const buffer = this.#kept.get(kind);
    if (!buffer || forbidden || typing || adoption?.suspension) return;
    // A text that has been cut keeps the whole message alive until it is copied.
    buffer.entries.push([++this.#serial, { kind, at: new Date(at).toISOString(), ...structuredClone(fields) }]);
    if (buffer.entries.length > LIMITS.logEntries) buffer.dropped = buffer.entries.shift()?.[0] ?? 0;
  }

  read({ cursor, kinds = [...LOG_KINDS], query, limit }: LogQuery): LogPage {
    const after = this.#positionOf(cursor);
    const buffers = [...new Set(kinds)].flatMap((kind) => this.#kept.get(kind) ?? []);
    const due = buffers
      .flatMap(({ entries }) => entries.filter(([serial]) => serial > after))
      .sort(([a], [b]) => a - b);
    const gap = buffers.some(({ dropped }) => dropped > after) && { gap: "Older entries have been dropped." };
    const entries: LogEntry[] = [];
    let room = REPLY_CHARS;
    for (const [serial, kept] of due) {
      const entry = this.#shown(kept);
      // The search comes after the scrubbing, or it could spell a secret out.
      if (query && !`${entry.text ?? entry.url}`.toLowerCase().includes(query.toLowerCase())) continue;
      room -= JSON.stringify(entry).length;
      if (entries.length >= limit || (room < 0 && entries.length > 0))
        return { entries, cursor: `${this.#id}.${serial - 1}`, more: "Call again with this cursor.", ...gap };
      entries.push(entry);
    }
    return { entries, cursor: `${this.#id}.${this.#serial}`, ...gap };
  }

  #shown(entry: LogEntry): LogEntry {
    const { scrubber } = this.#tab.owner.runtime;
    const { text } = entry;
    return { ...scrubber.json(entry), ...(text && { text: clip(scrubber.body(text), LIMITS.logText) }) };
  }

  #positionOf(cursor: string | undefined): number {
    if (cursor === undefined) return 0;
    const [, id, position] = /^(\w+)\.(\d+)$/.exec(cursor) ?? [];
    if (id === this.#id) return Number(position);
    throw invalid("cursor", "This cursor is not from this tab's log, or is from before a restart: leave it out.");
  }
}

/** A tab's log begins with the first call of this. */
export function logOf(tab: ManagedTab): TabLog {
  const log = logs.get(tab) ?? new TabLog(tab);
  logs.set(tab, log);
  return log;
}
