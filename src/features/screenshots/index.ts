export { screenshotTool } from "./tool.ts";
