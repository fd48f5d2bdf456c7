import { interactTool } from "../features/actions/tool.ts";
import { REVERSE_TOOLS } from "../features/js-reverse/tools/index.ts";
import { logsTool } from "../features/logs/tool.ts";
import { navigateTool } from "../features/navigation/tool.ts";
import { runOpsTool } from "../features/runs/tool.ts";
import { screenshotTool } from "../features/screenshots/tool.ts";
import { executeJsTool } from "../features/scripts/execute-tool.ts";
import { jobOpsTool } from "../features/scripts/job-tool.ts";
import { sessionTool } from "../features/sessions/tool.ts";
import { tabLifecycleTool } from "../features/tabs/tool.ts";
import { extractTool } from "../features/views/tools.ts";
import { waitTool } from "../features/waits/tool.ts";
import { diffTool } from "../tools/diff.ts";
import { scanTool } from "../tools/scan.ts";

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
