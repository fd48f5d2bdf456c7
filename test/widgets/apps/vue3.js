import { createApp } from "vue/dist/vue.esm-browser.prod.js";
import { add, offerSave } from "./page.js";
import { form } from "./vue-form.js";

const app = createApp(form).mount(add("<div></div>"));
offerSave(() => app.$data);
