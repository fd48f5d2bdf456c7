export { followAgent } from "./agent-trail.ts";
export { serveRecordButton } from "./recording.ts";
export { flowTool } from "./tool.ts";
