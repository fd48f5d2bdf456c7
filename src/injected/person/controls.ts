import { type ControlStatus, NOTE_LENGTH, offers, type PersonCommand, STATE_LABELS } from "../../protocol/person.ts";
import { URGENT } from "./press-guard.ts";

const BUTTON_CLASSES: Record<PersonCommand, string> = {
  hold: URGENT,
  stop: URGENT,
  hand_back: "likely",
  done: "likely",
  resume: "likely",
  cancel_help: "",
};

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
  /** The first line, which names the agent and its task. The badge and the popup each add a button to it. */
  readonly heading = element("div", "heading");
  readonly note = element("input", "note");
  readonly #who = element("span", "who");
  readonly #state = element("div", "state");
  readonly #doing = element("div", "doing");
  readonly #buttons = element("div", "buttons");
  readonly #message = element("div", "message");
  readonly #warning = element("div", "warning", "That looks like a code or password, so the agent will not get it.");
  readonly #commands = new WeakMap<Element, PersonCommand>([[this.note, "hand_back"]]);
  #drawnFor = "";

  constructor() {
    const words = element("div", "words");
    words.append(this.#state, this.#doing);
    this.heading.append(this.#who);
    this.#state.role = this.#warning.role = "status";
    this.node.ariaLabel = "Pillion";
    this.note.placeholder = this.note.ariaLabel = "Note for the agent (no codes or passwords)";
    this.note.maxLength = NOTE_LENGTH;
    this.note.autocomplete = "off";
    this.node.append(this.heading, this.#message, this.#warning, this.note);
    this.node.append(element("span", "dot"), words, this.#buttons);
  }

  show(status: ControlStatus): void {
    const { state, who, doing, help, note } = status;
    this.#doing.textContent = doing;
    this.#warning.hidden = !note?.hidesSecret;
    // While the person types, the field is ahead of the daemon.
    if (!(note && this.note.matches(":focus"))) this.note.value = note?.text ?? "";
    const offered = offers(status);
    const drawnFor = JSON.stringify([state, offered.length, help, who, note === undefined]);
    if (drawnFor === this.#drawnFor) return;
    this.#drawnFor = drawnFor;
    this.node.dataset.state = state;
    this.#who.textContent = this.#who.title = who;
    this.#state.textContent = STATE_LABELS[state];
    this.#message.textContent = help ?? "";
    this.#message.hidden = !help;
    const focused = this.node.querySelector(".buttons :focus, .note:focus");
    // Under "Please enter the code", any box would be taken for the place to enter it.
    this.note.hidden = note === undefined;
    this.#buttons.replaceChildren(
      ...offered.map(({ command, label }) => {
        const button = element("button", BUTTON_CLASSES[command], label);
        this.#commands.set(button, command);
        return button;
      }),
    );
    // The person's Enter must not find another button than the one that they went to, while that is still offered.
    const buttons = [...this.#buttons.querySelectorAll("button")];
    if (focused) (buttons.find((each) => this.commandOf(each) === this.commandOf(focused)) ?? buttons[0])?.focus();
  }

  /** What pressing a button, or Enter in the note, means. */
  commandOf(pressed: Element): PersonCommand | undefined {
    return this.#commands.get(pressed);
  }
}
