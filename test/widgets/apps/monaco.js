import { editor } from "monaco-editor/editor/editor.api.js";
import { add, offerSave } from "./page.js";

const code = editor.create(add(`<div style="height: 200px"></div>`), { value: "old();\ndraft();", ariaLabel: "Code" });
offerSave(() => ({ text: code.getValue() }));
