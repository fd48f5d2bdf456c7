/**
 * The bridge is a small script in the page's own world, which does for the kernel what an isolated world cannot: it
 * asks a code editor for its text, reroutes `navigator.clipboard`, and stands in for the functions that open the
 * browser's prompts. The two talk through DOM events.
 */

/** The name under which the bridge appears to a debugger. */
export const BRIDGE_SOURCE = "pillion-bridge";

/** What a clipboard holds, by media type. */
export type ClipboardContent = Record<string, string>;

/** A stretch of a text, as offsets into it. */
export interface TextRange {
  from: number;
  to: number;
}

/** Unless it is `off`, the page's writes wait or fail. Those that have waited are then sent, but not after `declined`. */
export type PauseState = "off" | "on" | "declined";

/** What the kernel can ask of the bridge. A request about an editor is sent to the node that takes its keys. */
export interface BridgeApi {
  /** The whole text, with `\n` between lines. Null if the node belongs to no editor that the bridge knows. */
  editorText(): string | null;
  selectInEditor(range: TextRange): void;
  silenceBeforeUnload(): void;
  openDeferredPopups(): void;
  /** Shows the page the click with this stamp without its modifier key. */
  hideModifier(pageStamp: number): true;
  restoreModifier(pageStamp: number): void;
  /** From now on, the kernel is asked before a script sends a form. */
  watchSubmit(): void;
  pauseWrites(state: PauseState): void;
  /** Puts back whatever the bridge has changed, and stops listening. */
  leave(): void;
}

/** What the bridge can ask of the kernel. */
export interface ClipboardApi {
  /** Whether a use of the clipboard at this moment follows from the agent's input. */
  isAgentsTurn(): boolean;
  write(content: ClipboardContent): void;
  /** Null if this page may not read the session's clipboard. */
  read(): ClipboardContent | null;
}
