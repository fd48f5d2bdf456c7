import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { root } from "./paths.mjs";

/** @param {string} message */
export function announce(message) {
  console.error(`» ${message}`);
}

/**
 * Runs a command to its end, by default in the repository and on this terminal, and says whether it succeeded.
 * @param {string} command
 * @param {string[]} args
 * @param {import("node:child_process").SpawnSyncOptions} [options]
 */
export function succeeds(command, args, options) {
  return spawnSync(command, args, { cwd: root, stdio: "inherit", ...options }).status === 0;
}

/** @param {string} program */
export function isOnPath(program) {
  return (process.env.PATH ?? "").split(delimiter).some((folder) => existsSync(join(folder, program)));
}

/**
 * Runs a script's body, which returns whether all went well, and turns the outcome into an exit code.
 * @param {() => Promise<boolean>} body
 */
export async function main(body) {
  try {
    process.exitCode = (await body()) ? 0 : 1;
  } catch (error) {
    announce(error instanceof Error ? error.message : String(error));
    process.exitCode = 1;
  }
}
