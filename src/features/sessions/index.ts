export { sessionTool } from "./tool.ts";
