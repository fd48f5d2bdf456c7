import { debuggerTool } from "./debugger.ts";
import { evidenceTool } from "./evidence.ts";
import { hooksTool } from "./hooks.ts";
import { networkTool } from "./network.ts";
import { scriptsTool } from "./scripts.ts";
import { storageTool } from "./storage.ts";

export const REVERSE_TOOLS = [scriptsTool, networkTool, hooksTool, debuggerTool, storageTool, evidenceTool] as const;
