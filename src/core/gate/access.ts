import type { PillionError } from "../../protocol/errors.ts";

/** The states that can stand in an operation's way, in the order in which they are reported. */
export const STATES = [
  "stopped",
  "suspended",
  "help",
  "held",
  "person_active",
  "stale_context",
  "site_denied",
  "dialog",
  "paused",
] as const;
export type State = (typeof STATES)[number];

/**
 * What the gate resolves before an operation runs, and hands to it.
 * - `daemon`: nothing.
 * - `session`: the session.
 * - `tab`: a managed tab too, which may have been lost.
 * - `page`: that tab's page, attached.
 * - `any_tab`: the same, or else one of the person's own tabs.
 * - `action`: the page, and the tab's one turn to act.
 */
export type Scope = "daemon" | "session" | "tab" | "page" | "any_tab" | "action";

function row<const Kind extends Scope>(scope: Kind, ...cells: ("ok" | "no")[]) {
  return { scope, refusedIn: STATES.filter((_state, column) => cells[column] === "no") };
}

const [ok, no] = ["ok", "no"] as const;

/** The one place that says which kind of access is allowed in which state. Every operation names its row. */
// biome-ignore format: the columns line up
export const ACCESS = {
  //                                stopped suspended help held active context site dialog paused
  /** Starting and listing sessions, and the stored record. */
  manage_daemon:   row("daemon",    ok,     ok,       ok,  ok,  ok,    ok,     ok,  ok,    ok),
  /** Asking about a session, and ending it. */
  manage_session:  row("session",   ok,     ok,       ok,  ok,  ok,    ok,     ok,  ok,    ok),
  /** Leaving a tab to the person. */
  give_up_tab:     row("tab",       ok,     ok,       ok,  ok,  ok,    ok,     ok,  ok,    ok),
  /** Listing tabs, and waiting for the person. */
  find_tabs:       row("session",   no,     ok,       ok,  ok,  ok,    ok,     ok,  ok,    ok),
  /** Opening and adopting tabs. */
  add_tab:         row("session",   no,     ok,       ok,  no,  ok,    ok,     ok,  ok,    ok),
  /** Bringing a tab to the front. */
  show_tab:        row("tab",       no,     ok,       ok,  no,  ok,    ok,     ok,  ok,    ok),
  /** Pinning a tab, and asking the person. */
  attend:          row("tab",       no,     ok,       ok,  ok,  ok,    ok,     ok,  ok,    ok),
  /** What Pillion itself knows about a tab, such as its log. */
  read_records:    row("tab",       no,     no,       ok,  ok,  ok,    ok,     ok,  ok,    ok),
  /** A sync reports the person's turn and an open dialog in place of the page. */
  sync:            row("tab",       no,     no,       ok,  ok,  ok,    ok,     no,  ok,    no),
  read:            row("page",      no,     no,       ok,  ok,  ok,    ok,     no,  no,    no),
  read_any_tab:    row("any_tab",   no,     no,       ok,  ok,  ok,    ok,     no,  no,    no),
  /** During a help request the person may be typing a password, which pixels or a script could give away. */
  read_pixels:     row("page",      no,     no,       no,  ok,  ok,    ok,     no,  no,    no),
  read_by_script:  row("page",      no,     no,       no,  no,  ok,    ok,     no,  no,    no),
  read_debugger:   row("page",      no,     no,       no,  ok,  ok,    ok,     no,  no,    ok),
  /** A tab that is stuck or on a denied site can still be closed. */
  close_tab:       row("tab",       no,     no,       no,  no,  no,    ok,     ok,  ok,    ok),
  configure_tab:   row("page",      no,     no,       no,  no,  no,    ok,     ok,  no,    no),
  /** Requests an address with the browser's cookies, and leaves the page as it is. */
  fetch_file:      row("page",      no,     no,       no,  no,  no,    ok,     no,  no,    no),
  /** A job waits for the tab's turn by itself, and is then checked as `act_on_page`. */
  queue_job:       row("page",      no,     no,       no,  no,  no,    no,     no,  no,    no),
  /** The agent may always leave a denied site. */
  navigate:        row("action",    no,     no,       no,  no,  no,    no,     ok,  no,    no),
  act_on_node:     row("action",    no,     no,       no,  no,  no,    no,     no,  no,    no),
  /** With no node to check, this also takes the sync's observation. */
  act_on_page:     row("action",    no,     no,       no,  no,  no,    no,     no,  no,    no),
  /** These two free a page that is stuck, so they wait behind no other action. Such a page can give no new context. */
  answer_dialog:   row("action",    no,     no,       no,  no,  no,    ok,     no,  ok,    no),
  step_debugger:   row("action",    no,     no,       no,  no,  no,    ok,     no,  no,    ok),
};

export type Access = keyof typeof ACCESS;
export type AccessWithScope<Kind extends Scope> = {
  [Name in Access]: (typeof ACCESS)[Name]["scope"] extends Kind ? Name : never;
}[Access];

/** For each state that can be told, the refusal if it holds now. */
export type StateProbes = Partial<Record<State, () => PillionError | undefined>>;

/** Throws the refusal for the first state that holds and that this kind of access is not allowed in. */
export function requireAccess(access: Access, probes: StateProbes): void {
  for (const state of ACCESS[access].refusedIn) {
    const refusal = probes[state]?.();
    if (refusal) throw refusal;
  }
}
