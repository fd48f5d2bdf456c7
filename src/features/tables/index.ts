export { exportRows } from "./export-rows.ts";
export { SCAN_OPERATIONS } from "./scan.ts";
