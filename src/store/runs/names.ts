import { createHash, randomBytes } from "node:crypto";

export const RUN_ID = /^run-\d{8}-\d{9}-[0-9a-f]{6}$/;
export const JOB_ID = /^job-\d{8}-\d{9}-[0-9a-f]{6}$/;
export const GROUP = /^[a-z0-9-]{1,32}-[0-9a-f]{16}$/;
export const ARTIFACT = /^\d{4,}-[a-z0-9-]{1,32}(\.[a-z0-9]{1,8})?$/;

export const DEFAULT_WORKSPACE = "default";

/** What a person recognises of a name, in characters that mean the same on every file system. */
function slug(name: string): string {
  const words = name.toLowerCase().match(/[a-z0-9]+/g) ?? ["x"];
  // The end of a path says more than its start.
  return words.join("-").slice(-32).replace(/^-/, "");
}

/** The hash keeps apart the keys that share a slug, and turns device names such as `con` into ordinary ones. */
export function groupOf(workspaceKey: string): string {
  // UTF-8 would give every lone surrogate the same bytes.
  return `${slug(workspaceKey)}-${createHash("sha256").update(workspaceKey, "utf16le").digest("hex").slice(0, 16)}`;
}

export function artifactName(serial: number, wanted: string): string {
  const extension = /\.[a-z0-9]{1,8}$/i.exec(wanted)?.[0] ?? "";
  const stem = wanted.slice(0, wanted.length - extension.length);
  return `${String(serial).padStart(4, "0")}-${slug(stem)}${extension.toLowerCase()}`;
}

/** Sorts after the id of everything created before `time`, and before the rest. */
export function idFloor(kind: "run" | "job", time: number): string {
  const digits = new Date(time).toISOString().replace(/\D/g, "");
  return `${kind}-${digits.slice(0, 8)}-${digits.slice(8)}`;
}

/** Timestamps, and ids that sort in the order they were made, also within one millisecond. */
export class IdClock {
  readonly now: () => number;
  #lastId = 0;

  constructor(now: () => number) {
    this.now = now;
  }

  time(): string {
    return new Date(this.now()).toISOString();
  }

  id(kind: "run" | "job"): string {
    this.#lastId = Math.max(this.now(), this.#lastId + 1);
    return `${idFloor(kind, this.#lastId)}-${randomBytes(3).toString("hex")}`;
  }
}
