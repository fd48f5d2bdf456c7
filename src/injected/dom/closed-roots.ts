/**
 * No script can tell whether an element has a closed shadow root. A read therefore notes the elements it passed that
 * could have one, and the daemon asks the browser about those alone, so that the cost follows the view.
 */

const HOST_TAGS = new Set(
  "article aside blockquote body div footer h1 h2 h3 h4 h5 h6 header main nav p section span".split(" "),
);
const MAX_LIKELY = 2_000;
const MAX_UNLIKELY = 200;

/** Custom elements, empty ones, and those with children that are not laid out: asked about at each read. */
const likely = new Set<Element>();
/** Any other: asked about once. */
const unlikely = new Set<Element>();
const asked = new WeakSet<Element>();
let askedThisRead = new WeakSet<Element>();
let repeating = false;

export function startSuspecting(): void {
  likely.clear();
  unlikely.clear();
  if (!repeating) askedThisRead = new WeakSet();
  repeating = false;
}

/** A root has been found, so the next read repeats this one. */
export function expectRepeat(): void {
  repeating = true;
}

export function suspect(element: Element, tag: string = element.localName): void {
  const custom = tag.includes("-");
  if (!custom && !HOST_TAGS.has(tag)) return;
  if (custom || isBlank(element)) suspectStrongly(element);
  else if (unlikely.size < MAX_UNLIKELY && !asked.has(element)) unlikely.add(element);
}

export function suspectStrongly(element: Element): void {
  if (likely.size < MAX_LIKELY && !askedThisRead.has(element)) likely.add(element);
}

function isBlank(element: Element): boolean {
  return !element.firstElementChild && !/\S/.test(element.textContent);
}

export function suspicions(): { mayHaveClosedRoots: boolean; limitations: string[] } {
  const tooMany = "Too many elements could have a closed shadow root to look into all: read a smaller part.";
  return {
    mayHaveClosedRoots: likely.size + unlikely.size > 0,
    limitations: likely.size >= MAX_LIKELY ? [tooMany] : [],
  };
}

export function takeSuspects(): Element[] {
  const suspects = [...likely, ...unlikely];
  for (const element of suspects) {
    asked.add(element);
    askedThisRead.add(element);
  }
  likely.clear();
  unlikely.clear();
  return suspects;
}
