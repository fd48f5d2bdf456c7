import { PROBE_KEY } from "../protocol/kernel.ts";
import { followAgent, interceptAgent } from "./act/arming.ts";
import { swallow } from "./act/guard.ts";
import { reportIfSensitive } from "./dom/sensitive.ts";
import { interceptBadge } from "./person/badge.ts";
import { endComposition, startAfresh } from "./person/presence.ts";
import { trackEdits } from "./person/unsubmitted.ts";
import { watchFocus, watchPerson, watchTwin } from "./person/watch.ts";
import { alive, onWithdraw, signal } from "./signal.ts";

/** The kernel's one set of listeners. They capture at the window, so they run ahead of the page's. */

const INPUT = [
  ...["pointerover", "mouseover", "pointermove", "mousemove", "pointerdown", "mousedown", "pointerup", "mouseup"],
  ...["pointercancel", "click", "dblclick", "auxclick", "contextmenu", "drop", "dragend"],
  ...["keydown", "keypress", "keyup", "beforeinput", "input", "paste", "compositionstart", "compositionend"],
];
const CONSEQUENCES = ["focus", "focusin", "blur", "focusout", "change", "submit", "scroll"];
/** These carry no stamp. They belong to whoever caused the event before them. */
const DERIVED = new Set(["beforeinput", "input", "paste"]);

let lastActor: "agent" | "person" | undefined;
let personsKeyDown = false;

export function drift(): number {
  return performance.timeOrigin + performance.now() - Date.now();
}

function onInput(event: Event): void {
  // A script's `dispatchEvent` is untrusted; what `execCommand` causes is trusted, but has no `beforeinput`.
  if (event.type === "input") trackEdits(event);
  // The browser sends even a real `compositionend` as untrusted. Editing goes on, so a forged one gains nothing.
  if (event.type === "compositionend") endComposition();
  if (!event.isTrusted) return;
  if (event instanceof KeyboardEvent && event.key === PROBE_KEY) {
    swallow(event);
    signal({ type: "clock", epoch: performance.timeOrigin + event.timeStamp, drift: drift() });
    return;
  }
  const derived = DERIVED.has(event.type);
  // Text that follows the person's key is theirs, even if it is the very text that the agent is about to send.
  if (!(derived && personsKeyDown) && interceptAgent(event)) {
    if (!/over|move/.test(event.type)) claimFor("agent");
    watchTwin(event);
    return;
  }
  if (derived && lastActor === "agent" && !personsKeyDown) {
    followAgent(event);
    return;
  }
  if (event.type === "keydown" || event.type === "pointerdown") claimFor("person");
  if (event.type === "keydown" || event.type === "keypress") holdForThisTask();
  if (event.type === "beforeinput") queueMicrotask(() => (personsKeyDown = false));
  if (!interceptBadge(event)) watchPerson(event);
}

let claims = 0;

/** Derived events follow their cause within its task, so the claim ends with that. */
function claimFor(actor: "agent" | "person"): void {
  lastActor = actor;
  const claim = ++claims;
  afterThisTask(() => {
    if (claim === claims) lastActor = undefined;
  });
}

function holdForThisTask(): void {
  personsKeyDown = true;
  afterThisTask(() => (personsKeyDown = false));
}

/** Not a timer: the page's timer ids are what tells whether it has put work off. */
function afterThisTask(callback: () => void): void {
  void scheduler.postTask(callback, { priority: "user-blocking" });
}

function onConsequence(event: Event): void {
  if (!event.isTrusted) return;
  followAgent(event);
  watchFocus(event);
  if (event.type === "submit") trackEdits(event);
  const [subject] = event.composedPath();
  if (event.type === "submit" && subject instanceof HTMLFormElement)
    for (const field of subject.elements) reportIfSensitive(field);
  else if (subject instanceof Element && /^(?:change|focusout)$/.test(event.type)) reportIfSensitive(subject);
}

function onNavigate({ navigationType, userInitiated, destination }: NavigateEvent): void {
  if (navigationType === "traverse")
    signal({ type: "traversal", byPage: !userInitiated, sameDocument: destination.sameDocument });
}

function onPageShow({ persisted, isTrusted }: PageTransitionEvent): void {
  if (!persisted || !isTrusted) return;
  startAfresh();
  signal({ type: "ready" });
}

function onLoad({ isTrusted }: Event): void {
  if (isTrusted) signal({ type: "loaded", title: document.title });
}

/** Adding a listener twice does nothing, so this can be repeated after `document.open()` has removed them. */
export function listen(): void {
  const options = { capture: true, signal: alive };
  for (const type of INPUT) addEventListener(type, onInput, options);
  for (const type of CONSEQUENCES) addEventListener(type, onConsequence, options);
  addEventListener("wheel", onInput, { ...options, passive: true });
  addEventListener("pageshow", onPageShow, options);
  if (window !== top) return;
  addEventListener("load", onLoad, options);
  navigation.addEventListener("navigate", onNavigate, options);
}

export function keepListening(relisten: () => void): void {
  const observer = new MutationObserver(relisten);
  observer.observe(document, { childList: true });
  onWithdraw(() => observer.disconnect());
  relisten();
}
