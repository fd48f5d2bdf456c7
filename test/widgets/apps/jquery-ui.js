import { $ } from "./jquery-global.js";
import "jquery-ui/dist/jquery-ui.js";
import "jquery-ui/dist/themes/base/jquery-ui.css";
import { add, offerSave } from "./page.js";

function sortable(names, itemStyle) {
  const items = names.map((name) => `<li id="${name}" class="ui-state-default" style="${itemStyle}">${name}</li>`);
  return $(
    add(`<ul style="display: flow-root; width: 240px; padding: 0; list-style: none">${items.join("")}</ul>`),
  ).sortable();
}

const date = $(add(`<label>Date <input></label>`).firstElementChild);
date.datepicker({ dateFormat: "yy-mm-dd", defaultDate: new Date(2026, 2, 9) });
const slider = $(add(`<div style="width: 400px; margin: 16px"></div>`)).slider({ value: 20 });
const list = sortable(["Apple", "Banana", "Cherry", "Damson", "Elder"], "margin: 2px; padding: 4px");
const grid = sortable(["A1", "A2", "A3", "B1", "B2", "B3"], "float: left; margin: 2px; width: 70px; height: 40px");
const box = $(add(`<div class="ui-widget-content" style="width: 150px; height: 60px">Panel</div>`)).resizable();
offerSave(() => ({
  date: date.val(),
  slider: slider.slider("value"),
  list: list.sortable("toArray"),
  grid: grid.sortable("toArray"),
  size: { width: box.width(), height: box.height() },
}));
