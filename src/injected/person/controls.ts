import { type ControlStatus, NOTE_LENGTH, offers, type PersonCommand, STATE_LABELS } from "../../protocol/person.ts";

/** In an SVG or XML document, `createElement` makes elements that have no style, shadow root or behaviour. */
export function createHtmlElement(tag: string): HTMLElement {
  return document.createElementNS("http://www.w3.org/1999/xhtml", tag);
}

export function element<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  className: string,
  text = "",
): HTMLElementTagNameMap[Tag] {
  const created = createHtmlElement(tag) as HTMLElementTagNameMap[Tag];
  created.className = className;
  created.textContent = text;
  return created;
}

/** Who has control, what the agent is doing, and the person's buttons: the body of the badge and of a card in the popup. */
export class Controls {
  readonly node = element("section", "controls");
  readonly note = element("input", "note");
  readonly #state = element("div", "state");
  readonly #doing = element("div", "doing");
  readonly #buttons = element("div", "buttons");
  readonly #message = element("div", "message");
  readonly #commands = new WeakMap<Element, PersonCommand>([[this.note, "hand_back"]]);
  #drawnFor = "";

  constructor() {
    const words = element("div", "words");
    words.append(this.#state, this.#doing);
    this.#state.role = "status";
    this.node.ariaLabel = "Pillion";
    this.note.placeholder = this.note.ariaLabel = "Note for the agent (optional)";
    this.note.maxLength = NOTE_LENGTH;
    this.node.append(this.#message, this.note, element("span", "dot"), words, this.#buttons);
  }

  show(status: ControlStatus): void {
    const offered = offers(status);
    const drawnFor = `${status.state} ${offered.length} ${status.help}`;
    this.#doing.textContent = status.doing;
    if (drawnFor === this.#drawnFor) return;
    this.#drawnFor = drawnFor;
    this.node.dataset.state = status.state;
    this.#state.textContent = STATE_LABELS[status.state];
    this.#message.textContent = status.help ?? "";
    this.#message.hidden = !status.help;
    const hadFocus = this.node.matches(":focus-within");
    this.note.hidden = status.state !== "held" && status.state !== "help";
    this.#buttons.replaceChildren(
      ...offered.map(({ command, label }) => {
        const button = element("button", command === "hand_back" || command === "resume" ? "likely" : "", label);
        this.#commands.set(button, command);
        return button;
      }),
    );
    if (hadFocus) this.#buttons.querySelector("button")?.focus();
  }

  /** What pressing a button, or Enter in the note, means. */
  commandOf(pressed: Element): PersonCommand | undefined {
    return this.#commands.get(pressed);
  }

  takeNote(command: PersonCommand): string {
    const note = command === "hand_back" ? this.note.value : "";
    this.note.value = "";
    return note;
  }
}
