import { browserPage } from "../../browser/page/browser-pages.ts";
import type { PageDocument } from "../../browser/page/document.ts";
import type { ActionContext } from "../../core/gate/action-context.ts";
import { advice, REQUEST_HELP } from "../../protocol/advice.ts";
import { debuggerRefused } from "../../protocol/fallback.ts";
import type { AnyIntent } from "../../protocol/kernel.ts";

export const SIMULATED_INPUT =
  "Another extension has a frame in the page, so the input was simulated. It passed every check, but a page can ignore it.";

const KEYBOARD_INTENTS = /^(?:fill|type|press|focus|select_text)$/;

/** Sees to it that input can reach a document: as real input if the browser allows that, and else simulated. */
export async function prepareInput(action: ActionContext, document: PageDocument, intent: AnyIntent): Promise<void> {
  const { kind } = intent;
  const { page, runtime, deadline } = action;
  // Such a page may be a security warning, and going past that is the person's decision.
  if (document.frame.failed) throw browserPage();
  const isTyping = kind === "fill" || kind === "type";
  const needsSiteFilter = !isTyping && runtime.config.current().sites.restricted;
  await page.fallback.prepareInput(
    document,
    needsSiteFilter || isEditingShortcut(intent) || !KEYBOARD_INTENTS.test(kind),
    deadline,
  );
  action.checkAccess();
  // The time for a file chooser starts again with each step, and a debugger that is back has forgotten it.
  void page.prompts.beginAgentsTurn();
  if (!page.fallback.active) return;
  if (kind === "drag" || isEditingShortcut(intent)) throw debuggerRefused();
  if (needsSiteFilter) {
    throw debuggerRefused().with({
      recovery: advice`Without it the operator's site lists cannot be enforced, so only fill and type work: use ${REQUEST_HELP}.`,
    });
  }
}

/** The browser itself carries these out, and a simulated one would move or delete by the wrong amount. */
function isEditingShortcut(intent: AnyIntent): boolean {
  if (intent.kind !== "press") return false;
  const { key, modifiers } = intent.stroke;
  return modifiers.some((each) => each !== "Shift") && /^(?:Home|End|Arrow\w+|Backspace|Delete|[zy])$/i.test(key);
}
