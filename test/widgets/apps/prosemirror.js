import { baseKeymap } from "prosemirror-commands";
import { keymap } from "prosemirror-keymap";
import { schema } from "prosemirror-schema-basic";
import { EditorState } from "prosemirror-state";
import { EditorView } from "prosemirror-view";
import "prosemirror-view/style/prosemirror.css";
import { add, offerSave } from "./page.js";

let sent = 0;
const doc = schema.node(
  "doc",
  null,
  ["Old", "draft"].map((text) => schema.node("paragraph", null, schema.text(text))),
);
const view = new EditorView(add("<div></div>"), {
  state: EditorState.create({ doc, plugins: [keymap({ ...baseKeymap, Enter: () => ++sent > 0 })] }),
  attributes: { "aria-label": "Message" },
});
offerSave(() => ({ sent, text: view.state.doc.textBetween(0, view.state.doc.content.size, "\n", "\n") }));
