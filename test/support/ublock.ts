import { createHash } from "node:crypto";
import { cpSync, readFileSync, realpathSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { buildSync } from "esbuild";
import { ublockFolder } from "../../scripts/setup/extras.mjs";
import { writeManifestV3 } from "./manifest-v3.ts";
import type { Teardown } from "./teardown.ts";

/** What the extension's background scripts expect of a background page, and of the version 2 APIs. */
const BACKGROUND_PAGE = `
  globalThis.window = globalThis;
  globalThis.browser = chrome;
  for (const name of ["Element", "HTMLDocument", "XMLDocument"]) globalThis[name] = class {};
  globalThis.Image = class extends EventTarget {};
  globalThis.document = Object.assign(new HTMLDocument(), { title: "uBlock Origin Background Page" });
  globalThis.CSS = { supports: () => true, escape: (text) => text.replace(/[^\\w-]/g, "\\\\$&") };
  globalThis.requestIdleCallback = (run) => setTimeout(() => run({ timeRemaining: () => 50 }));
  globalThis.cancelIdleCallback = (timer) => clearTimeout(timer);
  globalThis.XMLHttpRequest = class extends EventTarget {
    open(_method, url) { this.url = url; }
    abort() {}
    getResponseHeader() { return null; }
    async send() {
      const answer = await fetch(this.url).catch(() => undefined);
      Object.assign(this, { status: answer?.status, response: await answer?.[this.responseType === "text" ? "text" : "arrayBuffer"]() });
      this.dispatchEvent(new Event(answer ? "load" : "error"));
    }
  };
  chrome.browserAction = chrome.action;
  const manifest = chrome.runtime.getManifest();
  // After its very first start it would reload itself, which the browser does not allow an unpacked extension.
  chrome.storage.local.set({ version: manifest.version });
  chrome.runtime.getManifest = () => ({ ...manifest, browser_action: manifest.action });
  const target = (tabId, { frameId = 0, allFrames }) => (allFrames ? { tabId, allFrames } : { tabId, frameIds: [frameId] });
  for (const method of ["insertCSS", "removeCSS"]) {
    chrome.tabs[method] = (tabId, details, done) =>
      chrome.scripting[method]({ target: target(tabId, details), css: details.code, origin: "USER" }, done);
  }
  chrome.tabs.executeScript = (tabId, details, done) =>
    details.file
      ? chrome.scripting.executeScript({ target: target(tabId, details), files: [details.file] }, (all) => done(all?.map(({ result }) => result)))
      : done([]);`;

/**
 * Debian's uBlock Origin has a version 2 manifest, which current browsers refuse. This makes a copy with a version 3
 * manifest, in which its own scripts and filter lists block requests and hide elements. It cannot inject scriptlets.
 * The browser lets it block only if it is started with `flag`.
 */
export function ublockExtension(teardown: Teardown): { folder: string; flag: string } {
  const folder = join(realpathSync(teardown.tempFolder("ublock")), "extension");
  cpSync(ublockFolder, folder, { recursive: true, dereference: true });
  const original = JSON.parse(readFileSync(join(folder, "manifest.json"), "utf8"));
  writeManifestV3(folder, original, [
    ...original.permissions.filter((each: string) => each !== "<all_urls>"),
    "scripting",
  ]);
  // A worker that throws as it loads is dropped without a word, so the modules become one function whose error is logged.
  const stdin = { contents: 'import "./js/vapi.js"; import "./js/start.js";', resolveDir: folder };
  const { outputFiles } = buildSync({
    stdin,
    bundle: true,
    format: "esm",
    write: false,
    external: ["/js/*"],
    logLevel: "error",
  });
  writeFileSync(
    join(folder, "worker.js"),
    `${BACKGROUND_PAGE}(async () => {${outputFiles[0]!.text}})().catch((error) => console.error(error.stack))`,
  );
  return { folder, flag: `--allowlisted-extension-id=${idOfUnpacked(folder)}` };
}

/** The browser spells the start of a hash of the path with the letters a to p. */
function idOfUnpacked(folder: string): string {
  const digits = [...createHash("sha256").update(folder).digest("hex").slice(0, 32)];
  return digits.map((digit) => "abcdefghijklmnop"[Number.parseInt(digit, 16)]).join("");
}
