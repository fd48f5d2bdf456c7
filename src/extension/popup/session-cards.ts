import { Controls } from "../../injected/person/controls.ts";
import type { PersonRequest } from "../../protocol/person.ts";
import type { SessionSummary } from "../../protocol/relay.ts";
import { button, type Card, CardList } from "./cards.ts";
import { onState, send } from "./worker-port.ts";

function sessionCard(first: SessionSummary): Card<SessionSummary> {
  const { session } = first;
  let { tabId } = first;
  const controls = new Controls();
  const { node, note, heading } = controls;
  const ask = (request: PersonRequest): void => send({ type: "session", session, tabId, request });
  const press = (pressed: EventTarget | null): void => {
    const command = pressed instanceof Element && controls.commandOf(pressed);
    if (command) ask({ type: "command", command });
  };
  const show = heading.appendChild(button("Show tab", "", () => tabId && send({ type: "show", tabId })));
  node.addEventListener("click", ({ target }) => target !== note && press(target));
  note.addEventListener("keydown", ({ key, isComposing }) => key === "Enter" && !isComposing && press(note));
  note.addEventListener("input", () => ask({ type: "note", text: note.value }));
  return {
    node,
    update(summary) {
      tabId = summary.tabId;
      show.hidden = tabId === undefined;
      show.title = summary.title;
      controls.show(summary.status);
      node.ariaLabel = summary.status.who;
    },
  };
}

export function showSessionCards(): void {
  const helpCards = new CardList("questions", ({ tabId = "" }: SessionSummary) => tabId, sessionCard);
  const otherCards = new CardList("sessions", ({ session }: SessionSummary) => session, sessionCard);
  onState(({ sessions }) => {
    helpCards.show(sessions.filter(({ status }) => status.state === "help"));
    otherCards.show(sessions.filter(({ status }) => status.state !== "help"));
  });
}
