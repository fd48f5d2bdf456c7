export { exportRows } from "./export-rows.ts";
export { RowsFile } from "./rows-file.ts";
export { SCAN_OPERATIONS } from "./scan.ts";
