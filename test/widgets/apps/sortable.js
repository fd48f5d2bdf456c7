import Sortable from "sortablejs";
import { add, offerSave } from "./page.js";

function list(names, options) {
  const items = names.map((name) => `<li data-id="${name}" style="padding: 12px; cursor: grab">${name}</li>`);
  return Sortable.create(add(`<ul>${items.join("")}</ul>`), { animation: 150, ...options });
}

const native = list(["Apple", "Banana", "Cherry", "Damson"]);
const pointer = list(["Ash", "Beech", "Cedar", "Douglas"], { forceFallback: true });
offerSave(() => ({ native: native.toArray(), pointer: pointer.toArray() }));
