import { messageOf } from "../../protocol/errors.ts";
import { type StoredHold, type StoredSession, writeSessionFile } from "../../store/session-file.ts";
import type { Runtime } from "../runtime.ts";
import type { Session } from "./session.ts";

/** The paths that a browser itself serves. Any other may hold the key to a hosted one. */
const PLAIN_ENDPOINT_PATH =
  /^\/(?:json\/version\/?|devtools\/browser(?:\/[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12})?)?$/;

interface Live {
  sessions: Session[];
  stoppedBrowsers: Record<string, number>;
  holds: StoredHold[];
}

/** Writes what must outlive the daemon, combining the changes of one moment into one write. */
export class SessionSaver {
  readonly #runtime: Runtime;
  readonly #live: () => Live;
  #writing: Promise<void> = Promise.resolve();
  #queued = false;
  #closed = false;
  #failed = false;

  constructor(runtime: Runtime, live: () => Live) {
    this.#runtime = runtime;
    this.#live = live;
  }

  /** Resolves once every change so far is on disk. A reply waits for it, so nothing acknowledged is lost. */
  get saved(): Promise<void> {
    // A write that failed, as on a full disk, is tried again, so that a hold or a Stop is stored once there is room.
    if (this.#failed) this.save();
    return this.#writing;
  }

  /** Finishes writing, and writes no more. */
  close(): Promise<void> {
    this.#closed = true;
    return this.#writing;
  }

  save(): void {
    if (this.#queued || this.#closed) return;
    this.#queued = true;
    this.#writing = this.#writing.then(() => this.#write());
  }

  async #write(): Promise<void> {
    this.#queued = false;
    const { sessions, stoppedBrowsers, holds } = this.#live();
    const { home, browsers } = this.#runtime;
    const state = {
      sessions: sessions.flatMap((session) => restorable(session.toStored())),
      bars: stoppedBrowsers,
      ...(holds.length > 0 && { holds }),
      browsers: [...browsers.pairedNames],
    };
    try {
      await writeSessionFile(home, state);
      this.#failed = false;
    } catch (error) {
      if (!this.#failed) this.#runtime.log(`Sessions could not be saved: ${messageOf(error)}`);
      this.#failed = true;
    }
  }
}

/** What can be restored of a session: all of it, some of it, or nothing. */
function restorable(session: StoredSession): StoredSession[] {
  const { browser } = session;
  // A browser on a pipe ends with the daemon.
  if (browser.mode === "launch") return [{ ...session, tabs: [] }];
  if (browser.mode === "extension") return [session];
  // Credentials stay out of files, so a session that needs them to connect ends with the daemon.
  const { pathname, search, username, password } = new URL(browser.url);
  return browser.headers || !PLAIN_ENDPOINT_PATH.test(pathname) || search || username || password ? [] : [session];
}
