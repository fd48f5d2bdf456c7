import { perRevision } from "./mutations.ts";

const labelsByControl = perRevision((root: Node): Map<Element, HTMLLabelElement[]> => {
  const index = new Map<Element, HTMLLabelElement[]>();
  if (!(root instanceof Document || root instanceof ShadowRoot)) return index;
  for (const label of root.querySelectorAll<HTMLLabelElement>("label[for]")) {
    if (label.control) index.set(label.control, [...(index.get(label.control) ?? []), label]);
  }
  return index;
});

export function labelsOf(element: Element): HTMLLabelElement[] {
  const pointing = (element.id && labelsByControl(element.getRootNode()).get(element)) || [];
  const wrapping = element.closest("label");
  return wrapping && !wrapping.htmlFor && wrapping.control === element ? [wrapping, ...pointing] : pointing;
}
