export { waitStep, waitTool } from "./tool.ts";
