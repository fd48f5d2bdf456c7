export { scan } from "./scan.ts";
export { type Sync, sync } from "./sync.ts";
export { diffTool, extractTool, readStepTool, SCAN_FIELDS, scanTool, textFormat } from "./tools.ts";
export { readOnce, withoutRefs } from "./unmanaged.ts";
export { acrossDocuments, readView } from "./view.ts";
