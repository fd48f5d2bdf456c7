import { extractTool } from "./extract.ts";
import { interactTool } from "./interact.ts";
import { navigateTool } from "./navigate.ts";
import { screenshotTool } from "./screenshot.ts";
import { sessionTool } from "./session.ts";
import { tabLifecycleTool } from "./tab-lifecycle.ts";

export const TOOLS = [sessionTool, navigateTool, interactTool, extractTool, screenshotTool, tabLifecycleTool] as const;
