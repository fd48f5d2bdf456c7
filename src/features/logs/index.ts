export { observeNetwork, requestLine, requireNetwork, waitForIdle } from "./network.ts";
export { logOf } from "./tab-log.ts";
export { logsTool } from "./tool.ts";
