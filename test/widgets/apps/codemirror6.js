import { javascript } from "@codemirror/lang-javascript";
import { basicSetup, EditorView } from "codemirror";
import { add, offerSave } from "./page.js";
import { sourceText } from "./source-text.js";

const editor = new EditorView({
  parent: add("<div></div>"),
  doc: sourceText(),
  extensions: [
    basicSetup,
    javascript(),
    EditorView.theme({ "&": { height: "300px" } }),
    EditorView.contentAttributes.of({ "aria-label": "Code" }),
  ],
});
offerSave(() => ({ text: editor.state.doc.toString() }));
