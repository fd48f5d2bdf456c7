import { openingOf } from "../../main-world/bridge/form-opening.ts";
import { SiteModes } from "../../primitives/site-modes.ts";
import { looksLikeWrite } from "../../primitives/urls.ts";
import { strictest } from "../../protocol/approvals.ts";
import type { AnyIntent, ArmRequest, ArmResult } from "../../protocol/kernel.ts";
import type { Opening, PagePromptsApi, PageWindowsApi } from "../../protocol/prompts.ts";
import { bridge } from "../runtime/bridge.ts";
import { afterPage } from "../runtime/events.ts";
import { notifyDaemon } from "../runtime/messages.ts";

/** The agent's last gesture in this document. */
interface Gesture {
  modes: SiteModes;
  isApproved: boolean;
  /** A modifier or the middle button opens any link or form in a new window. */
  opensWindow: boolean;
}

/**
 * The first request of a new window is sent before a debugger can hold it. So a window that follows the agent's input is
 * not opened if that request may write to a read-only site, or without approval to one that asks.
 */
export class NewWindows implements PageWindowsApi {
  readonly #prompts: PagePromptsApi;
  readonly #lifetime: AbortSignal;
  #gesture: Gesture | undefined;

  constructor(prompts: PagePromptsApi, lifetime: AbortSignal) {
    this.#prompts = prompts;
    this.#lifetime = lifetime;
  }

  /** While no site has a mode, this does nothing. */
  noteArmed({ modes, review, intent, isAllowed }: ArmRequest<AnyIntent>, result: ArmResult): void {
    if (result.state !== "armed") return;
    // A gesture that needs a yes is sent only once it has one.
    const isApproved = isAllowed === true || review === "all" || result.proposal?.reach === "commit";
    this.#gesture = modes && { modes: new SiteModes(...modes), isApproved, opensWindow: opensWindow(intent) };
    if (!modes) return;
    bridge?.call("watchSubmit", undefined);
    for (const type of ["submit", "click", "auxclick"])
      addEventListener(type, this, { capture: true, signal: this.#lifetime });
  }

  approve(): void {
    if (this.#gesture) this.#gesture.isApproved = true;
  }

  handleEvent(event: Event): void {
    afterPage(event, () => {
      const opening = openingBy(event);
      if (opening && !this.mayOpen(opening)) event.preventDefault();
    });
  }

  mayOpen({ address: written, target, isPost }: Opening): boolean {
    const gesture = this.#gesture;
    if (!gesture || !this.#prompts.actsForAgent() || !(gesture.opensWindow || isNewWindow(target))) return true;
    const address = URL.parse(written, document.baseURI)?.href ?? "";
    if (!isPost && !looksLikeWrite(address)) return true;
    const senders = isPost && !gesture.isApproved ? [origin, ...location.ancestorOrigins] : [];
    const mode = strictest([address, ...senders].map((each) => gesture.modes.of(each)));
    if (mode === "open" || (mode === "ask" && gesture.isApproved)) return true;
    notifyDaemon({ type: "window_stopped", address, mode });
    return false;
  }
}

function opensWindow(intent: AnyIntent): boolean {
  if (intent.kind === "press") return intent.stroke.modifiers.length > 0;
  return intent.kind === "click" && (intent.button === "middle" || Boolean(intent.modifiers?.length));
}

function openingBy(event: Event): Opening | undefined {
  const path = event.composedPath();
  if (event instanceof SubmitEvent)
    return path[0] instanceof HTMLFormElement ? openingOf(path[0], event.submitter) : undefined;
  const link = path.find((each) => each instanceof HTMLAnchorElement || each instanceof HTMLAreaElement);
  return link && { address: link.href, target: link.target, isPost: false };
}

function isNewWindow(target: string): boolean {
  const name = target || document.querySelector("base[target]")?.getAttribute("target") || "_self";
  const isFrame = [...document.getElementsByName(name)].some((each) => each.matches("iframe,frame"));
  return !/^_(?:self|parent|top)$/i.test(name) && name !== window.name && !isFrame;
}
