import { parentPort } from "node:worker_threads";
import { Defuddle } from "defuddle/node";
import { parseHTML } from "linkedom";
import type { Conversion } from "./markdown.ts";
import type { Content } from "./scan.ts";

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
  const { content } = await Defuddle(document, "about:blank", { ...options, ...(whole && KEEP_ALL) });
  return { text: content, limitations: [] };
}

parentPort?.on("message", async (conversion: Conversion) => parentPort?.postMessage(await convert(conversion)));
