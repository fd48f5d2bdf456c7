import { delimiter, dirname } from "node:path";
import { announce, main, succeeds } from "./setup/commands.mjs";
import { NODE_VERSIONS, newerNodes, nodeProgram } from "./setup/nodes.mjs";

/** Runs the quick tier on each newer Node. The gate installs them, and says so where it cannot. */
await main(async () => {
  const results = (newerNodes.isPresent() ? NODE_VERSIONS : []).map((version) => {
    announce(`The quick tier on Node ${version}`);
    const env = { ...process.env, PATH: dirname(nodeProgram(version)) + delimiter + process.env.PATH };
    return succeeds(nodeProgram(version), ["scripts/gate.mjs", "--tier", "fast"], { env });
  });
  return results.every(Boolean);
});
