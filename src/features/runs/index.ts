export { findRun, listed, requireOwner, runId } from "./find-run.ts";
export { runOpsTool } from "./tool.ts";
