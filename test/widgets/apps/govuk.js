import { initAll } from "govuk-frontend";
import "govuk-frontend/dist/govuk/govuk-frontend.min.css";
import { add, offerSave } from "./page.js";

const choice = (kind, type, name, label, more = "") => `<div class="govuk-${kind}__item">
  <input class="govuk-${kind}__input" id="${label}" type="${type}" name="${name}" value="${label}" ${more}>
  <label class="govuk-label govuk-${kind}__label" for="${label}">${label}</label></div>`;

document.body.className = "govuk-frontend-supported";
const form = add(`<form>
  <div class="govuk-radios" data-module="govuk-radios">
    ${choice("radios", "radio", "contact", "Post")}
    ${choice("radios", "radio", "contact", "Email", `data-aria-controls="by-email"`)}
    <div class="govuk-radios__conditional govuk-radios__conditional--hidden" id="by-email">
      <label class="govuk-label" for="address">Address</label><input class="govuk-input" id="address" name="address">
    </div>
  </div>
  <div class="govuk-checkboxes" data-module="govuk-checkboxes">
    ${choice("checkboxes", "checkbox", "travel", "France", "checked")}
    ${choice("checkboxes", "checkbox", "travel", "Nowhere", `data-behaviour="exclusive"`)}
  </div>
</form>`);
initAll();
offerSave(() => [...new FormData(form)]);
