export { type Sync, sync } from "./sync.ts";
export { diffTool, extractTool, scanTool } from "./tools.ts";
export { acrossDocuments, readView } from "./view.ts";
