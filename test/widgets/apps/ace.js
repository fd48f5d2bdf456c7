import ace from "ace-builds";
import "ace-builds/src-noconflict/mode-javascript.js";
import { add, offerSave } from "./page.js";
import { sourceText } from "./source-text.js";

const options = { value: sourceText(), mode: "ace/mode/javascript", useWorker: false };
const editor = ace.edit(add(`<div style="height: 200px"></div>`), options);
offerSave(() => ({ text: editor.getValue() }));
