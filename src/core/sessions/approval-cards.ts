import type { Link } from "../../browser/links/link.ts";
import { clip } from "../../primitives/text.ts";
import { ignore } from "../../primitives/trace.ts";
import type { ApprovalCard, ApprovalEvent, FieldValue } from "../../protocol/approvals.ts";
import { HIDDEN_VALUE, personDeclined } from "../../protocol/approvals.ts";
import type { Approval } from "../control/approvals.ts";
import type { ManagedTab, TabOwner } from "../tabs/managed-tab.ts";
import type { Session } from "./session.ts";
import type { Sessions } from "./sessions.ts";

/** Connects the approvals to the extension's popup, which alone can answer them, and to the sessions' records. */

const VALUE_CHARS = 2_000;
const CODE_CHARS = 20_000;

export function serveApprovals(sessions: Sessions): void {
  const { approvals, browsers, config } = sessions.runtime;
  const links = new Set<Link>();
  const sessionOf = (id: string): Session | undefined => sessions.all.find((each) => each.id === id);
  /** The card of a tab that was given back outlasts its session. */
  const ownerOf = (id: string): TabOwner | undefined =>
    sessionOf(id) ?? sessions.leftTabs.all.find(({ owner }) => owner.id === id)?.owner;
  const isOn = (link: Link, { session }: { session: string }): boolean => ownerOf(session)?.liveLink === link;

  const publish = (link: Link): void => {
    const ofLink = <Item extends { session: string }>(items: Item[]): [Item, TabOwner][] =>
      items.flatMap((item) => {
        const session = ownerOf(item.session);
        return session?.liveLink === link ? [[item, session]] : [];
      });
    link.showApprovals({
      cards: ofLink(approvals.pending).map(([approval, session]) => cardOf(approval, session)),
      grants: ofLink(approvals.grants).map(([{ id, sites, control }, session]) => ({
        id,
        agent: session.label,
        site: sites.join(" in "),
        control: control && session.runtime.scrubber.text(control.label),
      })),
    });
  };

  const onModesChanged = (): void => {
    approvals.revokeAll();
    sessions.leftTabs.checkAll();
    for (const { page, policies } of sessions.all.flatMap(({ openTabs }) => openTabs)) {
      if (page) policies.writesOf(page).refuseIfReadOnly();
      if (page) policies.writesOf(page).pause.update();
      policies.enforceSites().catch(ignore);
    }
  };
  config.on("modesChanged", onModesChanged);

  const onEvent = (link: Link, event: ApprovalEvent): void => {
    if (event.event === "modes") onModesChanged();
    else if (event.event === "revoke") approvals.revoke((grant) => isOn(link, grant) && grant.id === event.grant);
    else {
      // A change to the file is noticed only when it is read, and may take this very card away.
      config.lastValid();
      if (approvals.pending.some((each) => each.id === event.card && isOn(link, each)))
        approvals.answer(event.card, event.answer);
    }
  };

  browsers.on("link", (link) => {
    if (link.mode !== "extension") return;
    links.add(link);
    link.once("closed", () => links.delete(link));
    link.on("approval", (event) => onEvent(link, event));
    publish(link);
  });
  approvals.on("changed", () => {
    links.forEach(publish);
    for (const tab of sessions.all.flatMap(({ openTabs }) => openTabs)) {
      tab.display.refresh();
      tab.notifier.notify();
    }
  });
  approvals.on("asked", (approval) => record(sessionOf(approval.session), approval));
  approvals.on("answered", (approval, answer) => {
    const session = sessionOf(approval.session);
    record(session, approval);
    if (answer === "decline" && approval.flow) approval.flow.endedBy = personDeclined();
    const tab = session?.tabs.get(approval.tabId);
    if (tab?.page) tab.policies.writesOf(tab.page).onAnswer(approval);
    sessions.leftTabs.checkAll();
  });

  const forget = ({ id, openTabs }: Session): void => {
    for (const { page, policies } of openTabs) if (page) void policies.writesOf(page).refuseHeld();
    approvals.withdraw(({ session, kind }) => session === id && kind !== "entries");
    if (approvals.grants.some(({ session }) => session === id)) approvals.revoke(({ session }) => session === id);
  };
  sessions.on("ended", (session) => {
    for (const { page, policies } of session.openTabs) if (page) policies.writesOf(page).input.forgetGranted();
    forget(session);
  });
  sessions.onEverySession((session) => {
    session.on("stopped", () => forget(session));
    const withdraw = ({ id }: ManagedTab): void =>
      approvals.withdraw((each) => each.session === session.id && each.tabId === id);
    // The card for the entries in a tab that is given back comes after this.
    session.on("leaving", withdraw);
    session.onEveryTab((tab) => tab.onAttach((page) => page.on("lost", () => withdraw(tab))));
  });
}

/** Says how much is left out, so that nobody takes the start of a text for all of it. */
function shortened(text: string, max: number): string {
  return text.length <= max ? text : `${clip(text, max)} (${text.length - max} more characters)`;
}

function shown({ name, value, secret }: FieldValue): FieldValue {
  return { name, value: secret ? HIDDEN_VALUE : value };
}

function cardOf(
  { id, tabId, sites, url, question, control, flow, hasChanged, kind }: Approval,
  session: TabOwner,
): ApprovalCard {
  const { values = [], code, ...rest } = question;
  const scrubbed = session.runtime.scrubber.json({
    ...rest,
    values: values.map(shown),
    code,
    url,
    control: control?.label,
    flow: flow?.summary,
  });
  return {
    ...scrubbed,
    values: scrubbed.values.map(({ name, value }) => ({ name, value: shortened(value, VALUE_CHARS) })),
    code: scrubbed.code && shortened(scrubbed.code, CODE_CHARS),
    id,
    tabId,
    hasChanged,
    isForLeftTab: kind === "entries",
    agent: session.label,
    site: sites.join(" in "),
  };
}

/** The record has the entries in their own steps, and keeps no script, which may quote a password. */
function record(session: Session | undefined, { tabId, sites, question, answer, flow }: Approval): void {
  session?.record({
    type: "approval",
    tab_id: tabId,
    state: answer === undefined ? "asked" : answer === "decline" ? "declined" : "allowed",
    scope: answer === "decline" ? undefined : answer,
    site: sites.join(" in "),
    // Elsewhere a field of this name is Pillion's own, so the record's scrubber passes over it.
    action: session.runtime.scrubber.forStore.text(question.action),
    record: question.record || undefined,
    amounts: question.amounts?.join("; ") || undefined,
    rows: answer === "flow" ? flow?.summary.rows : undefined,
  });
}
