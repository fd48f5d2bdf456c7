import type { ControlStatus } from "../../protocol/person.ts";
import type { ManagedTab, TabOwner } from "./managed-tab.ts";

/** What the badge and the popup say that an agent can do. `test/person/screens.test.ts` holds each sentence to that. */

const STOPPED = {
  until_resume: "Nothing runs in this task, and no new task starts in this browser, until you resume",
  briefly: "Nothing runs in this task until you resume. New tasks wait for two minutes",
  no: "Nothing runs in this task until you resume",
};

/** `action` is what the agent is doing in the tab, and `waiting` that it wants control back. */
export function statusOfTab(tab: ManagedTab, action: string | undefined, waiting: boolean): ControlStatus {
  const { control, owner } = tab;
  const isOut = tab.loss !== undefined || tab.adoption?.suspension !== undefined;
  const state = isOut && (control.state === "agent" || control.state === "person") ? "suspended" : control.state;
  const { help } = control;
  const isAsking = owner.runtime.approvals.pending.some(
    ({ session, tabId }) => session === owner.id && tabId === tab.id,
  );
  const doing = {
    agent: isAsking ? "Waits for your approval" : (action ?? "Ready"),
    person: waiting ? "The agent is waiting for this tab" : "The agent does not act in this tab",
    held: heldWords(owner),
    help: "Do it in the page, then press Done",
    recording: "Done saves your clicks and entries. Stop discards them",
    stopped: stoppedWords(owner),
    suspended: "It cannot read or act here until it takes the tab again",
    no_tab: "",
  }[state];
  return { ...common(owner, state), waiting, doing, ...(help !== undefined && { help }) };
}

export function statusWithoutTab(owner: TabOwner): ControlStatus {
  if (owner.stopped) return { ...common(owner, "stopped"), doing: stoppedWords(owner) };
  if (owner.held) return { ...common(owner, "held"), doing: heldWords(owner) };
  return { ...common(owner, "no_tab"), doing: "It can read your tabs and open its own" };
}

function common({ label, note, badgeCorner }: TabOwner, state: ControlStatus["state"]): Omit<ControlStatus, "doing"> {
  return { state, who: label, waiting: false, corner: badgeCorner, ...(state === "held" && { note }) };
}

function heldWords({ openTabs }: TabOwner): string {
  const words = "This task can look, but not act in any tab, and its agent can start no other";
  return openTabs.some(({ control }) => control.help !== undefined) ? `${words}. It needs your help in another` : words;
}

function stoppedWords({ refusesNewSessions }: TabOwner): string {
  return STOPPED[refusesNewSessions ?? "no"];
}
