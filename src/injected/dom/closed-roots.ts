/** Besides custom elements, only these can have a shadow root. */
const HOST_TAGS = new Set(
  "article aside blockquote body div footer h1 h2 h3 h4 h5 h6 header main nav p section span".split(" "),
);
const MAX_LIKELY = 2_000;
const MAX_UNLIKELY = 200;
const TOO_MANY = "Too many elements could have a closed shadow root to look into all: read a smaller part.";

/**
 * Finds closed shadow roots. No script can tell whether an element has one, so a read notes the candidates that it
 * passes, and the daemon asks the browser about those alone. It hands in the roots that it finds, and reads again.
 */
export class ClosedRoots {
  /** Custom elements, empty ones, and those with children that are not laid out. Each read asks about these. */
  readonly #likely = new Set<Element>();
  /** All other candidates. Each is asked about only once. */
  readonly #unlikely = new Set<Element>();
  readonly #everAsked = new WeakSet<Element>();
  #askedInThisRead = new WeakSet<Element>();
  /** A root has just been found, so the next read is a repeat of the last. */
  #repeating = false;

  startRead(): void {
    this.#likely.clear();
    this.#unlikely.clear();
    if (!this.#repeating) this.#askedInThisRead = new WeakSet();
    this.#repeating = false;
  }

  /** Notes an element that has no shadow root as far as is known. */
  noteCandidate(element: Element, tag: string = element.localName): void {
    const custom = tag.includes("-");
    if (!custom && !HOST_TAGS.has(tag)) return;
    if (custom || isBlank(element)) this.noteLikelyHost(element);
    else if (this.#unlikely.size < MAX_UNLIKELY && !this.#everAsked.has(element)) this.#unlikely.add(element);
  }

  noteLikelyHost(element: Element): void {
    if (this.#likely.size < MAX_LIKELY && !this.#askedInThisRead.has(element)) this.#likely.add(element);
  }

  /** What the result of the read says about closed roots. */
  summary(): { mayHaveClosedRoots: boolean; limitations: string[] } {
    return {
      mayHaveClosedRoots: this.#likely.size + this.#unlikely.size > 0,
      limitations: this.#likely.size >= MAX_LIKELY ? [TOO_MANY] : [],
    };
  }

  takeCandidates(): Element[] {
    const candidates = [...this.#likely, ...this.#unlikely];
    for (const element of candidates) {
      this.#everAsked.add(element);
      this.#askedInThisRead.add(element);
    }
    this.#likely.clear();
    this.#unlikely.clear();
    return candidates;
  }

  /**
   * Makes the host's `shadowRoot` give this closed root, so that the rest of the kernel treats it like an open one.
   * Each world has its own objects for the DOM's nodes, so the page does not see the property.
   */
  reveal(root: ShadowRoot): void {
    Object.defineProperty(root.host, "shadowRoot", { value: root, configurable: true });
    this.#repeating = true;
  }
}

function isBlank(element: Element): boolean {
  return !element.firstElementChild && !/\S/.test(element.textContent);
}
