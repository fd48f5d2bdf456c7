import { type Html, html } from "./html.ts";

/** Browsers and V8's strings both give out not far above this. */
const MAX_INLINE_BYTES = 150 * 1024 * 1024;

// Chosen by content, not by name, and never SVG, which is markup.
const SIGNATURES = [
  { type: "image/png", start: "89504e470d0a1a0a" },
  { type: "image/jpeg", start: "ffd8ff" },
];

/** Puts a run's images into the page, up to a budget, and names its other artifacts. */
export class InlineImages {
  readonly #read: (name: string) => Buffer | undefined;
  readonly #shown = new Set<string>();
  #budget: number;

  constructor(read: (name: string) => Buffer | undefined, budget = MAX_INLINE_BYTES) {
    this.#read = read;
    this.#budget = budget;
  }

  has(name: string): boolean {
    return this.#shown.has(name);
  }

  show(name: string): Html {
    this.#shown.add(name);
    const bytes = this.#read(name);
    if (!bytes) return mention(name, "is no longer in the run's folder");
    const type = SIGNATURES.find(({ start }) => bytes.toString("hex", 0, 8).startsWith(start))?.type;
    if (!type) return mention(name, "is in the run's folder");
    if (bytes.length > this.#budget) return mention(name, "did not fit in this report and is in the run's folder");
    this.#budget -= bytes.length;
    const source = `data:${type};base64,${bytes.toString("base64")}`;
    return html`<figure><img src="${source}" alt="Screenshot ${name}"><figcaption>${name}</figcaption></figure>`;
  }
}

function mention(name: string, where: string): Html {
  return html`<p class="aside"><code>${name}</code> ${where}.</p>`;
}
