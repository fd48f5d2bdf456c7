import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { copyFolder } from "../../store/disk.ts";
import type { Home } from "../../store/home.ts";
import { writeJsonFile } from "../../store/json-file.ts";
import type { StoredPairing } from "../../store/pairing.ts";

const BUILT = join(import.meta.dirname, "extension");

export function extensionDir(home: Home): string {
  return home.path("extension");
}

/** The files that differ from home to home. */
function ownFiles({ key, port, secret }: StoredPairing): Record<string, object> {
  return {
    "manifest.json": { ...JSON.parse(readFileSync(join(BUILT, "manifest.json"), "utf8")), key },
    "pairing.json": { port, secret },
  };
}

export async function writeExtension(home: Home, pairing: StoredPairing): Promise<void> {
  const folder = home.dir("extension");
  copyFolder(BUILT, folder);
  for (const [name, content] of Object.entries(ownFiles(pairing))) await writeJsonFile(join(folder, name), content);
}

/** The installed files that are missing, or are not what `pillion setup` would write now. */
export function outdatedFiles(home: Home, pairing: StoredPairing): string[] {
  const own = ownFiles(pairing);
  return [...new Set([...readdirSync(BUILT), ...Object.keys(own)])].filter((name) => {
    try {
      const installed = readFileSync(join(extensionDir(home), name));
      return own[name]
        ? JSON.stringify(JSON.parse(String(installed))) !== JSON.stringify(own[name])
        : !installed.equals(readFileSync(join(BUILT, name)));
    } catch {
      return true;
    }
  });
}
