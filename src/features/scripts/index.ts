export { executeJsTool } from "./execute-tool.ts";
export { jobOpsTool } from "./job-tool.ts";
export { type CancelOutcome, trackJob } from "./jobs.ts";
export { checkPageForScript, prepareScript, readWithScript, script } from "./running.ts";
