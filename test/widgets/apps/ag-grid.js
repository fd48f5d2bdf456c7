import { AllCommunityModule, createGrid, ModuleRegistry } from "ag-grid-community";
import { add, offerSave } from "./page.js";

ModuleRegistry.registerModules([AllCommunityModule]);
const grid = createGrid(add(`<div style="height: 90vh"></div>`), {
  rowData: Array.from({ length: 5_000 }, (_, index) => ({ order: `Order ${index + 1}`, total: (index * 37) % 1_000 })),
  columnDefs: [{ field: "order" }, { field: "total" }],
  rowHeight: 24,
  rowSelection: { mode: "multiRow" },
  getRowId: ({ data }) => data.order,
});
offerSave(() => grid.getSelectedRows().map(({ order }) => order));
