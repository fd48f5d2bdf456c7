import { mkdirSync, mkdtempSync, readdirSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { announce, isOnPath, succeeds } from "./commands.mjs";

/** @type {import("node:child_process").SpawnSyncOptions} */
const ERRORS_ONLY = { stdio: ["ignore", "ignore", "inherit"] };

/**
 * Never asks for a password: a test run should not be the thing that prompts for one.
 * @param {string[]} args
 */
function aptAsRoot(...args) {
  const command = ["DEBIAN_FRONTEND=noninteractive", "apt-get", "-qq", ...args];
  if (process.getuid?.() === 0) return succeeds("env", command, ERRORS_ONLY);
  return succeeds("sudo", ["--non-interactive", "env", ...command], ERRORS_ONLY);
}

let listsUpdated = false;

function updateListsOnce() {
  if (!listsUpdated) aptAsRoot("update");
  listsUpdated = true;
}

/**
 * Installs Debian packages on this machine, and says whether that could be done.
 * @param {string[]} packages
 */
export function aptInstall(packages) {
  if (!isOnPath("apt-get")) return false;
  announce(`Installing with apt: ${packages.join(", ")}`);
  updateListsOnce();
  return aptAsRoot("install", "--yes", "--no-install-recommends", ...packages);
}

/**
 * Unpacks Debian packages into a folder without installing them, so that they set up no service.
 * @param {string[]} packages
 * @param {string} folder
 */
export function aptUnpack(packages, folder) {
  if (!isOnPath("apt-get")) return false;
  announce(`Unpacking into ${folder}: ${packages.join(", ")}`);
  updateListsOnce();
  const cwd = mkdtempSync(join(tmpdir(), "pillion-debs-"));
  try {
    mkdirSync(folder, { recursive: true });
    return (
      succeeds("apt-get", ["download", ...packages], { cwd, stdio: "ignore" }) &&
      readdirSync(cwd).every((archive) => succeeds("dpkg", ["--extract", archive, folder], { cwd }))
    );
  } finally {
    rmSync(cwd, { recursive: true });
  }
}
