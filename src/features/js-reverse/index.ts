import { debuggerTool } from "./tools/debugger.ts";
import { evidenceTool } from "./tools/evidence.ts";
import { hooksTool } from "./tools/hooks.ts";
import { networkTool } from "./tools/network.ts";
import { scriptsTool } from "./tools/scripts.ts";
import { storageTool } from "./tools/storage.ts";

export const REVERSE_TOOLS = [scriptsTool, networkTool, hooksTool, debuggerTool, storageTool, evidenceTool] as const;

export { inspectFromStart } from "./inspector.ts";
