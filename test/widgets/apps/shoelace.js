import "@shoelace-style/shoelace/dist/themes/light.css";
import "@shoelace-style/shoelace/dist/components/checkbox/checkbox.js";
import "@shoelace-style/shoelace/dist/components/input/input.js";
import "@shoelace-style/shoelace/dist/components/option/option.js";
import "@shoelace-style/shoelace/dist/components/radio/radio.js";
import "@shoelace-style/shoelace/dist/components/radio-group/radio-group.js";
import "@shoelace-style/shoelace/dist/components/select/select.js";
import "@shoelace-style/shoelace/dist/components/switch/switch.js";
import { add, offerSave } from "./page.js";

const name = add(`<sl-input label="Name" value="Prefilled"></sl-input>`);
const size = add(
  `<sl-select label="Size"><sl-option value="s">Small</sl-option><sl-option value="l">Large</sl-option></sl-select>`,
);
const agreed = add("<sl-checkbox>Agree</sl-checkbox>");
const alerts = add("<sl-switch>Alerts</sl-switch>");
const post = add(
  `<sl-radio-group label="Post"><sl-radio value="1">First</sl-radio><sl-radio value="2">Second</sl-radio></sl-radio-group>`,
);
offerSave(() => ({
  name: name.value,
  size: size.value,
  agreed: agreed.checked,
  alerts: alerts.checked,
  post: post.value,
}));
