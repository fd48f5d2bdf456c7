/** Containers that Markdown has no mark for, or whose items stand alone, so that it reads the same if they are cut. */
const DIVISIBLE = /^(?:div|section|article|main|header|footer|nav|aside|form|span|center|ul|dl|\w+-[\w-]*)$/;
/** The end of one of these ends a paragraph. */
const BLOCK = /^(?:div|section|article|main|header|footer|nav|aside|form|p|h[1-6]|pre|blockquote|table|[uod]l|li|dd)$/;
const VOID = /^(?:br|hr|wbr|col|img)$/;
/** Enough for the kernel's HTML, which closes every element and escapes every other angle bracket. */
const TAG = /<(\/?)([a-z][a-z\d-]*)[^>]*>/g;

export interface Piece {
  html: string;
  /** It begins with further rows of the table that the last piece ends in. */
  continuesTable: boolean;
}

/** Cuts HTML between blocks or rows into pieces of a little over `size` characters. A numbered list stays whole. */
export function piecesOf(html: string, size: number): Piece[] {
  const rowsStandAlone = !html.includes(' rowspan="');
  const pieces: Piece[] = [];
  const open: string[] = [];
  let next = { start: 0, reopened: "", continuesTable: false };
  const cutAt = (end: number): unknown =>
    pieces.push({ html: next.reopened + html.slice(next.start, end), continuesTable: next.continuesTable });
  for (const { 0: tag, 1: closes, 2: name = "", index } of html.matchAll(TAG)) {
    if (VOID.test(name)) continue;
    if (closes) open.pop();
    const betweenRows = !closes && rowsStandAlone && open.at(-1) === "tbody" && html.endsWith("</tr>", index);
    const at = closes ? index + tag.length : index;
    const mayCut = at - next.start >= size && (betweenRows || (closes && BLOCK.test(name)));
    if (mayCut && (betweenRows ? open.slice(0, -2) : open).every((each) => DIVISIBLE.test(each))) {
      cutAt(at);
      next = { start: at, reopened: open.map((each) => `<${each}>`).join(""), continuesTable: betweenRows };
    }
    if (!closes) open.push(name);
  }
  cutAt(html.length);
  return pieces;
}
