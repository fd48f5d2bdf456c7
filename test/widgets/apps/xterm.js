import { Terminal } from "@xterm/xterm";
import "@xterm/xterm/css/xterm.css";
import { add, offerSave } from "./page.js";

const terminal = new Terminal({ rows: 12 });
terminal.open(add("<div></div>"));
terminal.write("$ ");

// A small stand-in for a shell: it echoes what is typed, and answers each line.
const commands = [];
let line = "";
terminal.onData((data) => {
  for (const character of data) {
    if (character === "\r") {
      commands.push(line);
      terminal.write(`\r\nran ${line}\r\n$ `);
      line = "";
    } else if (character === "\x7f") {
      if (line) terminal.write("\b \b");
      line = line.slice(0, -1);
    } else {
      line += character;
      terminal.write(character);
    }
  }
});
offerSave(() => ({ commands, line }));
