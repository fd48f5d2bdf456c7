import { editor } from "monaco-editor/editor/editor.api.js";
import { add, offerSave } from "./page.js";
import { sourceText } from "./source-text.js";

// The address may put the library in a global (`?global`), and make it take keys through a text area (`?textarea`).
const asked = new URLSearchParams(location.search);
const options = { value: sourceText(), ariaLabel: "Code", editContext: !asked.has("textarea") };
const code = editor.create(add(`<div style="height: 200px"></div>`), options);
if (asked.has("global")) window.monaco = { editor };
offerSave(() => ({ text: code.getValue() }));
