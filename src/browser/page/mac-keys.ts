import type { KeyStroke } from "../../protocol/kernel.ts";

/**
 * On macOS the system, and not the browser, turns a shortcut into an edit. A key event from CDP passes the system by, so
 * it has to name its editing command. The browser runs that unless the page handles the key itself.
 */

const MENU: Record<string, string> = { a: "selectAll", c: "copy", x: "cut", v: "paste", z: "undo", Z: "redo" };

const BY_WORD = {
  ArrowLeft: "moveWordLeft",
  ArrowRight: "moveWordRight",
  Backspace: "deleteWordBackward",
  Delete: "deleteWordForward",
};

/** By the one modifier that is held besides Shift. Control does what a model that thinks of Windows means by it. */
const COMMANDS: Record<string, Record<string, string>> = {
  "": { Home: "moveToBeginningOfLine", End: "moveToEndOfLine" },
  Alt: BY_WORD,
  Control: { ...MENU, ...BY_WORD, y: "redo", Home: "moveToBeginningOfDocument", End: "moveToEndOfDocument" },
  Meta: {
    ...MENU,
    ArrowLeft: "moveToLeftEndOfLine",
    ArrowRight: "moveToRightEndOfLine",
    ArrowUp: "moveToBeginningOfDocument",
    ArrowDown: "moveToEndOfDocument",
    Backspace: "deleteToBeginningOfLine",
  },
};

export function macCommandFor({ key, modifiers }: KeyStroke): string | undefined {
  const command = COMMANDS[modifiers.filter((name) => name !== "Shift").join("+")]?.[key];
  return command?.startsWith("move") && modifiers.includes("Shift") ? `${command}AndModifySelection` : command;
}

/** Whether this is a usual shortcut as Windows has it, which a page on macOS expects with Command. */
export function isWindowsShortcut({ key, modifiers }: KeyStroke): boolean {
  return modifiers.includes("Control") && !modifiers.includes("Meta") && /^(?:[a-z]|Enter)$/i.test(key);
}
