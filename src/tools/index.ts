import { diffTool } from "./diff.ts";
import { extractTool } from "./extract.ts";
import { interactTool } from "./interact.ts";
import { navigateTool } from "./navigate.ts";
import { scanTool } from "./scan.ts";
import { screenshotTool } from "./screenshot.ts";
import { sessionTool } from "./session.ts";
import { tabLifecycleTool } from "./tab-lifecycle.ts";

export const TOOLS = [
  sessionTool,
  navigateTool,
  interactTool,
  extractTool,
  diffTool,
  scanTool,
  screenshotTool,
  tabLifecycleTool,
] as const;
