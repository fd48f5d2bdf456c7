import { parentPort } from "node:worker_threads";
import { Defuddle } from "defuddle/node";
import { parseHTML } from "linkedom";
import { pinSpacing, restoreSpacing } from "./markdown-spacing.ts";

export interface Conversion {
  html: string;
  /** A page's main content, all of a page or node, or all of one piece of a large page. */
  of: "main" | "whole" | "piece";
}

export interface Converted {
  text: string;
  /** Much of the page has been left out as clutter. */
  partial: boolean;
}

/** A page with fewer letters than this has no clutter worth the risk of losing something. */
const MIN_SIFTED = 1_500;

/** The kernel has left out what is hidden and made links absolute. */
const OPTIONS = { markdown: true, useAsync: false, removeHiddenElements: false, removeSmallImages: false };

const KEEP_ALL = {
  ...OPTIONS,
  contentSelector: "body",
  removeExactSelectors: false,
  removePartialSelectors: false,
  removeLowScoring: false,
  removeContentPatterns: false,
};

/** Without an address, no site's extractor runs. */
const NOWHERE = "about:blank";

function documentOf(html: string): ReturnType<typeof parseHTML>["document"] {
  return parseHTML(`<!doctype html><html><head></head><body>${html}</body></html>`).document;
}

/** Defuddle takes an opening heading out as the title, so a piece is given one to lose. */
async function convertPiece(html: string): Promise<Converted> {
  const { content } = await Defuddle(documentOf(`<h1>Piece</h1>${html}`), NOWHERE, { ...KEEP_ALL, standardize: false });
  return { text: content.replace(/^# Piece$/, ""), partial: false };
}

async function convert({ html, of }: Conversion): Promise<Converted> {
  if (of === "piece") return convertPiece(html);
  const document = documentOf(html);
  const size = lettersIn(document.body.textContent);
  const sifted = of === "main" && size >= MIN_SIFTED;
  pinSpacing(document);
  const { content, title } = await Defuddle(document, NOWHERE, sifted ? OPTIONS : KEEP_ALL);
  const lostTitle = title && !content.split("\n").some((line) => line.startsWith("#") && line.includes(title));
  const text = restoreSpacing(lostTitle ? `# ${title}\n\n${content}` : content);
  return { text, partial: sifted && lettersIn(text.replace(/\]\(\S*\)/g, "")) < size * 0.7 };
}

function lettersIn(text: string): number {
  return text.replace(/[^\p{L}\p{N}]+/gu, "").length;
}

parentPort?.on("message", async (conversion: Conversion) => parentPort?.postMessage(await convert(conversion)));
