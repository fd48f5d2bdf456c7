import { createApp, nextTick } from "vue/dist/vue.esm-browser.prod.js";
import { add } from "./page.js";

// For pages that bring their own Vue template. `set(changes)` draws the page again with a changed state.
window.vue = (state, template) => {
  const app = createApp({ data: () => state, template }).mount(add("<div></div>"));
  window.set = (changes) => {
    Object.assign(app.$data, changes);
    return nextTick();
  };
};
