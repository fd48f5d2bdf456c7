import { diffTool } from "./diff.ts";
import { executeJsTool } from "./execute-js.ts";
import { extractTool } from "./extract.ts";
import { interactTool } from "./interact.ts";
import { jobOpsTool } from "./job-ops.ts";
import { logsTool } from "./logs.ts";
import { navigateTool } from "./navigate.ts";
import { REVERSE_TOOLS } from "./reverse/index.ts";
import { runOpsTool } from "./run-ops.ts";
import { scanTool } from "./scan.ts";
import { screenshotTool } from "./screenshot.ts";
import { sessionTool } from "./session.ts";
import { tabLifecycleTool } from "./tab-lifecycle.ts";
import { waitTool } from "./wait.ts";

export const TOOLS = [
  sessionTool,
  navigateTool,
  interactTool,
  extractTool,
  diffTool,
  scanTool,
  screenshotTool,
  waitTool,
  executeJsTool,
  logsTool,
  jobOpsTool,
  runOpsTool,
  tabLifecycleTool,
  ...REVERSE_TOOLS,
] as const;
