export { waitTool } from "./tool.ts";
