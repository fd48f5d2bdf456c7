import { cpSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { keepassxcFolder } from "../../scripts/setup/extras.mjs";
import { writeManifestV3 } from "./manifest-v3.ts";
import type { Teardown } from "./teardown.ts";

/** What the extension's background scripts expect of a background page. */
const WORKER_START = `
  globalThis.window = globalThis;
  globalThis.localStorage = { getItem: () => null, setItem() {} };
  globalThis.matchMedia = () => ({ matches: false });
  globalThis.HTMLElement = class {};
  globalThis.XMLHttpRequest = class { open() {} send() {} };
  chrome.contextMenus.create = () => 0;
  chrome.browserAction = chrome.action;`;

/**
 * Debian's KeePassXC extension has a version 2 manifest, which current browsers refuse. This makes a copy with a version 3
 * manifest, in which its own scripts run unchanged, and returns the folder.
 */
export function keepassxcExtension(teardown: Teardown): string {
  const folder = join(teardown.tempFolder("keepassxc"), "extension");
  cpSync(keepassxcFolder, folder, { recursive: true, dereference: true });
  const original = JSON.parse(readFileSync(join(folder, "manifest.json"), "utf8"));
  if (original.manifest_version === 3) return folder;
  const isApi = (permission: string) => /^\w+$/.test(permission) && permission !== "webRequestBlocking";
  writeManifestV3(folder, original, [...original.permissions.filter(isApi), "webRequestAuthProvider"]);
  writeFileSync(
    join(folder, "worker.js"),
    `${WORKER_START}importScripts(...${JSON.stringify(original.background.scripts)});`,
  );
  return folder;
}
