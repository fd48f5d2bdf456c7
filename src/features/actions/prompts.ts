import type { ManagedTabContext } from "../../core/gate/call-context.ts";
import { Deadline } from "../../primitives/deadline.ts";
import { clip } from "../../primitives/text.ts";
import { ignore } from "../../primitives/trace.ts";
import { type Advice, advice, field, REQUEST_HELP, tool } from "../../protocol/advice.ts";
import type { PromptKind } from "../../protocol/prompts.ts";

const ANSWER_MS = 1_000;

const WARNINGS: Record<Exclude<PromptKind, "permission">, Advice> = {
  print: advice`The page asked to print, and the print dialog was held back. ${tool("browser_screenshot")} with ${field("format")} pdf saves the page; to print on paper, use ${REQUEST_HELP}.`,
  app_link: advice`The page asked to open another app, and the browser's prompt for that was held back. Go on in the page, or let the person open it: ${REQUEST_HELP}. The link's scheme:`,
  app_prompt: advice`The browser may be asking whether to open another app, and the page takes no input until the person answers: use ${REQUEST_HELP}, or go on in a new tab. The link's scheme:`,
  context_menu: "The page has no context menu here, and the browser's own was held back.",
  file_chooser: advice`The page asked for a file, and the chooser was held back: use ${tool("browser_interact", "upload")} on the same target.`,
  unsaved_work: advice`The page has unsaved work, so it was not left. ${tool("browser_navigate")} can leave it.`,
  picker: advice`The browser has opened a list or picker of its own, which no view shows. Press Escape, and use select or fill.`,
};

/** Names the browser's own prompts that the page has asked for. With `all`, a permission that still waits is named again. */
export async function warnOfPrompts(
  { tab: { page }, response }: ManagedTabContext,
  { all = false } = {},
): Promise<void> {
  if (!page) return;
  const prompts = page.prompts.take();
  for (const { kind, detail } of prompts)
    if (kind !== "permission") response.warn(WARNINGS[kind], detail && clip(detail, 40));
  if (!all && !prompts.some(({ kind }) => kind === "permission")) return;
  const answers = await Promise.all(
    [...page.prompts.askingDocuments].map((document) =>
      Deadline.within(ANSWER_MS, (brief) => document.call("openPermissions", undefined, brief)).catch(ignore),
    ),
  );
  const names = new Set(answers.flatMap((each) => each ?? []));
  if (names.size === 0) return;
  response.warn(
    advice`The browser is asking the person for a permission, and the page waits. Only they may answer: use ${REQUEST_HELP}, or go on without it. It is for:`,
    clip([...names].join(", "), 100),
  );
}
