import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { posix, win32 } from "node:path";
import { linux } from "chrome-launcher/dist/chrome-finder.js";
import { ignore } from "../../primitives/trace.ts";

const MAC_APPS = ["Google Chrome", "Microsoft Edge", "Chromium"];
const FLATPAKS = ["com.google.Chrome", "com.microsoft.Edge", "org.chromium.Chromium"];
const WINDOWS_PROGRAMS = [
  "Google/Chrome/Application/chrome.exe",
  "Microsoft/Edge/Application/msedge.exe",
  "Chromium/Application/chrome.exe",
];

/** An installed Chrome, Edge or Chromium; `PILLION_BROWSER` names one outright. */
export function findBrowser(): string | undefined {
  return process.env.PILLION_BROWSER || browserPlaces(process.platform, process.env).find(existsSync);
}

/**
 * Where a browser may be, the best first. Only chrome-launcher's search of Linux serves: elsewhere it prefers Canary
 * and misses Edge, and under WSL it picks the Windows browser, which no pipe reaches.
 */
export function browserPlaces(platform: NodeJS.Platform, env: NodeJS.ProcessEnv): string[] {
  if (platform === "darwin") {
    return MAC_APPS.flatMap((app) =>
      ["/", homedir()].map((root) => posix.join(root, "Applications", `${app}.app`, "Contents", "MacOS", app)),
    );
  }
  if (platform === "win32") {
    // MCP clients start their servers without some of these variables.
    const drive = env.SYSTEMDRIVE ?? "C:";
    const folders = [
      env.PROGRAMFILES ?? `${drive}\\Program Files`,
      env["PROGRAMFILES(X86)"] ?? `${drive}\\Program Files (x86)`,
      env.LOCALAPPDATA ?? win32.join(homedir(), "AppData", "Local"),
    ];
    return WINDOWS_PROGRAMS.flatMap((program) => folders.map((folder) => win32.join(folder, program)));
  }
  const flatpaks = FLATPAKS.flatMap((id) =>
    ["/var/lib", posix.join(homedir(), ".local/share")].map((root) => posix.join(root, "flatpak/exports/bin", id)),
  );
  return [...chromesOnLinux(), "/opt/microsoft/msedge/msedge", "/snap/bin/chromium", ...flatpaks];
}

function chromesOnLinux(): string[] {
  try {
    return linux();
  } catch (error) {
    // It throws where there is none.
    ignore(error);
    return [];
  }
}
