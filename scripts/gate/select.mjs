import { existsSync } from "node:fs";
import { inRepo } from "../setup/paths.mjs";
import { testFoldersOf } from "./features.mjs";
import { CHECKS, TOUCHES_EVERYTHING } from "./manifest.mjs";

/** @typedef {import("./manifest.mjs").Check} Check */

/**
 * The checks of a tier; given changed paths, only what those touch.
 * @param {string} tier
 * @param {string[]} [paths]
 * @returns {Check[]}
 */
export function selectChecks(tier, paths) {
  const inTier = CHECKS.filter((check) => tier === "all" || check.tiers.includes(tier));
  if (!paths || paths.some((path) => TOUCHES_EVERYTHING.test(path))) return inTier;
  return inTier.flatMap((check) => narrowed(check, paths));
}

/**
 * Narrows a check to its changed test files, and to the folders that cover the changed features.
 * @param {Check} check
 * @param {string[]} paths
 * @returns {Check[]}
 */
function narrowed(check, paths) {
  const touching = paths.filter((path) => check.touchedBy.test(path));
  const { tests: all = [], needsBrowser } = check;
  const selected = touching.flatMap((path) => {
    if (check.tests && path.endsWith(".test.ts")) return existsSync(inRepo(path)) ? [path] : [];
    const folders = needsBrowser ? testFoldersOf(path) : undefined;
    return folders ? all.filter((each) => folders.includes(each)) : [undefined];
  });
  if (selected.includes(undefined)) return [check];
  const tests = [...new Set(selected)].filter((path) => path !== undefined);
  return tests.length > 0 ? [{ ...check, tests }] : [];
}

/**
 * Arguments for Node; every one must succeed.
 * @param {Check} check
 */
export function commandsOf({ commands = [], tests }) {
  const reporters = ["--reporter=default", "--reporter=./scripts/gate/failure-reporter.mjs"];
  return tests ? [...commands, ["node_modules/vitest/vitest.mjs", "run", ...reporters, ...tests]] : commands;
}
