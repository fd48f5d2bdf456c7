import { parentPort } from "node:worker_threads";
import { Defuddle } from "defuddle/node";
import { parseHTML } from "linkedom";
import type { Conversion } from "./markdown.ts";
import type { Content } from "./scan.ts";

/** On more HTML than this, looking for the main content takes seconds. */
const MAX_SIFTED = 500_000;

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
  const large = html.length > MAX_SIFTED;
  const { content } = await Defuddle(document, "about:blank", {
    ...options,
    ...((whole || large) && KEEP_ALL),
    standardize: !large,
  });
  return { text: content, limitations: large && !whole ? ["The page is large, so its menus are left in."] : [] };
}

parentPort?.on("message", async (conversion: Conversion) => parentPort?.postMessage(await convert(conversion)));
