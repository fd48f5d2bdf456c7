import { clip, cut } from "../../primitives/text.ts";
import { FRAME_SLOT } from "../../protocol/kernel.ts";
import { LIMITS } from "../../protocol/limits.ts";
import { escapeHtml } from "../../scrubber/escapes.ts";
import { frameIdOf, hasRoom } from "../dom/frame-owners.ts";
import { type Described, defuse, fieldText, MAX_NAME } from "./marks.ts";
import { jointBetween, STRUCK_TAGS } from "./typography.ts";
import type { Visitor } from "./walker.ts";

const VOID_TAGS = new Set(["br", "hr", "wbr", "col"]);
/** These say nothing once their scripts, sources and styles are gone. */
const UNWRAPPED_TAGS =
  /^(?:html|body|slot|img|input|select|textarea|i?frame|object|embed|video|audio|canvas|source|link|meta|base|xmp|plaintext)$/;
/** A style may make a box of these, which parts their words from the next. */
const PHRASE_TAGS = /^(?:a|b|i|em|strong|small|span|label|time|button)$/;
const KEPT_ATTRIBUTES = /^(?:id|class|role|lang|dir|colspan|rowspan|start|datetime|open|data-lang(?:uage)?)$/;

/** Writes HTML that holds only what is on show. */
export class HtmlWriter implements Visitor {
  readonly verbatim = true;
  readonly frames: (string | null)[] = [];
  #written = "";
  /** Text since the last tag, defused as a whole. */
  #run = "";
  #lastText: Text | undefined;
  #entered = false;
  #closedPhrase = false;

  toString(): string {
    this.#tag("");
    return this.#written.trim();
  }

  enter(): void {
    this.#lastText = undefined;
    this.#entered = true;
  }

  leave(): void {
    this.#lastText = undefined;
    if (this.#closedPhrase) this.#say(" ");
  }

  open(element: Element): void {
    if (this.#entered && PHRASE_TAGS.test(element.localName)) this.#say(" ");
    this.#entered = false;
    if (!isWritten(element)) return;
    const names = element.getAttributeNames().filter((name) => KEPT_ATTRIBUTES.test(name));
    const kept = names.map((name) => attribute(name, cut(element.getAttribute(name) ?? "", MAX_NAME))).join("");
    this.#tag(
      `<${element.localName}${kept}${element instanceof HTMLAnchorElement ? address("href", element.href) : ""}>`,
    );
  }

  close(element: Element): void {
    this.#closedPhrase = PHRASE_TAGS.test(element.localName);
    if (isWritten(element) && !VOID_TAGS.has(element.localName)) this.#tag(`</${element.localName}>`);
  }

  text(node: Text, preformatted: boolean, struck = false): boolean {
    const { data } = node;
    // The styles that part two numbers, or strike out a price, are not kept.
    if (this.#lastText && jointBetween(this.#lastText, node) === " ") this.#say(" ");
    this.#lastText = node;
    const byStyle = struck && !node.parentElement?.closest([...STRUCK_TAGS].join());
    if (byStyle) this.#tag("<s>");
    const fits = this.#say(preformatted ? data : data.replace(/\s+/g, " "));
    if (byStyle) this.#tag("</s>");
    return fits;
  }

  control(described: Described): boolean {
    return this.#say(` ${fieldText(described)} `);
  }

  image(element: Element, name: string): boolean {
    const source = element instanceof HTMLImageElement ? address("src", element.currentSrc || element.src) : "";
    this.#tag(`<img${attribute("alt", clip(name, MAX_NAME))}${source}>`);
    return true;
  }

  frame(element: Element): boolean {
    if (!hasRoom(element)) return true;
    this.#tag(`<div>${FRAME_SLOT}</div>`);
    this.frames.push(frameIdOf(element));
    return true;
  }

  #say(text: string): boolean {
    this.#run += cut(text, LIMITS.viewChars);
    return this.#written.length + this.#run.length < LIMITS.viewChars;
  }

  #tag(markup: string): void {
    this.#written += (this.#run && escapeHtml(defuse(this.#run))) + markup;
    this.#run = "";
  }
}

function isWritten(element: Element): boolean {
  return (
    !(element instanceof SVGElement) &&
    /^[a-z][a-z\d-]*$/.test(element.localName) &&
    !UNWRAPPED_TAGS.test(element.localName)
  );
}

function attribute(name: string, value: string): string {
  return ` ${name}="${escapeHtml(defuse(value))}"`;
}

function address(name: string, url: string): string {
  return /^(?:https?|mailto|tel):/.test(url) && url.length <= 2_000 ? attribute(name, url) : "";
}
