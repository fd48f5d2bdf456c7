import { resolve } from "node:path";
import { fileURLToPath } from "node:url";

export const root = fileURLToPath(new URL("../..", import.meta.url));

/** @param {string[]} parts */
export const inRepo = (...parts) => resolve(root, ...parts);

/**
 * A path in the folder for whatever is downloaded or generated; deleting that folder is always safe.
 * @param {string[]} parts
 */
export const inCache = (...parts) => inRepo(".cache", ...parts);

export const builtCli = inRepo("dist/cli.cjs");
