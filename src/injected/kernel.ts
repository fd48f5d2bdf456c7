import type { KernelCall } from "../protocol/fallback.ts";
import type { KernelOptions } from "../protocol/kernel.ts";
import { ActionRunner } from "./actions/action-runner.ts";
import { Actionability } from "./actions/actionability.ts";
import { BrowserPrompts } from "./actions/browser-prompts.ts";
import { AgentClipboard } from "./actions/clipboard.ts";
import { CustomLists } from "./actions/custom-lists.ts";
import { KnownFocus } from "./actions/known-focus.ts";
import { SimulatedInput } from "./actions/simulated-input.ts";
import { Uploads } from "./actions/uploads.ts";
import { NewWindows } from "./approvals/new-windows.ts";
import { Proposals } from "./approvals/proposals.ts";
import { Refusals } from "./checks/differences.ts";
import { PageChecker } from "./checks/page-check.ts";
import { Dom } from "./dom/dom.ts";
import { EventRouter } from "./event-router.ts";
import { KernelPort } from "./kernel-port.ts";
import { Badge } from "./person/badge.ts";
import { Overlay } from "./person/overlay.ts";
import { PersonInput } from "./person/person-input.ts";
import { Presence } from "./person/presence.ts";
import { UnsubmittedEdits } from "./person/unsubmitted.ts";
import { Recorder } from "./recorder/recorder.ts";
import { StepNotes } from "./recorder/step-notes.ts";
import { connectBridge } from "./runtime/bridge.ts";
import { onAbort } from "./runtime/events.ts";
import { announceDocument, DeferredWork, type Thenable } from "./runtime/messages.ts";
import { Captures } from "./screenshots/captures.ts";
import { Screenshots } from "./screenshots/screenshots.ts";
import { Collector } from "./scrolling/collect.ts";
import { Scroller } from "./scrolling/scroll.ts";
import { Wheel } from "./scrolling/wheel.ts";
import { ShownState } from "./shown/shown.ts";
import { Exporter } from "./tables/exporter.ts";
import { ChangeTracker } from "./views/changes.ts";
import { Messages } from "./views/messages.ts";
import type { Finder } from "./views/nodes.ts";
import { ViewReader } from "./views/reader.ts";
import { walk } from "./views/walker.ts";

/**
 * The kernel runs in an isolated world in every frame of a managed tab, where it reads the page and guards the agent's
 * input. It owns all of its state, in the parts below. Each is listed after those that it uses.
 */
export class Kernel {
  readonly #lifetime = new AbortController();
  /** The page's scripts may have run before the kernel, as in a tab that was adopted. */
  readonly injectedLate = document.readyState !== "loading" || document.documentElement !== null;
  readonly deferred = new DeferredWork();
  readonly dom = new Dom(this.#lifetime.signal);

  readonly shown = new ShownState(this.dom, this.deferred, (root, visitor) => walk(this.dom, root, visitor));
  readonly refusals = new Refusals();
  readonly views = new ViewReader(this.dom);
  readonly changes = new ChangeTracker(this.dom, this.shown);
  readonly messages = new Messages(this.dom.mutations);
  readonly pageChecker = new PageChecker(this.dom, this.deferred);

  readonly overlay = new Overlay(this.dom);
  readonly badge = new Badge(this.overlay, this.dom.lifetime);
  readonly presence = new Presence(this.dom);
  readonly personInput = new PersonInput(this.dom, this.presence);
  readonly unsubmittedEdits = new UnsubmittedEdits(this.injectedLate);

  readonly captures = new Captures(this.overlay);
  readonly screenshots = new Screenshots(this.dom, this.overlay, this.captures);
  readonly wheel = new Wheel(this.dom);
  readonly scroller = new Scroller(this.dom, this.changes, this.wheel);
  readonly collector = new Collector(this.dom, this.changes, this.scroller);

  readonly exporter = new Exporter(this.dom);

  readonly actionability = new Actionability(this.dom, this.overlay);
  readonly customLists = new CustomLists(this.dom, this.actionability);
  readonly uploads = new Uploads(this.dom, this.actionability);
  readonly knownFocus = new KnownFocus(this.dom);
  readonly clipboard = new AgentClipboard(this.dom);
  readonly prompts = new BrowserPrompts(this.injectedLate);
  readonly newWindows = new NewWindows(this.prompts, this.dom.lifetime);
  readonly simulatedInput = new SimulatedInput(this.dom);
  readonly actions: ActionRunner = new ActionRunner(this);
  readonly proposals: Proposals = new Proposals(this, this.actions);

  readonly stepNotes = new StepNotes(this.dom, this.shown, this.messages, this.deferred);
  readonly recorder = new Recorder(this.dom, this.stepNotes);

  /** The library that finds short selectors. Few calls need it, so the daemon sends it only before one that does. */
  finder: Finder | undefined;

  readonly #events = new EventRouter(this);

  /** Starts listening to the page, and tells the daemon that the kernel is there. */
  start(
    { disposeEventName, bridgeName, portName, hasWindow }: KernelOptions,
    run: (call: KernelCall) => Thenable<string>,
  ): void {
    // A kernel that an earlier daemon left in this document disposes of itself on this event.
    dispatchEvent(new Event(disposeEventName));
    const { lifetime } = this.dom;
    const dispose = (): void => this.dispose();
    const port = new KernelPort(portName, lifetime, run);
    const listen = (): void => {
      port.listen();
      this.prompts.listen(hasWindow, lifetime);
      this.#events.listen();
      addEventListener(disposeEventName, dispose, { signal: lifetime });
    };
    connectBridge(bridgeName, this.clipboard, this.prompts, this.newWindows, lifetime);
    this.dom.sensitive.watchPasswordToggles();
    // `document.open()` removes every listener, and replaces the document's children.
    const observer = new MutationObserver(listen);
    observer.observe(document, { childList: true });
    onAbort(lifetime, () => observer.disconnect());
    listen();
    announceDocument();
  }

  /** Removes every listener, observer, element and attribute that the kernel has added. */
  dispose(): void {
    this.#lifetime.abort();
  }
}
