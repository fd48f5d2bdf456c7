import { mkdtempSync, readdirSync, readFileSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { type ErrorBody, PillionError } from "../../src/protocol/errors.ts";
import { Home } from "../../src/store/home.ts";
import { RunStore } from "../../src/store/runs/store.ts";
import type { StoreOptions } from "../../src/store/runs/writer.ts";

export function scratchFolder(): string {
  const folder = mkdtempSync(join(tmpdir(), "pillion-store-"));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

export function scratchHome(): Home {
  return new Home(join(scratchFolder(), "home"));
}

export function openStore(home: Home = scratchHome(), options?: StoreOptions): RunStore {
  const store = new RunStore(home, options);
  onTestFinished(() => store.close());
  return store;
}

export function pathsUnder(folder: string): string[] {
  return readdirSync(folder, { recursive: true, encoding: "utf8" })
    .sort()
    .map((name) => join(folder, name));
}

/** Differs after any write below the folder, even of the same bytes. */
export function imageOf(folder: string): string[] {
  return pathsUnder(folder).map((path) => {
    const stats = statSync(path);
    return `${path} ${stats.ino} ${stats.mtimeMs} ${stats.isFile() ? readFileSync(path, "base64") : ""}`;
  });
}

export function errorFrom(work: () => unknown): ErrorBody {
  try {
    work();
  } catch (thrown) {
    if (thrown instanceof PillionError) return thrown.toBody();
    throw thrown;
  }
  throw new Error("Expected a failure.");
}

/** A private mount namespace gives a real small disk without root, and takes it away when the process ends. */
export function onSmallDisk(folder: string, ...command: string[]): string[] {
  return ["-rm", "sh", "-c", 'mount -t tmpfs -o size=1m tmpfs "$0" && PILLION_HOME="$0" exec "$@"', folder, ...command];
}
