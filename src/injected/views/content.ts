import { LIMITS } from "../../protocol/limits.ts";
import { type ContentRequest, type ReadResult, TARGET_NOT_VISIBLE } from "../../protocol/reading.ts";
import type { Dom } from "../dom/dom.ts";
import { hasVisibleArea } from "../dom/frame-owners.ts";
import type { Described } from "../dom/names.ts";
import { isSeeable } from "../dom/visibility.ts";
import { HtmlWriter } from "./html-writer.ts";
import { fieldText } from "./marks.ts";
import { walk } from "./walker.ts";
import { ViewWriter } from "./writer.ts";

/** What a page says, without refs: as text, or as HTML that holds only what is visible. */

export function readContent(dom: Dom, { format, target }: ContentRequest): ReadResult {
  const root = target ? dom.refs.resolve(target) : (document.body ?? document.documentElement);
  const writer =
    format === "html" ? new HtmlWriter(dom) : new TextWriter(dom, { maxChars: LIMITS.viewChars, refDigits: 0 });
  dom.closedRoots.startRead();
  dom.sensitive.reportAll();
  const unseen = target && !isSeeable(root);
  const whole = !root || unseen || walk(dom, root, writer);
  const { mayHaveClosedRoots, limitations } = dom.closedRoots.summary();
  if (unseen) limitations.push(TARGET_NOT_VISIBLE);
  if (root) limitations.push(...dom.virtualLists.limitationsIn(root));
  if (!whole) limitations.push("The page is too long to scan whole: scan its parts by target.");
  return { text: String(writer), frames: writer.frames, limitations, mayHaveClosedRoots };
}

class TextWriter extends ViewWriter {
  readonly verbatim = true;

  override control(described: Described): boolean {
    const text = fieldText(this.dom, described);
    if (text.includes("\n")) this.newLine();
    return this.words(described.element, text);
  }

  override frame(element: Element): boolean {
    if (!hasVisibleArea(element)) return true;
    this.newLine();
    this.slot(element);
    return true;
  }
}
