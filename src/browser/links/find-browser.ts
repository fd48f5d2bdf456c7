import { existsSync } from "node:fs";
import { join } from "node:path";
import { Launcher } from "chrome-launcher";

/** chrome-launcher knows Chrome and Chromium only. */
const EDGE: Partial<Record<NodeJS.Platform, string[]>> = {
  linux: ["/opt/microsoft/msedge/msedge"],
  darwin: ["/Applications/Microsoft Edge.app/Contents/MacOS/Microsoft Edge"],
  win32: [process.env["PROGRAMFILES(X86)"], process.env.PROGRAMFILES, process.env.LOCALAPPDATA].flatMap((folder) =>
    folder ? join(folder, "Microsoft", "Edge", "Application", "msedge.exe") : [],
  ),
};

/** An installed Chrome, Chromium or Edge; `PILLION_BROWSER` names one outright. */
export function findBrowser(): string | undefined {
  return process.env.PILLION_BROWSER || installedChrome() || EDGE[process.platform]?.find(existsSync);
}

function installedChrome(): string | undefined {
  try {
    return Launcher.getFirstInstallation();
  } catch {
    // On Linux it throws where there is none.
    return undefined;
  }
}
