/** The browser's own prompts and menus, which the agent can neither see nor answer. */

/** The kernel asks this with `confirm`, because the browser's own question brings its tab to the front. */
export const LEAVE_QUESTION = "Leave this page? Changes you made may not be saved.";

/** How long a page's consent to leaving lasts. If no navigation has begun by then, it is staying after all. */
export const LEAVING_MS = 5_000;

/** What a page has asked the browser for. */
export type PromptKind =
  /** These were held back. */
  | "print"
  | "app_link"
  | "context_menu"
  | "file_chooser"
  | "unsaved_work"
  /** These are on show, or will be once the person looks at the tab. */
  | "app_prompt"
  | "picker"
  | "permission";

export interface Prompt {
  kind: PromptKind;
  /** The scheme of an app link. */
  detail?: string;
}

/** Where the agent is about to go. With neither field, it reloads or closes the tab. */
export interface Departure {
  url?: string | undefined;
  historyOffset?: number | undefined;
}

export interface PromptsApi {
  /** The page's prompts are held back in the agent's turn, and left alone in the person's. */
  setAgentsTurn(isAgents: boolean): void;
  /** The permissions that the page has asked for, and that wait for the person's answer. */
  openPermissions(): Promise<string[]>;
  /** Runs the page's `beforeunload` handlers. If they do not object, the browser will not ask again. */
  objectsToLeaving(departure: Departure): boolean;
  allowLeaving(): void;
}

/** What a form, a link or `window.open` is about to load, and in which window. */
export interface Opening {
  address: string;
  target: string;
  isPost: boolean;
}

export interface PageWindowsApi {
  /** False if the site modes forbid it. The daemon is then told. */
  mayOpen(opening: Opening): boolean;
}

/** What the bridge in the page's own world can ask of the kernel about prompts. */
export interface PagePromptsApi {
  /** Whether what the page does now follows from the agent's work, and not from the person's. */
  actsForAgent(): boolean;
  report(prompt: Prompt): void;
  /** Whether a window that is opened now would come in front of the person. If so, the daemon is asked for its key. */
  defersPopup(): boolean;
  notePermission(request: { name: string; isOpen: boolean }): void;
}

/** The scheme of an address that the browser would hand to another program. */
export function appSchemeOf(url: string): string | undefined {
  const scheme = /^([a-z][a-z\d+.-]*):/.exec(url)?.[1];
  return /^(?:https?|blob|data|about|file|filesystem|javascript|chrome.*|edge|devtools)$/.test(scheme ?? "about")
    ? undefined
    : scheme;
}
