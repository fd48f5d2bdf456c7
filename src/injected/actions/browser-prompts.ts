import type { AnyIntent } from "../../protocol/kernel.ts";
import type { NewTabModifier } from "../../protocol/pointer.ts";
import {
  appSchemeOf,
  type Departure,
  LEAVE_QUESTION,
  LEAVING_MS,
  type PagePromptsApi,
  type Prompt,
} from "../../protocol/prompts.ts";
import { bridge } from "../runtime/bridge.ts";
import { afterPage, isSimulated } from "../runtime/events.ts";
import { notifyDaemon } from "../runtime/messages.ts";

/**
 * Keeps the agent's work from opening a prompt or menu of the browser's own, which would block the tab or come in front
 * of the person, and tells the daemon what the page wanted. What follows from the person's input is left alone.
 */
export class BrowserPrompts implements PagePromptsApi {
  readonly #openPermissions = new Set<string>();
  #actsForAgent = true;
  #hasDebugger = true;
  readonly #injectedLate: boolean;
  #hasWindow = false;
  #leavesBy = 0;
  /** Set while the tab is behind one of the person's. */
  #tabKey: NewTabModifier | undefined;
  #latestInput: Event | undefined;

  constructor(injectedLate: boolean) {
    this.#injectedLate = injectedLate;
  }

  /** This can be repeated after `document.open()` has removed the listeners. */
  listen(hasWindow: boolean, signal: AbortSignal): void {
    this.#hasWindow = hasWindow;
    navigation.addEventListener("navigate", this, { signal });
    if (this.#comesFirst) addEventListener("beforeunload", this.#onBeforeUnload, { capture: true, signal });
  }

  /** Whether the kernel has a `beforeunload` listener ahead of the page's. In frames it would slow every navigation. */
  get #comesFirst(): boolean {
    return this.#hasWindow && !this.#injectedLate && window === top;
  }

  /** The page's handlers have just run for this departure, and must not send or save twice. */
  readonly #onBeforeUnload = (event: Event): void => {
    if (!event.isTrusted) return;
    if (performance.now() < this.#leavesBy) event.stopImmediatePropagation();
    this.#leavesBy = 0;
  };

  actsForAgent(): boolean {
    return this.#actsForAgent;
  }

  setAgentsTurn(isAgents: boolean): void {
    this.#actsForAgent = isAgents;
  }

  noteIntent(intent: AnyIntent): void {
    if (intent.kind === "click") this.#tabKey = intent.behind;
  }

  defersPopup(): boolean {
    const key = this.#tabKey;
    if (!key || !this.#actsForAgent || !this.#hasDebugger || this.#latestInput?.eventPhase) return false;
    notifyDaemon({ type: "popup_deferred", key });
    return true;
  }

  openDeferredPopups(): void {
    bridge?.call("openDeferredPopups", undefined);
  }

  report(prompt: Prompt): void {
    notifyDaemon({ type: "prompt", prompt });
  }

  notePermission({ name, isOpen }: { name: string; isOpen: boolean }): void {
    this.#openPermissions[isOpen ? "add" : "delete"](name);
    if (isOpen) this.report({ kind: "permission" });
  }

  /** A permission that has been decided is open only for as long as the device takes to answer. */
  async openPermissions(): Promise<string[]> {
    const waits = (name: string): Promise<boolean> =>
      navigator.permissions.query({ name: name as PermissionName }).then(
        ({ state }) => state === "prompt",
        () => true,
      );
    const open = await Promise.all([...this.#openPermissions].map(async (name) => ((await waits(name)) ? name : "")));
    return open.filter((name) => this.#openPermissions.has(name));
  }

  onAgentEvent(event: Event): void {
    this.#hasDebugger = !isSimulated(event);
    this.#latestInput = event;
    if (event.type === "contextmenu") {
      afterPage(event, () => {
        event.preventDefault();
        this.report({ kind: "context_menu" });
      });
    } else if (event.type === "mousedown" && event.isTrusted && opensPicker(event)) {
      afterPage(event, () => this.report({ kind: "picker" }));
    }
  }

  handleEvent(event: NavigateEvent): void {
    const { destination, cancelable, downloadRequest, isTrusted } = event;
    if (!this.#actsForAgent || !isTrusted || !cancelable || destination.sameDocument || downloadRequest !== null)
      return;
    const scheme = appSchemeOf(destination.url);
    if (scheme) {
      event.preventDefault();
      this.report({ kind: "app_link", detail: scheme });
    } else if (this.#hasWindow && this.objectsToLeaving({})) {
      // Without the debugger nobody could answer a dialog for the agent.
      if (!this.#hasDebugger) this.report({ kind: "unsaved_work" });
      if (this.#hasDebugger && confirm(LEAVE_QUESTION)) this.allowLeaving();
      else event.preventDefault();
    }
  }

  objectsToLeaving(departure: Departure): boolean {
    // The browser too asks only for a page that has had some input.
    if (!navigator.userActivation.hasBeenActive || staysInDocument(departure)) return false;
    const question = document.createEvent("BeforeUnloadEvent");
    question.initEvent("beforeunload", false, true);
    const objects = !dispatchEvent(question) || question.returnValue !== "";
    if (!objects) this.allowLeaving();
    return objects;
  }

  allowLeaving(): void {
    if (this.#comesFirst) this.#leavesBy = performance.now() + LEAVING_MS;
    else bridge?.call("silenceBeforeUnload", undefined);
  }
}

function opensPicker(event: Event): boolean {
  const [pressed] = event.composedPath();
  if (pressed instanceof HTMLInputElement) return pressed.type === "color";
  const isDropDown = pressed instanceof HTMLSelectElement && !pressed.multiple && pressed.size <= 1;
  return isDropDown && getComputedStyle(pressed).appearance !== "base-select";
}

function staysInDocument({ url, historyOffset }: Departure): boolean {
  if (url !== undefined) return url.includes("#") && url.split("#")[0] === location.href.split("#")[0];
  const index = navigation.currentEntry?.index;
  return !!historyOffset && index !== undefined && navigation.entries()[index + historyOffset]?.sameDocument === true;
}
