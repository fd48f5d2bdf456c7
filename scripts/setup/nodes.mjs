import { existsSync } from "node:fs";
import { announce, isOnPath, succeeds } from "./commands.mjs";
import { inCache } from "./paths.mjs";

export const NODE_VERSIONS = [22, 24];

/** @param {number} version */
export function nodeProgram(version) {
  return inCache(`node-${version}`, "bin", "node");
}

/** @type {import("./extras.mjs").Extra} */
export const newerNodes = {
  name: `Node ${NODE_VERSIONS.join(" and ")} from conda-forge, by micromamba`,
  neededFor: "the quick tier on those versions, and the MCP Inspector",
  isPresent: () => NODE_VERSIONS.every((version) => existsSync(nodeProgram(version))),
  get() {
    for (const version of isOnPath("micromamba") ? NODE_VERSIONS : []) {
      const prefix = inCache(`node-${version}`);
      announce(`Installing Node ${version} into ${prefix}`);
      const channel = ["--override-channels", "--channel", "conda-forge"];
      succeeds("micromamba", ["create", "--quiet", "--yes", "--prefix", prefix, ...channel, `nodejs=${version}`]);
    }
  },
};
