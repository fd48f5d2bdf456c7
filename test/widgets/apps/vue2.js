import Vue from "vue2/dist/vue.esm.js";
import { add, offerSave } from "./page.js";
import { form } from "./vue-form.js";

const app = new Vue(form).$mount(add("<div></div>"));
offerSave(() => app.$data);
