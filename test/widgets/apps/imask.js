import IMask from "imask";
import { add, offerSave } from "./page.js";

const masks = {
  phone: IMask(add(`<input aria-label="Phone" value="1112223333">`), { mask: "+1 (000) 000-0000" }),
  day: IMask(add(`<input aria-label="Day">`), { mask: "00/00/0000", lazy: false }),
  amount: IMask(add(`<input aria-label="Amount">`), { mask: Number, radix: ".", thousandsSeparator: "," }),
};
offerSave(() => Object.fromEntries(Object.entries(masks).map(([name, mask]) => [name, mask.unmaskedValue])));
