import { element } from "../../injected/person/controls.ts";
import { PressGuard } from "../../injected/person/press-guard.ts";

/** What the popup's parts are built from. */

export interface Card<Item> {
  node: HTMLElement;
  update?(item: Item): void;
}

/** Cards are kept and updated, so that the focus and a half-written note survive each new state. */
export class CardList<Item> {
  readonly #container: HTMLElement | null;
  readonly #keyOf: (item: Item) => string | number;
  readonly #create: (item: Item) => Card<Item>;
  readonly #cards = new Map<string | number, Card<Item>>();

  /** Several lists may share a container. Cards that wait for an answer go in `questions`, which is at the top. */
  constructor(
    containerId: "questions" | "sessions",
    keyOf: (item: Item) => string | number,
    create: (item: Item) => Card<Item>,
  ) {
    this.#container = document.getElementById(containerId);
    this.#keyOf = keyOf;
    this.#create = create;
  }

  show(items: Item[]): void {
    const keys = items.map(this.#keyOf);
    for (const [key, { node }] of this.#cards) {
      if (keys.includes(key)) continue;
      node.remove();
      this.#cards.delete(key);
    }
    for (const item of items) {
      const card = this.#cards.get(this.#keyOf(item)) ?? this.#create(item);
      this.#cards.set(this.#keyOf(item), card);
      card.update?.(item);
      if (!card.node.isConnected) this.#container?.append(card.node);
    }
  }
}

export function button(label: string, className: string, onPress: () => void): HTMLButtonElement {
  const created = element("button", className, label);
  created.addEventListener("click", onPress);
  return created;
}

/** Protects the buttons of every `.buttons` row in the popup, whichever part draws it, from presses that were not meant. */
export function guardButtons(): void {
  const guard = new PressGuard(document.body);
  const attributeFilter = ["hidden", "open"];
  new MutationObserver(() => guard.noteLayout()).observe(document.body, {
    subtree: true,
    childList: true,
    attributeFilter,
  });
  const onClick = (event: MouseEvent): void => {
    const pressed = event.target instanceof Element && event.target.closest(".buttons button");
    if (pressed && !guard.accepts(pressed, event.detail)) event.stopImmediatePropagation();
  };
  addEventListener("click", onClick, { capture: true });
  // Enter clicks again for as long as it is held down.
  addEventListener("keydown", (event) => event.repeat && event.key === "Enter" && event.preventDefault());
}
