import type { PageDocument } from "../../browser/page/document.ts";
import type { ActionContext } from "../../core/gate/action-context.ts";
import { cut } from "../../primitives/text.ts";
import type { ClipboardContent } from "../../protocol/bridge.ts";
import { type AnyIntent, pastes } from "../../protocol/kernel.ts";
import { LIMITS } from "../../protocol/limits.ts";

/** What a page gets if it asks for the clipboard during an action. Only a paste hands it what another site has copied. */
export function clipboardFor(
  { session: { clipboard } }: ActionContext,
  document: PageDocument,
  intent: AnyIntent,
): ClipboardContent | undefined {
  if (intent.kind === "press" && pastes(intent.stroke)) return clipboard.content;
  return intent.kind === "press" || intent.kind === "click" ? clipboard.readableAt(document.frame.url) : undefined;
}

export function takeCopied({ session, response }: ActionContext): { copied?: string } {
  const text = session.clipboard.takeUnreported();
  if (text === undefined) return {};
  if (text.length > LIMITS.copiedChars)
    response.warn(
      `copied is cut from ${text.length} characters. A paste gives all of them; to read the rest, copy less.`,
    );
  return { copied: cut(text, LIMITS.copiedChars) };
}
