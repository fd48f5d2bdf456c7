import { execFileSync } from "node:child_process";
import { root } from "../setup/paths.mjs";

/** @param {string[]} args */
function gitPaths(...args) {
  return execFileSync("git", args, { cwd: root, encoding: "utf8" }).split("\0").filter(Boolean);
}

/**
 * The paths in which the working tree differs from a commit, new files included.
 * @param {string} since
 */
export function changedPaths(since) {
  return [
    ...gitPaths("diff", "-z", "--name-only", "--no-renames", since, "--"),
    ...gitPaths("ls-files", "-z", "--others", "--exclude-standard"),
  ];
}
