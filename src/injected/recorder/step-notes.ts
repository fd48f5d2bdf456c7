import type { NotedStep, PageText } from "../../protocol/flows.ts";
import type { AnyIntent, ArmRequest, ArmResult } from "../../protocol/kernel.ts";
import type { Dom } from "../dom/dom.ts";
import { hasMoreElementsThan, parentOf } from "../dom/flat-tree.ts";
import { isField } from "../dom/roles.ts";
import { type DeferredWork, notifyDaemon } from "../runtime/messages.ts";
import { amountsIn } from "../shown/amounts.ts";
import type { ShownState } from "../shown/shown.ts";
import type { Messages } from "../views/messages.ts";
import { amountsBeside } from "./amounts-beside.ts";
import { nameTarget } from "./name-target.ts";
import { pageText, plainText } from "./page-text.ts";

/** In a page with more elements than this, an agent's action does not wait for a search or for the page's text. */
const SMALL_PAGE = 4_000;
/** The same goes for a target that lies deeper than this, as a search reads the text of each element around it. */
const MAX_DEPTH = 60;

/** Describes a step while the page is still as the step found it. Afterwards its target may be gone. */
export class StepNotes {
  readonly #dom: Dom;
  readonly #shown: ShownState;
  readonly #messages: Messages;
  readonly #deferred: DeferredWork;
  /** How many messages the page had shown before the last step that may commit. */
  #messagesBefore = 0;

  constructor(dom: Dom, shown: ShownState, messages: Messages, deferred: DeferredWork) {
    this.#dom = dom;
    this.#shown = shown;
    this.#messages = messages;
    this.#deferred = deferred;
  }

  pageText(): PageText {
    return pageText(this.#messages, this.#messagesBefore);
  }

  /** What a step that may commit rests on. */
  surroundings(element: Element, page: PageText = this.pageText()): Pick<NotedStep, "page" | "amounts"> {
    this.#messagesBefore = this.#messages.count;
    const hasAmounts = page.lines.some((line) => amountsIn(line).length > 0);
    return { page, amounts: hasAmounts ? amountsBeside(this.#shown, element) : [] };
  }

  /** Takes each gesture of the agent's that has passed its checks. */
  noteArmed(request: ArmRequest<AnyIntent>, armed: ArmResult): ArmResult {
    const { intent, target, unnoted } = request;
    if (unnoted || armed.state !== "armed") return armed;
    const isFollowUp =
      (intent.kind === "hover" && intent.reveals) ||
      (!target && intent.kind !== "press" && !(intent.kind === "type" && intent.first));
    const [element] = isFollowUp ? [] : this.#dom.refs.matchesOf({ ref: armed.node.ref });
    if (!element) return armed;
    const note = (): void => this.#note(element, request);
    // The page is idle while input is on its way. With none to come, a late note could be taken for the next step's.
    if (armed.gesture.input === "none") note();
    else this.#deferred.afterReply(note);
    return armed;
  }

  #note(element: Element, { intent, target }: ArmRequest<AnyIntent>): void {
    const isSmall = !hasMoreElementsThan(SMALL_PAGE) && depthOf(element) <= MAX_DEPTH;
    const named = nameTarget(this.#dom, element, isSmall && !(target && "words" in target) && !hasUniqueLabel(element));
    const around = isSmall && mayCommit(intent) ? this.surroundings(element, plainText()) : {};
    notifyDaemon({ type: "step", step: intent.kind === "drop" ? { to: named } : { target: named, ...around } });
  }
}

function mayCommit(intent: AnyIntent): boolean {
  return intent.kind === "type" ? intent.mayCommit : /^(?:click|press|upload|drag)$/.test(intent.kind);
}

function depthOf(element: Element): number {
  let depth = 0;
  for (let each = parentOf(element); each; each = parentOf(each)) depth++;
  return depth;
}

/** Most steps fill such a field, and comparing the labels costs far less than a search. */
function hasUniqueLabel(element: Element): boolean {
  const text = isField(element) && !element.hasAttribute("aria-label") ? element.labels?.[0]?.textContent.trim() : "";
  if (!text || element.getRootNode() !== document) return false;
  return [...document.querySelectorAll("label")].filter((label) => label.textContent.trim() === text).length === 1;
}
