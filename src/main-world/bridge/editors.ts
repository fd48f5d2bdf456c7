import type { TextRange } from "../../protocol/bridge.ts";

/** The code editors that keep their text in an object which can be reached from their DOM. */

export interface Editor {
  text(): string;
  select(range: TextRange): void;
}

interface CodeMirror5 {
  getInputField(): Element;
  getValue(separator: string): string;
  setSelection(from: Position, to: Position): void;
}

interface CodeMirror6 {
  state: { doc: { toString(): string } };
  dispatch(change: { selection: { anchor: number; head: number }; scrollIntoView: boolean }): void;
}

interface Ace {
  getValue(): string;
  selection: { setRange(range: Record<"start" | "end", { row: number; column: number }>): void };
  renderer: { scrollCursorIntoView(): void };
}

interface Monaco {
  getDomNode(): Element | null;
  getValue(): string;
  setSelection(range: Record<"startLineNumber" | "startColumn" | "endLineNumber" | "endColumn", number>): void;
  revealLine(line: number): void;
}

/** Both numbers count from zero. */
interface Position {
  line: number;
  ch: number;
}

/** The editor whose keys this node takes. */
export function editorOf(field: Element): Editor | undefined {
  return codeMirror6(field) ?? codeMirror5(field) ?? ace(field) ?? monaco(field);
}

function at<Value>(start: unknown, ...path: string[]): Value | undefined {
  return path.reduce((object, key) => Reflect.get(Object(object), key), start) as Value | undefined;
}

function withPlainBreaks(text: string): string {
  return text.replace(/\r\n?/g, "\n");
}

/** For an editor that addresses its text by line and column. */
function byPosition(read: () => string, select: (from: Position, to: Position) => void): Editor {
  const text = (): string => withPlainBreaks(read());
  const positionOf = (offset: number): Position => {
    const lines = text().slice(0, offset).split("\n");
    return { line: lines.length - 1, ch: lines.at(-1)?.length ?? 0 };
  };
  return { text, select: ({ from, to }) => select(positionOf(from), positionOf(to)) };
}

function codeMirror6(field: Element): Editor | undefined {
  if (!field.matches(".cm-content")) return undefined;
  const view = at<CodeMirror6>(field, "cmTile", "view") ?? at<CodeMirror6>(field, "cmView", "view");
  return (
    view && {
      text: () => view.state.doc.toString(),
      select: ({ from, to }) => view.dispatch({ selection: { anchor: from, head: to }, scrollIntoView: true }),
    }
  );
}

function codeMirror5(field: Element): Editor | undefined {
  const editor = at<CodeMirror5>(field.closest(".CodeMirror"), "CodeMirror");
  if (editor?.getInputField() !== field) return undefined;
  return byPosition(
    () => editor.getValue("\n"),
    (from, to) => editor.setSelection(from, to),
  );
}

function ace(field: Element): Editor | undefined {
  const editor = field.matches(".ace_text-input") && at<Ace>(field.closest(".ace_editor"), "env", "editor");
  if (!editor) return undefined;
  return byPosition(
    () => editor.getValue(),
    (from, to) => {
      editor.selection.setRange({ start: { row: from.line, column: from.ch }, end: { row: to.line, column: to.ch } });
      editor.renderer.scrollCursorIntoView();
    },
  );
}

function monaco(field: Element): Editor | undefined {
  const root = field.matches(".inputarea,.native-edit-context") && field.closest(".monaco-editor");
  const editor = root && monacoEditors().find((each) => each.getDomNode() === root);
  if (!editor) return undefined;
  return byPosition(
    () => editor.getValue(),
    (from, to) => {
      editor.setSelection({
        startLineNumber: from.line + 1,
        startColumn: from.ch + 1,
        endLineNumber: to.line + 1,
        endColumn: to.ch + 1,
      });
      editor.revealLine(from.line + 1);
    },
  );
}

/** Monaco's DOM does not lead to its editor. That can be found only where the page has put it, or the library, in a global. */
function monacoEditors(): Monaco[] {
  const listed = at<() => Monaco[]>(window, "monaco", "editor", "getEditors")?.();
  const globals = Object.keys(window).flatMap((name) => {
    // Reading the descriptor runs none of the page's getters.
    const value: unknown = Object.getOwnPropertyDescriptor(window, name)?.value;
    return Array.isArray(value) ? value.slice(0, 20) : [value];
  });
  return [...(listed ?? []), ...globals.filter(isMonaco)];
}

function isMonaco(value: unknown): value is Monaco {
  try {
    return ["getDomNode", "getValue", "revealLine"].every((method) => typeof at(value, method) === "function");
  } catch {
    // The window of another origin refuses to be looked at.
    return false;
  }
}
