import type { NodeTarget } from "../../protocol/kernel.ts";
import type { Dom } from "../dom/dom.ts";
import { allRoots } from "../dom/flat-tree.ts";
import { isSeeable, seenText } from "../dom/visibility.ts";
import { editorInputIn, isHiddenRealInput } from "../views/classify.ts";

/** A view lists the hidden input of a styled control or an editor, so a wait finds that too. */
function isListed(dom: Dom, element: Element): boolean {
  if (isSeeable(element)) return true;
  const hidden = [element, element.parentElement].findLast((each) => each && !isSeeable(each)) ?? element;
  if (!hidden.parentElement || !isSeeable(hidden.parentElement)) return false;
  return (hidden === element && isHiddenRealInput(dom, element)) || editorInputIn(hidden) === element;
}

function compacted(text: string | null): string {
  return (text ?? "").replace(/\s+/g, "").toLowerCase();
}

/** Styles are asked for only where the raw text holds the words, which on a large page is a few nodes. */
function showsText(wanted: string): boolean {
  const holders: ParentNode[] = [document];
  // The loop also reaches the elements that it adds.
  for (const { children } of holders)
    for (const child of children) if (compacted(child.textContent).includes(wanted)) holders.push(child);
  return holders.reverse().some((holder) => holder instanceof Element && isSeenIn(holder, wanted));
}

function isSeenIn(element: Element, wanted: string): boolean {
  // What lies whole in a child has been judged there.
  const rest = [...element.childNodes].map((node) => {
    const text = compacted(node.textContent);
    return node instanceof Element && text.includes(wanted) ? "\n" : text;
  });
  if (!rest.join("").includes(wanted) || !isSeeable(element)) return false;
  return compacted(seenText(element, Number.POSITIVE_INFINITY)).includes(wanted);
}

/** A view lists the options of a closed list, so a wait finds those too. */
function offersOption(dom: Dom, root: ParentNode, wanted: string): boolean {
  const matches = (option: HTMLOptionElement): boolean =>
    compacted(option.label).includes(wanted) && !option.hidden && getComputedStyle(option).display !== "none";
  return [...root.querySelectorAll("select")].some((list) => [...list.options].some(matches) && isListed(dom, list));
}

/** Whether a person could see such a node, or these words, anywhere in this document. */
export function isVisibleInPage(dom: Dom, sought: NodeTarget | { text: string }): boolean {
  if (!("text" in sought)) return dom.refs.matchesOf(sought).some((element) => isListed(dom, element));
  const wanted = compacted(sought.text);
  if (showsText(wanted)) return true;
  return allRoots().some((root) => {
    if (offersOption(dom, root, wanted)) return true;
    if (!(root instanceof ShadowRoot) || !compacted(root.textContent).includes(wanted) || !isSeeable(root.host))
      return false;
    return compacted(seenText(root.host, Number.POSITIVE_INFINITY)).includes(wanted);
  });
}
