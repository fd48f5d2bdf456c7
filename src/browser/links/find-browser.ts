import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { Launcher } from "chrome-launcher";

/** MCP clients start their servers without `PROGRAMFILES(X86)`, which is where Edge is. */
const WINDOWS_FOLDERS = [
  process.env["PROGRAMFILES(X86)"] ?? `${process.env.SYSTEMDRIVE ?? "C:"}\\Program Files (x86)`,
  process.env.PROGRAMFILES,
  process.env.LOCALAPPDATA,
];
const WINDOWS_PROGRAMS = [
  "Google/Chrome/Application/chrome.exe",
  "Microsoft/Edge/Application/msedge.exe",
  "Chromium/Application/chrome.exe",
];

/** What chrome-launcher misses: Edge, and Chromium outside Linux. */
const OTHERS: Partial<Record<NodeJS.Platform, string[]>> = {
  linux: ["/opt/microsoft/msedge/msedge"],
  darwin: ["Microsoft Edge", "Chromium"].flatMap((app) =>
    ["/", homedir()].map((root) => join(root, "Applications", `${app}.app`, "Contents", "MacOS", app)),
  ),
  win32: WINDOWS_PROGRAMS.flatMap((program) =>
    WINDOWS_FOLDERS.flatMap((folder) => (folder ? join(folder, program) : [])),
  ),
};

/** An installed Chrome, Chromium or Edge; `PILLION_BROWSER` names one outright. */
export function findBrowser(): string | undefined {
  return process.env.PILLION_BROWSER || installedChrome() || OTHERS[process.platform]?.find(existsSync);
}

function installedChrome(): string | undefined {
  try {
    return Launcher.getFirstInstallation();
  } catch {
    // On Linux it throws where there is none.
    return undefined;
  }
}
