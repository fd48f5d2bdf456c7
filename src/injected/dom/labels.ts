import { onAbort } from "../runtime/events.ts";
import type { Mutations } from "./mutations.ts";

/** Finds a control's labels. The browser's own `labels` scans the whole document each time, which is slow on a large form. */
export class Labels {
  readonly #lifetime: AbortSignal;
  readonly #indexOf: (root: Node) => Map<Element, HTMLLabelElement[]>;
  #replacedGetter = false;

  constructor(mutations: Mutations, lifetime: AbortSignal) {
    this.#lifetime = lifetime;
    this.#indexOf = mutations.cached(indexLabels);
  }

  of(element: Element): HTMLLabelElement[] {
    const pointing = (element.id && this.#indexOf(element.getRootNode()).get(element)) || [];
    const wrapping = element.closest("label");
    return wrapping && !wrapping.htmlFor && wrapping.control === element ? [wrapping, ...pointing] : pointing;
  }

  /**
   * Makes `labels` use this index, for the library that computes names. Prototypes belong to this world alone, so the page
   * does not see the change. It is made on first use, as touching the prototypes is too slow for every page load.
   */
  replaceNativeGetter(): void {
    if (this.#replacedGetter) return;
    this.#replacedGetter = true;
    const labelsOf = (element: Element): HTMLLabelElement[] => this.of(element);
    for (const { prototype } of [HTMLInputElement, HTMLButtonElement, HTMLSelectElement, HTMLTextAreaElement]) {
      const native = Object.getOwnPropertyDescriptor(prototype, "labels") ?? {};
      Object.defineProperty(prototype, "labels", {
        configurable: true,
        get(this: Element): HTMLLabelElement[] {
          return labelsOf(this);
        },
      });
      onAbort(this.#lifetime, () => Object.defineProperty(prototype, "labels", native));
    }
  }
}

function indexLabels(root: Node): Map<Element, HTMLLabelElement[]> {
  const index = new Map<Element, HTMLLabelElement[]>();
  if (!(root instanceof Document || root instanceof ShadowRoot)) return index;
  for (const label of root.querySelectorAll<HTMLLabelElement>("label[for]")) {
    if (label.control) index.set(label.control, [...(index.get(label.control) ?? []), label]);
  }
  return index;
}

/** Whether an element is a label that operates a control. */
export function isBoundLabel(element: Element): element is HTMLLabelElement {
  return element instanceof HTMLLabelElement && element.control !== null;
}
