import { element } from "../../injected/person/controls.ts";
import { clip } from "../../primitives/text.ts";
import type { AdoptionCard } from "../popup-messages.ts";
import { button, type Card, CardList } from "./cards.ts";
import { onState, send } from "./worker-port.ts";

const TEXT_LENGTH = 120;

function adoptionCard({ id, who, tabId, position, title, url }: AdoptionCard): Card<AdoptionCard> {
  const node = element("section", "controls");
  const heading = element("div", "heading");
  const tab = element("div", "message");
  const buttons = element("div", "buttons");
  const { host = "", pathname = url } = URL.parse(url) ?? {};
  node.dataset.state = "help";
  node.ariaLabel = `${who} asks for ${title}`;
  heading.append(
    element("span", "who", who),
    button("Show tab", "", () => send({ type: "show", tabId })),
  );
  tab.append(
    element("div", "state", clip(title, TEXT_LENGTH)),
    element("div", "doing", `Tab ${position} · ${host}${clip(pathname, TEXT_LENGTH)}`),
  );
  buttons.append(
    button("Deny", "", () => send({ type: "adoption", id, allow: false })),
    button("Allow", "likely", () => send({ type: "adoption", id, allow: true })),
  );
  node.append(heading, tab, element("span", "dot"), element("div", "words state", "Let it work in this tab?"), buttons);
  return { node };
}

export function showAdoptionCards(): void {
  const cards = new CardList("questions", ({ id }: AdoptionCard) => id, adoptionCard);
  onState(({ adoptions }) => cards.show(adoptions));
}
