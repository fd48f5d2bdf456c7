import { clip } from "../../primitives/text.ts";
import type { NodeLabel } from "../../protocol/kernel.ts";
import type { Dom } from "../dom/dom.ts";
import { describe } from "../dom/names.ts";
import { isField, takesText } from "../dom/roles.ts";
import { EDITORS } from "../dom/sensitive.ts";
import { seenText } from "../dom/visibility.ts";
import { recordText } from "../shown/record-text.ts";
import type { ShownState } from "../shown/shown.ts";
import { hintOf } from "../views/marks.ts";

/** How the node of an action is named, in the reply and in the session's record. */

const MAX_TEXT = 100;

export function nodeLabel(dom: Dom, element: Element): NodeLabel {
  const { role, name } = describe(dom, element);
  return { ref: dom.refs.refOf(element), role, name: clip(name, MAX_TEXT) };
}

/** Adds what a reader needs to tell the node from others. It reads only what lies right around the node. */
export function nodeLabelInContext({ dom, shown }: { dom: Dom; shown: ShownState }, element: Element): NodeLabel {
  const label = nodeLabel(dom, element);
  if (element === document.body || element === document.documentElement) return label;
  const { listed, allIds } = shown.reader.places.of(element);
  const record = recordText(dom, element, listed !== undefined || allIds !== "");
  return {
    ...label,
    caption: label.name ? undefined : captionOf(dom, element, label.role) || undefined,
    record: record === label.name ? undefined : record,
  };
}

function captionOf(dom: Dom, element: Element, role: string): string {
  if (isField(element) || takesText(element)) return clip(element.getAttribute("name") ?? element.id, MAX_TEXT);
  const text = dom.sensitive.has(element) ? "" : seenText(element, MAX_TEXT, EDITORS);
  return clip(text || hintOf({ element, role, name: "" }), MAX_TEXT);
}
