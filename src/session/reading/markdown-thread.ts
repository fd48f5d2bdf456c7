import { parentPort } from "node:worker_threads";
import { Defuddle } from "defuddle/node";
import { parseHTML } from "linkedom";
import type { Conversion } from "./markdown.ts";
import type { Content } from "./scan.ts";

/** On more HTML than this, looking for the main content takes seconds. */
const MAX_SIFTED = 500_000;

/** A page with fewer letters than this has no clutter worth the risk of losing something. */
const MIN_SIFTED = 1_500;

const KEEP_ALL = {
  contentSelector: "body",
  removeExactSelectors: false,
  removePartialSelectors: false,
  removeLowScoring: false,
  removeContentPatterns: false,
};

async function convert({ html, whole }: Conversion): Promise<Content> {
  const { document } = parseHTML(`<!doctype html><html><head></head><body>${html}</body></html>`);
  // The kernel has left out what is hidden and made links absolute. Without an address, no site's extractor runs.
  const options = { markdown: true, useAsync: false, removeHiddenElements: false, removeSmallImages: false };
  const size = lettersIn(document.body.textContent);
  const large = html.length > MAX_SIFTED;
  const sifted = !whole && !large && size >= MIN_SIFTED;
  const { content, title } = await Defuddle(document, "about:blank", {
    ...options,
    ...(!sifted && KEEP_ALL),
    standardize: !large,
  });
  // Defuddle takes the first heading out as the title.
  const text =
    title && !content.split("\n").some((line) => line.startsWith("#") && line.includes(title))
      ? `# ${title}\n\n${content}`
      : content;
  if (large && !whole) return { text, limitations: ["The page is large, so its menus are left in."] };
  const partial = sifted && lettersIn(text.replace(/\]\(\S*\)/g, "")) < size * 0.7;
  return { text, limitations: partial ? ["This is only the main content: target body gives all of the page."] : [] };
}

function lettersIn(text: string): number {
  return text.replace(/[^\p{L}\p{N}]+/gu, "").length;
}

parentPort?.on("message", async (conversion: Conversion) => parentPort?.postMessage(await convert(conversion)));
