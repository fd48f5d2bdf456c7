import { createRoot } from "react-dom/client";
import Select from "react-select";
import AsyncSelect from "react-select/async";
import { add, offerSave } from "./page.js";

const state = {};
const options = (...labels) => labels.map((label) => ({ label, value: label.toLowerCase() }));
const cities = options("Oslo", "Osaka", "São Paulo");
const search = (text) =>
  new Promise((resolve) =>
    setTimeout(
      resolve,
      150,
      cities.filter(({ label }) => label.startsWith(text)),
    ),
  );
const keep = (name) => (chosen) => Object.assign(state, { [name]: [chosen].flat().map(({ value }) => value) });

createRoot(add("<div></div>")).render(
  <div>
    <Select aria-label="Flavour" options={options("Vanilla", "Mint", "Mint chip")} onChange={keep("flavour")} />
    <Select aria-label="Size" isSearchable={false} options={options("Small", "Large")} onChange={keep("size")} />
    <Select aria-label="Toppings" isMulti options={options("Nuts", "Fudge", "Cherry")} onChange={keep("toppings")} />
    <AsyncSelect aria-label="City" loadOptions={search} onChange={keep("city")} />
  </div>,
);
offerSave(() => state);
