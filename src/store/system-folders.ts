import { execFileSync } from "node:child_process";
import { readFileSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { join, posix, win32 } from "node:path";
import { ignore } from "../primitives/trace.ts";

/** Where each operating system keeps things. The system is a parameter, so that all of this is tested on any of them. */

export interface System {
  platform: NodeJS.Platform;
  home: string;
  env: NodeJS.ProcessEnv;
  /** What a program prints, or undefined if it is missing or fails. */
  output(program: string, ...args: string[]): string | undefined;
}

export function thisSystem(): System {
  return {
    platform: process.platform,
    home: homedir(),
    env: process.env,
    output(program, ...args) {
      try {
        return execFileSync(program, args, {
          encoding: "utf8",
          stdio: "pipe",
          timeout: 5_000,
          windowsHide: true,
        }).trim();
      } catch (error) {
        return ignore(error);
      }
    },
  };
}

const PROGRAM_FOLDERS: Partial<Record<NodeJS.Platform, RegExp>> = {
  win32: /^[a-z]:\\(?:windows|program files(?: \(x86\))?|programdata)(?:\\|$)|\\appdata\\(?!local\\temp(?:\\|$))/i,
  darwin: /^\/(?:Applications|System(?!\/Volumes\/)|Library|usr|s?bin)(?:\/|$)|\.app(?:\/|$)/,
  linux: /^\/(?:etc|proc|sys|snap|s?bin|usr(?:\/local)?\/(?:s?bin|lib|share))(?:\/|$)|^\/usr$|^\/tmp\/\.mount_/,
};

/** Desktop clients start their servers in such folders, which say nothing about where the person's files are. */
export function isProgramFolder(path: string, { platform }: Pick<System, "platform">): boolean {
  const { dirname } = platform === "win32" ? win32 : posix;
  return path === dirname(path) || (PROGRAM_FOLDERS[platform]?.test(path) ?? false);
}

const SHELL_FOLDERS = "HKCU\\Software\\Microsoft\\Windows\\CurrentVersion\\Explorer\\User Shell Folders";
const DOWNLOADS_ID = "{374DE290-123F-4565-9164-39C4925E467B}";

/** On Windows the folder may have been moved, and on Linux it also has a name in the person's language. */
export function downloadsFolder(system: System = thisSystem()): string {
  const { platform, home, env } = system;
  if (platform === "win32") {
    const stored = /REG_(?:EXPAND_)?SZ\s+(.+)/.exec(
      system.output("reg", "query", SHELL_FOLDERS, "/v", DOWNLOADS_ID) ?? "",
    );
    // The program prints in the console's code page, so a name beyond ASCII arrives garbled.
    const path = stored?.[1]?.replace(/^%USERPROFILE%/i, () => home);
    return path && win32.isAbsolute(path) && !/[%\ufffd]/.test(path) ? path : win32.join(home, "Downloads");
  }
  const settings =
    platform === "linux" ? textOf(join(env.XDG_CONFIG_HOME || join(home, ".config"), "user-dirs.dirs")) : "";
  const path = /^XDG_DOWNLOAD_DIR="(.+?)\/?"/m.exec(settings)?.[1]?.replace(/^\$HOME/, () => home);
  // The home folder itself is how a desktop says that it has no such folder.
  return path?.startsWith("/") && path !== home ? path : posix.join(home, "Downloads");
}

function textOf(path: string): string {
  try {
    return readFileSync(path, "utf8");
  } catch (error) {
    return ignore(error) ?? "";
  }
}

/** Under WSL the browser runs on Windows, and reports paths such as `C:\Users\…`. */
export function fromBrowserPath(path: string, system: System = thisSystem()): string {
  const isForeign = system.platform === "linux" && /^(?:[a-z]:\\|\\\\)/i.test(path);
  return (isForeign && system.output("wslpath", "-u", path)) || path;
}

/** Under WSL, the path by which a Windows program reaches this one. Elsewhere undefined. */
export function windowsPathUnderWsl(path: string, system: System = thisSystem()): string | undefined {
  return system.platform === "linux" ? system.output("wslpath", "-w", path) : undefined;
}

/** A snap or a Flatpak cannot open Pillion's home, only a folder of its own in the person's. */
const CONFINED_BROWSERS = [
  { program: "/snap/bin/chromium", folder: "snap/chromium/common" },
  ...["com.google.Chrome", "com.microsoft.Edge", "org.chromium.Chromium"].map((id) => ({
    program: `/flatpak/exports/bin/${id}`,
    folder: `.var/app/${id}/data`,
  })),
];

const MAX_WRAPPER_BYTES = 64 * 1024;

/** The folders in which confined browsers keep their data, whether they are installed or not. */
export function confinedFolders(home: string = homedir()): string[] {
  return CONFINED_BROWSERS.map(({ folder }) => join(home, folder));
}

/** The one folder that this browser can open, if it is confined. Ubuntu's `chromium-browser` is a script that runs the snap. */
export function confinedFolderOf(browserPath: string, home: string = homedir()): string | undefined {
  const isSmall = (statSync(browserPath, { throwIfNoEntry: false })?.size ?? 0) <= MAX_WRAPPER_BYTES;
  const script = isSmall ? textOf(browserPath) : "";
  const found = CONFINED_BROWSERS.find(({ program }) => browserPath.endsWith(program) || script.includes(program));
  return found && join(home, found.folder);
}
