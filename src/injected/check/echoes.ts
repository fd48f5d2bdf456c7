import { squeeze } from "../../primitives/text.ts";
import type { Facts } from "./facts.ts";

/**
 * A page may repeat or count what is being typed, a frame or a timer after the key. Returns the label and the record
 * text if that is all that has happened to them.
 */
export function echoes(seen: Facts, now: Facts, typed: string): Partial<Facts> {
  if (now.recordIds !== seen.recordIds) return {};
  // A number in the opening words may be all that tells one record from the next.
  const isEcho = (piece: string, index: number): boolean =>
    seen.recordText.includes(piece) ||
    squeeze(typed).includes(piece) ||
    (index > 0 && counts(seen.recordText[index] ?? "", piece, typed));
  return {
    ...(counts(seen.label, now.label, typed) && { label: now.label }),
    ...(now.recordText.every(isEcho) && { recordText: now.recordText }),
  };
}

/** Whether two texts are the same but for numbers that have moved by no more than the length of what was typed. */
function counts(before: string, after: string, typed: string): boolean {
  const [was = [], is = []] = [before, after].map((text) => text.split(/(\d+)/));
  return (
    was.length === is.length &&
    was.every(
      (part, index) =>
        part === is[index] || (index % 2 === 1 && Math.abs(Number(part) - Number(is[index])) <= typed.length),
    )
  );
}
