import { LIMITS } from "../../protocol/limits.ts";
import { type ContentRequest, type ReadResult, TARGET_UNSEEN } from "../../protocol/reading.ts";
import { startSuspecting, suspicions } from "../dom/closed-roots.ts";
import { hasRoom } from "../dom/frame-owners.ts";
import { resolve } from "../dom/refs.ts";
import { reportSensitiveFields } from "../dom/sensitive.ts";
import { isSeeable } from "../dom/visibility.ts";
import { HtmlWriter } from "./html-writer.ts";
import { type Described, fieldText } from "./marks.ts";
import { partialListsIn } from "./virtual-lists.ts";
import { walk } from "./walker.ts";
import { ViewWriter } from "./writer.ts";

/** What a page says, without refs: as text, or as HTML that holds only what is on show. */

export function content({ format, target }: ContentRequest): ReadResult {
  const root = target ? resolve(target) : (document.body ?? document.documentElement);
  const writer = format === "html" ? new HtmlWriter() : new TextWriter({ maxChars: LIMITS.viewChars, refDigits: 0 });
  startSuspecting();
  reportSensitiveFields();
  const unseen = target && !isSeeable(root);
  const whole = !root || unseen || walk(root, writer);
  const { mayHaveClosedRoots, limitations } = suspicions();
  if (unseen) limitations.push(TARGET_UNSEEN);
  if (root) limitations.push(...partialListsIn(root));
  if (!whole) limitations.push("The page is too long to scan whole: scan its parts by target.");
  return { text: String(writer), frames: writer.frames, limitations, mayHaveClosedRoots };
}

class TextWriter extends ViewWriter {
  readonly verbatim = true;

  override control(described: Described): boolean {
    return this.words(described.element, fieldText(described));
  }

  override frame(element: Element): boolean {
    if (hasRoom(element)) this.slot(element);
    return true;
  }
}
