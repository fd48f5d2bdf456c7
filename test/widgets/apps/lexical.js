import { registerRichText } from "@lexical/rich-text";
import {
  $createParagraphNode,
  $createTextNode,
  $getRoot,
  COMMAND_PRIORITY_HIGH,
  createEditor,
  KEY_ENTER_COMMAND,
} from "lexical";
import { add, offerSave } from "./page.js";

const editor = createEditor({ namespace: "test", onError: reportError });
editor.setRootElement(
  add(`<div contenteditable role="textbox" aria-label="Message" style="white-space: pre-wrap"></div>`),
);
registerRichText(editor);
editor.update(() => $getRoot().append($createParagraphNode().append($createTextNode("Old draft"))));

let sent = 0;
const send = (event) => {
  event?.preventDefault();
  return ++sent > 0;
};
editor.registerCommand(KEY_ENTER_COMMAND, send, COMMAND_PRIORITY_HIGH);
offerSave(() => ({ sent, text: editor.read(() => $getRoot().getTextContent().replace(/\n+/g, "\n")) }));
