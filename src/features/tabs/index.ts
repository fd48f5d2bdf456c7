export { type ListedTab, listTabs, tabLifecycleTool } from "./tool.ts";
