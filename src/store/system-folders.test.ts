import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { scratchFolder } from "../../test/store/scratch-home.ts";
import { copyFolder } from "./disk.ts";
import { confinedFolderOf, downloadsFolder, fromBrowserPath, isProgramFolder, type System } from "./system-folders.ts";

function system(platform: NodeJS.Platform, home: string, printed?: string): System {
  return { platform, home, env: {}, output: () => printed };
}

test.each([
  ["win32", "C:\\", true],
  ["win32", "C:\\WINDOWS\\System32", true],
  ["win32", "C:\\Program Files\\Microsoft VS Code", true],
  ["win32", "C:\\Users\\José\\AppData\\Local\\AnthropicClaude\\app-1.0", true],
  ["win32", "C:\\Users\\José\\AppData\\Local\\Temp\\job", false],
  ["win32", "D:\\windows-tools", false],
  ["darwin", "/", true],
  ["darwin", "/Users/ada/Applications/Cursor.app/Contents", true],
  ["darwin", "/Users/ada/shop", false],
  ["linux", "/usr/share/code", true],
  ["linux", "/usr/src/app", false],
] as const)("on %s, %s is a folder of programs: %s", (platform, path, expected) => {
  expect(isProgramFolder(path, { platform })).toBe(expected);
});

test.each([
  ["    {374DE290}    REG_EXPAND_SZ    D:\\My Downloads\r\n", "D:\\My Downloads"],
  ["    {374DE290}    REG_EXPAND_SZ    %USERPROFILE%\\OneDrive\\Downloads", "C:\\Users\\José\\OneDrive\\Downloads"],
  [undefined, "C:\\Users\\José\\Downloads"],
])("Windows' registry says where downloads go (%#)", (printed, expected) => {
  expect(downloadsFolder(system("win32", "C:\\Users\\José", printed))).toBe(expected);
});

test.skipIf(process.platform === "win32").each([
  ["$HOME/Téléchargements", "Téléchargements"],
  ["$HOME/", "Downloads"],
])("a Linux desktop's setting %s says where downloads go", (setting, expected) => {
  const home = scratchFolder();
  mkdirSync(join(home, ".config"));
  writeFileSync(join(home, ".config/user-dirs.dirs"), `# Written by the desktop\nXDG_DOWNLOAD_DIR="${setting}"\n`);

  expect(downloadsFolder(system("linux", home))).toBe(join(home, expected));
});

test("only under WSL is a browser's Windows path translated", () => {
  const path = "C:\\Users\\Ada\\Downloads\\a.pdf";

  expect(fromBrowserPath(path, system("linux", "/home/ada", "/mnt/c/a.pdf"))).toBe("/mnt/c/a.pdf");
  expect(fromBrowserPath(path, system("linux", "/home/ada"))).toBe(path);
  expect(fromBrowserPath(path, system("win32", "C:\\Users\\Ada", "other"))).toBe(path);
});

test("a snap, the script that runs one and a Flatpak each have a folder that they can open", () => {
  const home = scratchFolder();
  writeFileSync(join(home, "chromium-browser"), '#!/bin/sh\nexec /snap/bin/chromium "$@"\n');

  for (const path of ["/snap/bin/chromium", join(home, "chromium-browser")])
    expect(confinedFolderOf(path, home)).toBe(join(home, "snap/chromium/common"));
  expect(confinedFolderOf("/var/lib/flatpak/exports/bin/com.google.Chrome", home)).toContain("com.google.Chrome");
  expect(confinedFolderOf(process.execPath, home)).toBeUndefined();
});

test("a folder is copied to a path beyond ASCII", () => {
  const top = scratchFolder();
  mkdirSync(join(top, "from/inner"), { recursive: true });
  writeFileSync(join(top, "from/inner/a.txt"), "a");

  copyFolder(join(top, "from"), join(top, "José/拡張"));
  expect(readFileSync(join(top, "José/拡張/inner/a.txt"), "utf8")).toBe("a");
});
