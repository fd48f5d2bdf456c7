import { existsSync, readFileSync } from "node:fs";
import { announce, succeeds } from "./commands.mjs";
import { inRepo } from "./paths.mjs";

/**
 * @param {string} lockfile
 * @returns {Record<string, { version?: string, optional?: boolean }>}
 */
function packagesIn(lockfile) {
  return existsSync(lockfile) ? JSON.parse(readFileSync(lockfile, "utf8")).packages : {};
}

/** @param {string} folder */
function matchesLockfile(folder) {
  const installed = packagesIn(inRepo(folder, "node_modules/.package-lock.json"));
  return Object.entries(packagesIn(inRepo(folder, "package-lock.json"))).every(
    ([path, { version, optional }]) => path === "" || optional || installed[path]?.version === version,
  );
}

/** Installs the locked dependencies of the package in `folder`, unless they are there already. */
export function ensureDependencies(folder = ".") {
  if (matchesLockfile(folder)) return;
  announce(`Installing dependencies into ${inRepo(folder, "node_modules")}`);
  const args = ["ci", "--include=dev", "--ignore-scripts", "--no-audit", "--no-fund", "--loglevel=error"];
  // On Windows npm is a batch file, which only a shell can start.
  if (!succeeds("npm", args, { cwd: inRepo(folder), shell: process.platform === "win32" })) {
    throw new Error("npm could not install the dependencies.");
  }
}
