import type { parseHTML } from "linkedom";

/**
 * Defuddle puts a space around inline elements and takes one from before punctuation, so that `ORD-<b>12</b>34` comes
 * apart and "or .5" closes up. The kernel's spacing is exact, and these two non-characters carry it through.
 */
const NO_SPACE = "\ufdd0";
const SPACE = "\ufdd1";

const INLINE = "a,b,strong,i,em,mark,span,u,s,del,ins,small";
const WORD_END = /[\p{L}\p{N}\p{Sc}_/@#-]$/u;
const WORD_START = /^[\p{L}\p{N}\p{Sc}_/@%-]/u;

type Document = ReturnType<typeof parseHTML>["document"];

export function pinSpacing(document: Document): void {
  for (const element of document.querySelectorAll(INLINE)) {
    const { previousSibling: before, nextSibling: after } = element;
    if (element.closest("pre,code")) continue;
    if (before?.nodeType === element.TEXT_NODE && touch(before, element)) element.before(NO_SPACE);
    const flows = after?.nodeType === element.TEXT_NODE || element.nextElementSibling?.matches(INLINE);
    if (after && flows && touch(element, after)) element.after(NO_SPACE);
  }
  const texts = document.createTreeWalker(document.body, 4);
  for (let text = texts.nextNode(); text; text = texts.nextNode()) {
    const spaced = text.textContent ?? "";
    if (!/ [.:!?]\S|\u00a0{2}/.test(spaced)) continue;
    // A run of spaces that do not collapse is indentation.
    text.textContent = spaced.replace(/ (?=[.:!?]\S)|\u00a0{2,}/g, (spaces: string) => SPACE.repeat(spaces.length));
  }
}

export function restoreSpacing(markdown: string): string {
  return markdown.replace(new RegExp(` ?${NO_SPACE} ?`, "g"), "").replaceAll(SPACE, " ");
}

function touch(first: { textContent: string | null }, second: { textContent: string | null }): boolean {
  return WORD_END.test(first.textContent?.slice(-2) ?? "") && WORD_START.test(second.textContent ?? "");
}
