import CodeMirror from "codemirror5";
import "codemirror5/addon/edit/closebrackets.js";
import "codemirror5/lib/codemirror.css";
import "codemirror5/mode/javascript/javascript.js";
import { add, offerSave } from "./page.js";
import { sourceText } from "./source-text.js";

const options = { value: sourceText(), lineNumbers: true, autoCloseBrackets: true, screenReaderLabel: "Code" };
const editor = CodeMirror(add("<div></div>"), options);
offerSave(() => ({ text: editor.getValue() }));
