import { advice, field, SYNC } from "../../protocol/advice.ts";
import { PillionError } from "../../protocol/errors.ts";
import type { AnyIntent } from "../../protocol/kernel.ts";
import type { Dom } from "../dom/dom.ts";
import { focusedElement, hasFocus } from "../dom/flat-tree.ts";
import { takesText } from "../dom/roles.ts";

/** A dialog or a search box takes the focus up to this long after the click or key that opened it. */
const OPENING_MS = 500;

/** The focus, or the body where nothing has it. */
export function keyRecipient(): Element {
  return focusedElement() ?? document.documentElement;
}

/** Where the agent knows the focus to be: where its own action has put it, or where a reply has shown it. */
export class KnownFocus {
  readonly #dom: Dom;
  #known: Element | undefined;
  #atStart: Element | undefined;
  /** Until then, a field that takes the focus does so because of the agent's latest click or key. */
  #openingEnds = 0;
  /** What the page has focused while it handled one of the present action's events. */
  #takenAtEvent: Element | undefined;

  constructor(dom: Dom) {
    this.#dom = dom;
  }

  /** Whether the focus is where the page put it in answer to the latest input, as opposed to by a timer of its own. */
  get followedInput(): boolean {
    return this.#takenAtEvent === keyRecipient();
  }

  beforeAction(): void {
    this.#atStart = keyRecipient();
    this.#takenAtEvent = undefined;
    this.#openingEnds = 0;
  }

  onFocusIn(duringAgentsEvent: boolean): void {
    const focused = keyRecipient();
    if (duringAgentsEvent) this.#known = this.#takenAtEvent = focused;
    else if (performance.now() < this.#openingEnds && takesText(focused)) this.#known = focused;
  }

  afterAction(recipient: Element | undefined, intent: AnyIntent): void {
    if (intent.kind === "hover") return;
    const focused = keyRecipient();
    const entersText = intent.kind === "fill" || (intent.kind === "type" && !/[\t\n]/.test(intent.text));
    const isLeftThere =
      recipient !== undefined && (recipient !== document.body || takesText(recipient)) && hasFocus(recipient);
    if (isLeftThere || (!entersText && (focused !== this.#atStart || focused === document.body))) this.#known = focused;
    if (!entersText) this.#openingEnds = performance.now() + OPENING_MS;
  }

  /** Passes on a view or a list of changes that is on its way to the agent. Either marks the node that has the focus. */
  noteShown(text: string): string {
    const focused = keyRecipient();
    const ref = this.#dom.refs.existingRefOf(focused);
    if (ref !== undefined && text.includes(`[@e${ref} `)) this.#known = focused;
    return text;
  }

  require(): void {
    if (this.#known === keyRecipient()) return;
    throw new PillionError("OBSERVATION_REQUIRED", "The focus is not where you put it or were shown it.", {
      reason: "missing",
      recovery: advice`Give a ${field("target")}, or call ${SYNC} and pass its ${field("observation_id")}.`,
    });
  }
}
