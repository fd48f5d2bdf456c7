import { execFileSync } from "node:child_process";
import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { aptInstall, aptUnpack } from "./apt.mjs";
import { announce, isOnPath, succeeds } from "./commands.mjs";
import { inCache } from "./paths.mjs";

/**
 * Software that only some tests need. They are skipped where it cannot be had.
 * @typedef {object} Extra
 * @property {string} name
 * @property {string} neededFor
 * @property {() => boolean} isPresent
 * @property {() => unknown} get
 */

/** @type {Extra} */
export const desktop = {
  name: "Xvfb, openbox, xdotool and ImageMagick",
  neededFor: "tests with a headed browser and real OS input",
  isPresent: () => ["Xvfb", "openbox", "xdotool", "import"].every(isOnPath),
  get: () => aptInstall(["xvfb", "openbox", "xdotool", "imagemagick"]),
};

/** @type {Extra} */
export const spreadsheet = {
  name: "LibreOffice Calc",
  neededFor: "the test that opens an exported file",
  isPresent: () => isOnPath("localc"),
  get: () => aptInstall(["libreoffice-calc"]),
};

/** @type {Extra} */
export const openSsh = {
  name: "OpenSSH, iproute2 and curl",
  neededFor: "the test of an agent behind an SSH tunnel, which also needs root",
  isPresent: () => existsSync("/usr/sbin/sshd") && ["ssh", "ip", "curl"].every(isOnPath),
  // Installing an SSH server would start it, which is not for a test run to decide.
  get: () => announce("To run the tunnel's test, install openssh-server, iproute2 and curl."),
};

export const dokuwikiRoot = inCache("dokuwiki");

const DOKUWIKI_PACKAGES = [
  "dokuwiki",
  "libjs-jquery",
  "libjs-jquery-cookie",
  "libjs-jquery-ui",
  "libphp-simplepie",
  "php-geshi",
  "php-phpseclib",
];

const hasPhp = () => succeeds("php", ["--ri", "xml"], { stdio: "ignore" });

/** @type {Extra} */
export const dokuwiki = {
  name: "PHP and DokuWiki",
  neededFor: "tests on a real application",
  isPresent: () => existsSync(join(dokuwikiRoot, "usr/share/dokuwiki/doku.php")) && hasPhp(),
  get: () => (hasPhp() || aptInstall(["php-cli", "php-xml"])) && aptUnpack(DOKUWIKI_PACKAGES, dokuwikiRoot),
};

const postgresRoot = inCache("postgresql-doc");

/** The folder of the PostgreSQL manual's HTML pages, if it has been unpacked. */
export function postgresManualFolder() {
  const docs = join(postgresRoot, "usr/share/doc");
  const folders = existsSync(docs) ? readdirSync(docs) : [];
  return folders.map((folder) => join(docs, folder, "html")).find(existsSync);
}

/** @type {Extra} */
export const postgresManual = {
  name: "the PostgreSQL manual",
  neededFor: "tests and benchmarks on large real pages",
  isPresent: () => postgresManualFolder() !== undefined,
  get() {
    // The package only points at the one for the distribution's own PostgreSQL version.
    if (!aptUnpack(["postgresql-doc"], postgresRoot)) return;
    const dependencies = execFileSync("apt-cache", ["depends", "postgresql-doc"], { encoding: "utf8" });
    aptUnpack(dependencies.match(/postgresql-doc-\d+/g) ?? [], postgresRoot);
  },
};

const extensionsRoot = inCache("extensions");

export const keepassxcFolder = join(extensionsRoot, "usr/share/webext/keepassxc-browser");

/** @type {Extra} */
export const keepassxc = {
  name: "the KeePassXC extension",
  neededFor: "tests beside a real password manager",
  isPresent: () => existsSync(join(keepassxcFolder, "manifest.json")),
  get: () => aptUnpack(["webext-keepassxc-browser"], extensionsRoot),
};

export const ublockFolder = join(extensionsRoot, "usr/share/chromium/extensions/ublock-origin");

/** @type {Extra} */
export const ublock = {
  name: "the uBlock Origin extension",
  neededFor: "tests beside a real content blocker",
  isPresent: () => existsSync(join(ublockFolder, "manifest.json")),
  get: () => aptUnpack(["webext-ublock-origin-chromium"], extensionsRoot),
};

/**
 * Gets what is missing, and returns a sentence for each extra that could not be had.
 * @param {Extra[]} extras
 */
export function ensureExtras(extras) {
  for (const extra of extras) if (!extra.isPresent()) extra.get();
  const skips = extras
    .filter((extra) => !extra.isPresent())
    .map(({ name, neededFor }) => `Skipping ${neededFor}: ${name} could not be found or fetched.`);
  for (const skip of skips) announce(skip);
  return skips;
}
