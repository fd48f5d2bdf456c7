import { PROBE_KEY, pastes } from "../protocol/kernel.ts";
import type { ActionRunner } from "./actions/action-runner.ts";
import type { BrowserPrompts } from "./actions/browser-prompts.ts";
import type { AgentClipboard } from "./actions/clipboard.ts";
import { type KnownFocus, keyRecipient } from "./actions/known-focus.ts";
import type { Dom } from "./dom/dom.ts";
import type { Badge } from "./person/badge.ts";
import type { PersonInput } from "./person/person-input.ts";
import type { Presence } from "./person/presence.ts";
import type { UnsubmittedEdits } from "./person/unsubmitted.ts";
import type { Recorder } from "./recorder/recorder.ts";
import { isSimulated, swallow } from "./runtime/events.ts";
import { announceDocument, notifyDaemon } from "./runtime/messages.ts";
import { afterThisTask, clockDrift } from "./runtime/timing.ts";

const INPUT = [
  ...["pointerover", "mouseover", "pointermove", "mousemove", "pointerdown", "mousedown", "pointerup", "mouseup"],
  ...["pointercancel", "click", "dblclick", "auxclick", "contextmenu", "drop", "dragend"],
  ...["keydown", "keypress", "keyup", "beforeinput", "input", "compositionstart", "compositionend"],
  ...["copy", "cut", "paste"],
];
const FOLLOW_UPS = ["focus", "focusin", "blur", "focusout", "change", "submit", "scroll"];
/** These carry no stamp. They belong to whoever caused the event before them. */
const DERIVED = new Set(["beforeinput", "input", "paste"]);

export interface EventRouterParts {
  dom: Dom;
  actions: ActionRunner;
  clipboard: AgentClipboard;
  prompts: BrowserPrompts;
  knownFocus: KnownFocus;
  injectedLate: boolean;
  badge: Badge;
  presence: Presence;
  personInput: PersonInput;
  recorder: Recorder;
  unsubmittedEdits: UnsubmittedEdits;
}

/**
 * The kernel's one set of input listeners. They capture at the window, so they run ahead of the page's. Each trusted event
 * goes to the agent's action if it is the agent's, else to the badge if it is meant for that, and else counts as the person's.
 */
export class EventRouter {
  readonly #parts: EventRouterParts;
  /** Whose input the present task is handling. */
  #lastActor: "agent" | "person" | undefined;
  #attributions = 0;
  #personsKeyDown = false;

  constructor(parts: EventRouterParts) {
    this.#parts = parts;
  }

  /** Adding a listener twice does nothing, so this can be repeated after `document.open()` has removed them. */
  listen(): void {
    const options = { capture: true, signal: this.#parts.dom.lifetime };
    for (const type of [...INPUT, ...FOLLOW_UPS, "pageshow"]) addEventListener(type, this, options);
    addEventListener("wheel", this, { ...options, passive: true });
    if (window !== top) return;
    addEventListener("load", onLoad, options);
    navigation.addEventListener("navigate", onNavigate, options);
  }

  handleEvent(event: Event): void {
    if (FOLLOW_UPS.includes(event.type)) this.#onFollowUp(event);
    else if (event instanceof PageTransitionEvent) this.#onPageShow(event);
    else this.#onInput(event);
  }

  #onInput(event: Event): void {
    const { actions, badge, personInput, presence, unsubmittedEdits } = this.#parts;
    // A script's `dispatchEvent` is untrusted; what `execCommand` causes is trusted, but has no `beforeinput`.
    if (event.type === "input") unsubmittedEdits.track(event);
    // The browser sends even a real `compositionend` as untrusted. Editing goes on, so a forged one gains nothing.
    if (event.type === "compositionend") presence.endComposition();
    if (!event.isTrusted && !isSimulated(event)) return;
    if (event instanceof KeyboardEvent && event.key === PROBE_KEY) {
      swallow(event);
      if (event.ctrlKey || event.metaKey) this.#parts.prompts.openDeferredPopups();
      else notifyDaemon({ type: "clock", pageStamp: performance.timeOrigin + event.timeStamp, drift: clockDrift() });
      return;
    }
    if (event instanceof ClipboardEvent && this.#takesClipboardEvent(event)) return;
    const derived = DERIVED.has(event.type);
    // Text that follows the person's key is theirs, even if it is the very text that the agent is about to send.
    if (!(derived && this.#personsKeyDown) && actions.intercept(event)) {
      if (!/over|move/.test(event.type)) this.#attributeTaskTo("agent");
      personInput.onAgentEvent(event);
      this.#parts.prompts.onAgentEvent(event);
      if (this.#parts.injectedLate && event instanceof KeyboardEvent) this.#pasteInPlaceOfBrowser(event);
      return;
    }
    if (derived && this.#lastActor === "agent" && !this.#personsKeyDown) {
      actions.noteFollowUp(event);
      return;
    }
    // A simulated event that no guard has checked must not act.
    if (!event.isTrusted) {
      swallow(event);
      return;
    }
    if (event.type === "keydown" || event.type === "pointerdown") this.#attributeTaskTo("person");
    if (event.type === "keydown" || event.type === "keypress") this.#notePersonsKey();
    if (event.type === "beforeinput") queueMicrotask(() => (this.#personsKeyDown = false));
    if (badge.intercept(event)) return;
    personInput.onPersonEvent(event);
    this.#parts.recorder.onEvent(event);
  }

  /** Whether a copy, cut or paste is the agent's. If so, it has been done with the session's clipboard. */
  #takesClipboardEvent(event: ClipboardEvent): boolean {
    const { actions, clipboard } = this.#parts;
    // A page may copy a while after the click. Only a key or a button can paste, and does so at once.
    const isAgents = this.#lastActor === "agent" || (event.type !== "paste" && clipboard.isAgentsTurn());
    if (!isAgents || this.#personsKeyDown) return false;
    actions.noteFollowUp(event);
    if (event.type === "paste") clipboard.takePaste(event);
    else clipboard.takeCopy(event);
    return true;
  }

  /** Listeners that the page added ahead of the kernel's would get the person's clipboard with the browser's own paste. */
  #pasteInPlaceOfBrowser(event: KeyboardEvent): void {
    const modifiers = ["Shift", "Control", "Meta"].filter((name) => event.getModifierState(name));
    if (event.type !== "keydown" || event.defaultPrevented || !pastes({ key: event.key, modifiers })) return;
    event.preventDefault();
    afterThisTask(() => this.#parts.clipboard.pasteAt(keyRecipient()));
  }

  /** Derived events follow their cause within its task, so the attribution ends with that. */
  #attributeTaskTo(actor: "agent" | "person"): void {
    this.#lastActor = actor;
    if (actor === "person") this.#parts.clipboard.endTurn();
    this.#parts.prompts.setAgentsTurn(actor === "agent");
    const attribution = ++this.#attributions;
    afterThisTask(() => {
      if (attribution === this.#attributions) this.#lastActor = undefined;
    });
  }

  #notePersonsKey(): void {
    this.#personsKeyDown = true;
    afterThisTask(() => (this.#personsKeyDown = false));
  }

  #onFollowUp(event: Event): void {
    if (!event.isTrusted) return;
    const { actions, dom, personInput, unsubmittedEdits } = this.#parts;
    actions.noteFollowUp(event);
    if (event.type === "focusin") this.#parts.knownFocus.onFocusIn(this.#lastActor === "agent");
    personInput.onFocusOrScroll(event);
    if (event.type === "submit") unsubmittedEdits.track(event);
    const [subject] = event.composedPath();
    if (event.type === "submit" && subject instanceof HTMLFormElement)
      for (const field of subject.elements) dom.sensitive.report(field);
    else if (subject instanceof Element && /^(?:change|focusout)$/.test(event.type)) dom.sensitive.report(subject);
  }

  #onPageShow({ persisted, isTrusted }: PageTransitionEvent): void {
    if (!persisted || !isTrusted) return;
    this.#parts.presence.reset();
    announceDocument();
  }
}

function onNavigate({ navigationType, userInitiated, destination }: NavigateEvent): void {
  if (navigationType === "traverse")
    notifyDaemon({ type: "traversal", byPage: !userInitiated, sameDocument: destination.sameDocument });
}

function onLoad({ isTrusted }: Event): void {
  if (isTrusted) notifyDaemon({ type: "loaded", title: document.title });
}
