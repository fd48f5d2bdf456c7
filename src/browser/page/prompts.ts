import type { Protocol } from "devtools-protocol";
import { ignore } from "../../primitives/trace.ts";
import { PROBE_KEY } from "../../protocol/kernel.ts";
import { appSchemeOf, type Prompt, type PromptKind } from "../../protocol/prompts.ts";
import type { CdpSession } from "../cdp.ts";
import type { PageDocument } from "./document.ts";
import { MODIFIER_BITS } from "./keys.ts";
import type { Page } from "./page.ts";

/** A click lets a page open a file chooser for five seconds. */
const CHOOSER_MS = 5_500;

type Chooser = Protocol.Page.FileChooserOpenedEvent;

/** Collects the browser's own prompts that the page has asked for, and keeps file choosers from opening for the agent. */
export class Prompts {
  /** The documents that have asked for a permission, which may still be waiting. */
  readonly askingDocuments = new Set<PageDocument>();
  /** Set while an upload waits for its chooser. */
  onChooser: ((chooser: Chooser) => void) | undefined;
  /** A prompt may be open that keeps all input from the page, and the browser does not say when it closes. */
  mayBlockInput = false;
  readonly #page: Page;
  readonly #untold = new Map<PromptKind, Prompt>();
  #intercepting = new WeakMap<CdpSession, Promise<unknown>>();
  #chooserTimer: NodeJS.Timeout | undefined;
  #isPersonsTurn = false;

  constructor(page: Page) {
    this.#page = page;
    page.frames.on("signal", (document, signal) => {
      if (signal.type === "popup_deferred") {
        // The browser heeds the modifiers of no key but Enter. The kernel knows this one by its name, and swallows it.
        const key = {
          type: "keyUp",
          key: PROBE_KEY,
          windowsVirtualKeyCode: 13,
          modifiers: MODIFIER_BITS[signal.key],
        } as const;
        if (document.attached) page.root.send("Input.dispatchKeyEvent", key).catch(ignore);
      }
      if (signal.type !== "prompt") return;
      if (signal.prompt.kind === "permission") this.askingDocuments.add(document);
      this.#note(signal.prompt);
    });
    page.frames.on("document", (document) => this.#isPersonsTurn && document.callNoWait("setAgentsTurn", false));
    page.frames.on("documentGone", (document) => this.askingDocuments.delete(document));
  }

  listen(session: CdpSession): void {
    session.on("Page.fileChooserOpened", (chooser) => {
      if (this.#isPersonsTurn) reopen(session, chooser).catch(ignore);
      else if (this.onChooser) this.onChooser(chooser);
      else this.#note({ kind: "file_chooser" });
    });
    // The kernel cannot hold back an app link that comes by a redirect, a new frame or a new tab.
    session.on("Page.frameRequestedNavigation", ({ url }) => this.noteAddress(url));
    session.on("Page.windowOpen", ({ url }) => this.noteAddress(url));
    session.on(
      "Network.requestWillBeSent",
      ({ type, request }) => type === "Document" && this.noteAddress(request.url),
    );
  }

  noteAddress(url: string): void {
    const detail = appSchemeOf(url);
    if (!detail || this.#isPersonsTurn) return;
    this.mayBlockInput = true;
    this.#note({ kind: "app_prompt", detail });
  }

  /** The prompts that no reply has named yet. */
  take(): Prompt[] {
    const prompts = [...this.#untold.values()];
    this.#untold.clear();
    return prompts;
  }

  /** Resolves once no file chooser can open. The browser keeps commands in order, so an action need not wait for that. */
  beginAgentsTurn(): Promise<unknown> {
    this.#setTurn("agent");
    this.#chooserTimer =
      this.#chooserTimer?.refresh() ?? setTimeout(() => this.#onChooserTimeout(), CHOOSER_MS).unref();
    const sessions = this.#page.targets.all.filter(({ kind }) => kind !== "worker");
    for (const session of sessions.filter((each) => !this.#intercepting.has(each)))
      this.#intercepting.set(session, intercept(session, true));
    return Promise.all(sessions.map((session) => this.#intercepting.get(session)));
  }

  endAgentsTurn(): void {
    this.releaseChoosers();
    this.#setTurn("person");
  }

  #setTurn(whose: "agent" | "person"): void {
    if (this.#isPersonsTurn === (whose === "person")) return;
    this.#isPersonsTurn = whose === "person";
    for (const document of this.#page.frames.documents) document.callNoWait("setAgentsTurn", whose === "agent");
  }

  #onChooserTimeout(): void {
    if (this.onChooser) this.#chooserTimer?.refresh();
    else this.releaseChoosers();
  }

  releaseChoosers(): void {
    clearTimeout(this.#chooserTimer);
    this.#chooserTimer = undefined;
    for (const session of this.#page.targets.all) if (this.#intercepting.has(session)) void intercept(session, false);
    this.#intercepting = new WeakMap();
  }

  #note(prompt: Prompt): void {
    this.#untold.set(prompt.kind, prompt);
    this.#page.notifier.notify();
  }
}

function intercept(session: CdpSession, enabled: boolean): Promise<unknown> {
  return session.send("Page.setInterceptFileChooserDialog", { enabled }).catch(ignore);
}

/** The person's first click can be quicker than the news of it, and the chooser is theirs. */
async function reopen(session: CdpSession, { backendNodeId }: Chooser): Promise<void> {
  if (backendNodeId === undefined) return;
  const { object } = await session.send("DOM.resolveNode", { backendNodeId });
  const functionDeclaration = "function(){this.showPicker()}";
  await session.send("Runtime.callFunctionOn", { objectId: object.objectId, functionDeclaration, userGesture: true });
}
