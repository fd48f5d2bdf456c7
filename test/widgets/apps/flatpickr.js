import flatpickr from "flatpickr";
import "flatpickr/dist/flatpickr.css";
import { add, offerSave } from "./page.js";

const pickers = [
  flatpickr(add(`<input aria-label="Arrival">`), { defaultDate: "2026-03-10" }),
  flatpickr(add(`<input aria-label="Departure">`), { allowInput: true }),
];
offerSave(() =>
  pickers.map(({ selectedDates }) => selectedDates.map((date) => flatpickr.formatDate(date, "Y-m-d")).join()),
);
