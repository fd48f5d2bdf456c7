import { pathToFileURL } from "node:url";
import { aptInstall } from "./apt.mjs";
import { ensureBuilt } from "./built.mjs";
import { announce } from "./commands.mjs";
import { inCache, inRepo } from "./paths.mjs";

const cacheDir = inCache("browsers");

/** @returns {Promise<string | undefined>} */
async function installedBrowser() {
  const { findBrowser } = await import(pathToFileURL(inRepo("dist/find-browser.js")).href);
  return findBrowser();
}

async function downloadedBrowser() {
  const { getInstalledBrowsers } = await import("@puppeteer/browsers");
  return (await getInstalledBrowsers({ cacheDir }))[0]?.executablePath;
}

async function installChromium() {
  return aptInstall(["chromium", "fonts-liberation"]) ? installedBrowser() : undefined;
}

async function downloadChromeForTesting() {
  const { Browser, detectBrowserPlatform, install, resolveBuildId } = await import("@puppeteer/browsers");
  announce(`Downloading Chrome for Testing into ${cacheDir}`);
  try {
    const platform = detectBrowserPlatform();
    if (!platform) throw new Error("it is not made for this platform");
    const buildId = await resolveBuildId(Browser.CHROME, platform, "stable");
    return (await install({ browser: Browser.CHROME, buildId, cacheDir })).executablePath;
  } catch (error) {
    throw new Error(
      `No browser was found, and Chrome for Testing could not be downloaded (${error}). ` +
        "Install Chrome, Edge or Chromium, or set PILLION_BROWSER to the path of one.",
    );
  }
}

/** Finds a browser or gets one, and hands it on to child processes in PILLION_BROWSER. */
export async function ensureBrowser() {
  // The search for a browser is Pillion's own.
  ensureBuilt();
  const path =
    (await installedBrowser()) ??
    (await downloadedBrowser()) ??
    (await installChromium()) ??
    (await downloadChromeForTesting());
  if (process.env.PILLION_BROWSER !== path) announce(`Using the browser at ${path}`);
  process.env.PILLION_BROWSER = path;
}
