import Handsontable from "handsontable";
import { add, offerSave } from "./page.js";

// The address may ask for filled rows, as in `?rows=500`. Otherwise the sheet is empty.
const filled = Number(new URLSearchParams(location.search).get("rows"));
const row = (_, index) =>
  filled ? [`Part ${index + 1}`, `Bin ${index % 9}`, `${index % 13}`, `${(index * 37) % 1_000}`] : ["", "", "", ""];

const sheet = new Handsontable(add("<div></div>"), {
  data: Array.from({ length: filled || 12 }, row),
  colHeaders: ["Part", "Bin", "Count", "Price"],
  rowHeaders: true,
  colWidths: 110,
  height: 420,
  contextMenu: true,
  licenseKey: "non-commercial-and-evaluation",
});
offerSave(() => sheet.getData());
