import { clip, cut } from "../../primitives/text.ts";
import { FRAME_SLOT } from "../../protocol/kernel.ts";
import { LIMITS } from "../../protocol/limits.ts";
import { escapeHtml } from "../../scrubber/escapes.ts";
import type { Dom } from "../dom/dom.ts";
import { hasVisibleArea } from "../dom/frame-owners.ts";
import type { Described } from "../dom/names.ts";
import { escapePageText, fieldText, MAX_NAME } from "./marks.ts";
import { jointBetween, STRUCK_TAGS } from "./typography.ts";
import type { Visitor } from "./walker.ts";

const VOID_TAGS = new Set(["br", "hr", "wbr", "col"]);
/** These say nothing once their scripts, sources and styles are gone. */
const UNWRAPPED_TAGS =
  /^(?:html|body|slot|img|input|select|textarea|i?frame|frameset|object|embed|video|audio|canvas|source|link|meta|base|xmp|plaintext)$/;
/** A style may make a box of these, which parts their words from the next. */
const PHRASE_TAGS = /^(?:a|b|i|em|strong|small|span|label|time|button)$/;
const KEPT_ATTRIBUTES = /^(?:id|class|role|lang|dir|colspan|rowspan|start|datetime|open|data-lang(?:uage)?)$/;
/** The libraries that turn HTML into Markdown recurse, so elements nested deeper than this give only their text. */
const MAX_DEPTH = 200;

/** Writes HTML that holds only what is visible. */
export class HtmlWriter implements Visitor {
  readonly verbatim = true;
  readonly frames: (string | null)[] = [];
  readonly #dom: Dom;
  #written = "";
  /** Text since the last tag, escaped as a whole. */
  #run = "";
  #lastText: Text | undefined;
  #depth = 0;
  #entered = false;
  #closedPhrase = false;

  constructor(dom: Dom) {
    this.#dom = dom;
  }

  toString(): string {
    this.#appendTag("");
    return this.#written.trim();
  }

  enter(): void {
    this.#lastText = undefined;
    this.#entered = true;
  }

  leave(): void {
    this.#lastText = undefined;
    if (this.#closedPhrase) this.#appendText(" ");
  }

  open(element: Element): void {
    if (this.#entered && PHRASE_TAGS.test(element.localName)) this.#appendText(" ");
    this.#entered = false;
    if (++this.#depth > MAX_DEPTH) {
      if (isBlockTag(element)) this.#appendText(" ");
      return;
    }
    if (!isWritten(element)) return;
    const names = element.getAttributeNames().filter((name) => KEPT_ATTRIBUTES.test(name));
    const kept = names.map((name) => attribute(name, cut(element.getAttribute(name) ?? "", MAX_NAME))).join("");
    this.#appendTag(
      `<${element.localName}${kept}${element instanceof HTMLAnchorElement ? address("href", element.href) : ""}>`,
    );
  }

  close(element: Element): void {
    this.#closedPhrase = PHRASE_TAGS.test(element.localName);
    if (this.#depth-- > MAX_DEPTH) {
      if (isBlockTag(element)) this.#appendText(" ");
    } else if (isWritten(element) && !VOID_TAGS.has(element.localName)) this.#appendTag(`</${element.localName}>`);
  }

  text(node: Text, preformatted: boolean, struck = false): boolean {
    const { data } = node;
    // The styles that part two numbers, or strike out a price, are not kept.
    if (this.#lastText && jointBetween(this.#lastText, node) === " ") this.#appendText(" ");
    this.#lastText = node;
    const byStyle = struck && !node.parentElement?.closest([...STRUCK_TAGS].join());
    if (byStyle) this.#appendTag("<s>");
    const fits = this.#appendText(preformatted ? this.#keptSpacing(node) : data.replace(/\s+/g, " "));
    if (byStyle) this.#appendTag("</s>");
    return fits;
  }

  /** Outside `pre` it is a style that preserves spacing, and styles are not kept. */
  #keptSpacing({ data, parentElement }: Text): string {
    if (parentElement?.closest("pre")) return data;
    return data.replace(/ {2,}|\t+/g, (spacing) => spacing.replaceAll("\t", "    ").replaceAll(" ", "\u00a0"));
  }

  generated(_element: Element, text: string): boolean {
    return this.#appendText(text);
  }

  control(described: Described): boolean {
    const text = fieldText(this.#dom, described);
    if (!text.includes("\n")) return this.#appendText(` ${text} `);
    this.#appendTag("<pre><code>");
    const fits = this.#appendText(text);
    this.#appendTag("</code></pre>");
    return fits;
  }

  image(element: Element, name: string): boolean {
    const source = element instanceof HTMLImageElement ? address("src", element.currentSrc || element.src) : "";
    this.#appendTag(`<img${attribute("alt", clip(name, MAX_NAME))}${source}>`);
    return true;
  }

  frame(element: Element): boolean {
    if (!hasVisibleArea(element)) return true;
    this.#appendTag(`<div>${FRAME_SLOT}</div>`);
    this.frames.push(this.#dom.frames.idOf(element));
    return true;
  }

  #appendText(text: string): boolean {
    this.#run += cut(text, LIMITS.viewChars);
    return this.#written.length + this.#run.length < LIMITS.viewChars;
  }

  #appendTag(markup: string): void {
    this.#written += (this.#run && escapeHtml(escapePageText(this.#run))) + markup;
    this.#run = "";
  }
}

function isBlockTag(element: Element): boolean {
  return !PHRASE_TAGS.test(element.localName);
}

function isWritten(element: Element): boolean {
  return (
    !(element instanceof SVGElement) &&
    /^[a-z][a-z\d-]*$/.test(element.localName) &&
    !UNWRAPPED_TAGS.test(element.localName)
  );
}

function attribute(name: string, value: string): string {
  return ` ${name}="${escapeHtml(escapePageText(value))}"`;
}

function address(name: string, url: string): string {
  return /^(?:https?|mailto|tel):/.test(url) && url.length <= 2_000 ? attribute(name, url) : "";
}
