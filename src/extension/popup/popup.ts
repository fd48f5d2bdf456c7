import { Controls, element } from "../../injected/person/controls.ts";
import type { Approval, PopupMessage, PopupState } from "../popup-messages.ts";
import { offerPairing } from "./pairing-form.ts";

const LINK_WORDS: Record<PopupState["link"], [status: string, whenEmpty: string]> = {
  connected: ["Connected", "No agent is working in this browser."],
  searching: [
    "Not connected",
    "Pillion connects by itself when an agent starts. If one is running, try “pillion doctor”.",
  ],
  refused: ["Not connected", "The program on Pillion's port could not prove that it is Pillion. Run “pillion doctor”."],
  mismatched: ["Needs an update", "This extension and Pillion are of different versions. Run “pillion doctor”."],
};

const port = chrome.runtime.connect();
const recordForm = document.getElementById("record");
const cards = new Map<string, { node: HTMLElement; controls?: Controls; title?: HTMLElement }>();

function send(message: PopupMessage): void {
  port.postMessage(message);
}

function button(label: string, className: string, message: PopupMessage): HTMLButtonElement {
  const created = element("button", className, label);
  created.addEventListener("click", () => send(message));
  return created;
}

function approvalCard({ id, task, title, url }: Approval): HTMLElement {
  const card = element("section", "controls");
  const buttons = element("div", "buttons");
  card.dataset.state = "help";
  buttons.append(
    button("Allow", "likely", { type: "approval", id, allow: true }),
    button("Deny", "", { type: "approval", id, allow: false }),
  );
  const site = URL.canParse(url) ? new URL(url).host : url;
  card.append(
    element("span", "dot"),
    element("div", "words state", "Let the agent use this tab?"),
    buttons,
    element("p", "message", `${title} (${site}), for ${task}`),
  );
  return card;
}

function sessionCard(session: string): { node: HTMLElement; controls: Controls; title: HTMLElement } {
  const controls = new Controls();
  const heading = element("h2", "");
  const title = heading.appendChild(element("button", ""));
  controls.node.prepend(heading);
  const act = (pressed: EventTarget | null): void => {
    const command = pressed instanceof Element && controls.commandOf(pressed);
    if (command) send({ type: "command", session, command, note: controls.takeNote(command) });
  };
  controls.node.addEventListener("click", ({ target }) => target instanceof HTMLButtonElement && act(target));
  controls.node.addEventListener(
    "keydown",
    ({ key, target, isComposing }) =>
      key === "Enter" && !isComposing && target instanceof HTMLInputElement && act(target),
  );
  title.addEventListener("click", () => title.dataset.tab && send({ type: "show", tabId: title.dataset.tab }));
  return { node: controls.node, controls, title };
}

/** Cards are kept and updated, so that the focus and a half-written note survive each new state. */
function draw({ link, name, sessions, approvals, recorded }: PopupState): void {
  const [status, whenEmpty] = LINK_WORDS[link];
  const keys = [...approvals.map(({ id }) => `approval ${id}`), ...sessions.map(({ session }) => session)];
  const setText = (id: string, text: string): void => document.getElementById(id)?.replaceChildren(text);
  setText("link", `${status} · ${name}`);
  setText("empty", keys.length > 0 ? "" : whenEmpty);
  setText("recorded", link === "connected" ? recorded : "To record a flow, first run “pillion daemon start”.");
  recordForm?.toggleAttribute(
    "hidden",
    sessions.some(({ status }) => status.state === "recording"),
  );
  recordForm?.querySelector("button")?.toggleAttribute("disabled", link !== "connected");
  for (const [key, { node }] of cards) {
    if (keys.includes(key)) continue;
    node.remove();
    cards.delete(key);
  }
  for (const approval of approvals)
    if (!cards.has(`approval ${approval.id}`)) cards.set(`approval ${approval.id}`, { node: approvalCard(approval) });
  for (const { session, title, tabId = "", status: control } of sessions) {
    const card = cards.get(session) ?? sessionCard(session);
    cards.set(session, card);
    card.controls?.show(control);
    card.title?.replaceChildren(title);
    card.title?.setAttribute("data-tab", tabId);
  }
  for (const { node } of cards.values()) if (!node.isConnected) document.getElementById("cards")?.append(node);
}

port.onMessage.addListener(draw);
port.onMessage.addListener(({ link }: PopupState) => void offerPairing(link));
if (navigator.platform.startsWith("Mac"))
  for (const keys of document.querySelectorAll("kbd")) keys.textContent = keys.textContent.replace("Alt", "Control");
recordForm?.addEventListener("submit", (event) => {
  event.preventDefault();
  send({ type: "record", name: recordForm.querySelector("input")?.value ?? "" });
});
