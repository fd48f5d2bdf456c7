import { copyFileSync, existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { ignore } from "../primitives/trace.ts";
import type { Home } from "./home.ts";
import { writeJsonFile } from "./json-file.ts";
import { readPairing, type StoredPairing } from "./pairing.ts";
import { confinedFolders } from "./system-folders.ts";

/** The unpacked extension in the home folder, which the person loads in developer mode. */

function builtFolder(): string {
  return join(import.meta.dirname, "extension");
}

export function extensionDir(home: Home): string {
  return home.path("extension");
}

/** The homes that hold a copy: this one, and its place in the folder of each snap or Flatpak that has been set up. */
export function homesWithExtension(home: Home): Home[] {
  const all = [home, ...confinedFolders().map((folder) => home.within(folder))];
  return all.filter((each) => existsSync(extensionDir(each)));
}

function manifestIn(folder: string): { version_name?: string; key?: string } {
  return JSON.parse(readFileSync(join(folder, "manifest.json"), "utf8"));
}

/** The key of the copy that is installed, which the browser may still have loaded after the pairing was deleted. */
export function installedKey(home: Home): string | undefined {
  try {
    return manifestIn(extensionDir(home)).key;
  } catch (error) {
    return ignore(error);
  }
}

/** The files that differ from home to home. A new manifest makes the extension reload, so it is written last. */
function ownFiles({ key, port, secret }: StoredPairing): Record<string, object> {
  return { "pairing.json": { port, secret }, "manifest.json": { ...manifestIn(builtFolder()), key } };
}

export async function writeExtension(home: Home, pairing: StoredPairing): Promise<void> {
  const folder = home.dir("extension");
  const own = ownFiles(pairing);
  for (const name of readdirSync(builtFolder()))
    if (!own[name]) copyFileSync(join(builtFolder(), name), join(folder, name));
  for (const [name, content] of Object.entries(own)) await writeJsonFile(join(folder, name), content);
}

/** After an upgrade, brings the installed copies up to this build. */
export async function upgradeExtension(home: Home): Promise<void> {
  const pairing = readPairing(home);
  for (const each of homesWithExtension(home)) {
    const isCurrent = manifestIn(extensionDir(each)).version_name === manifestIn(builtFolder()).version_name;
    if (pairing && !isCurrent) await writeExtension(each, pairing);
  }
}

/** The installed files that are missing, or are not what `pillion setup` would write now. */
export function outdatedFiles(home: Home, pairing: StoredPairing): string[] {
  const own = ownFiles(pairing);
  return [...new Set([...readdirSync(builtFolder()), ...Object.keys(own)])].filter((name) => {
    try {
      const installed = readFileSync(join(extensionDir(home), name));
      return own[name]
        ? JSON.stringify(JSON.parse(String(installed))) !== JSON.stringify(own[name])
        : !installed.equals(readFileSync(join(builtFolder(), name)));
    } catch (error) {
      return ignore(error) ?? true;
    }
  });
}
