/** What the setting of text says that its characters do not. Only numbers are worth a look at styles and boxes. */

export const STRUCK_TAGS = new Set(["del", "s", "strike"]);

/** A decoration is not inherited, so that of an old price may be on an element around it. */
export function isStruckPrice(text: string, holder: Element, style: CSSStyleDeclaration): boolean {
  if (!/\p{Sc}/u.test(text) || !/\d/.test(text)) return false;
  const { parentElement: outer } = holder;
  return (
    (holder.hasAttributes() && style.textDecorationLine.includes("line-through")) ||
    (outer?.hasAttributes() === true && getComputedStyle(outer).textDecorationLine.includes("line-through"))
  );
}

/** What must go between two texts that meet in digits, lest $19 and a raised 99 read as $1999. */
export function jointBetween(first: Text, second: Text): string {
  if (!/\d/.test(first.data.at(-1) ?? "") || !/^\d/.test(second.data)) return "";
  const [end, start] = [boxOf(first, first.length - 1), boxOf(second, 0)];
  if (start.left - end.right > end.width / 2 || start.left < end.left) return " ";
  return end.bottom - start.bottom > end.height / 5 ? "^" : "";
}

function boxOf(text: Text, offset: number): DOMRect {
  const range = new Range();
  range.setStart(text, offset);
  range.setEnd(text, offset + 1);
  return range.getBoundingClientRect();
}
