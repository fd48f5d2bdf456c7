import { Autocomplete, Checkbox, FormControlLabel, MenuItem, Slider, Switch, TextField } from "@mui/material";
import { createRoot } from "react-dom/client";
import { add, offerSave } from "./page.js";

const state = {};
const keep = (name) => (_event, value) => Object.assign(state, { [name]: value });
const keepValue = (name) => (event) => keep(name)(event, event.target.value);
const items = (labels) =>
  labels.map((label) => (
    <MenuItem key={label} value={label.toLowerCase()}>
      {label}
    </MenuItem>
  ));

createRoot(add("<div></div>")).render(
  <div style={{ display: "grid", gap: 16, width: 320, padding: 16 }}>
    <TextField label="Name" onChange={keepValue("name")} />
    <TextField label="Size" select defaultValue="small" onChange={keepValue("size")}>
      {items(["Small", "Medium", "Large"])}
    </TextField>
    <TextField
      label="Toppings"
      select
      slotProps={{ select: { multiple: true } }}
      defaultValue={["ham"]}
      onChange={keepValue("toppings")}
    >
      {items(["Ham", "Olives", "Basil"])}
    </TextField>
    <Autocomplete
      options={["Oslo", "Osaka", "Lima"]}
      onChange={keep("city")}
      renderInput={(input) => <TextField {...input} label="City" />}
    />
    <FormControlLabel label="Agree" control={<Checkbox onChange={keep("agreed")} />} />
    <FormControlLabel label="Alerts" control={<Switch onChange={keep("alerts")} />} />
    <Slider aria-label="Volume" defaultValue={10} onChange={keep("volume")} />
  </div>,
);
offerSave(() => state);
