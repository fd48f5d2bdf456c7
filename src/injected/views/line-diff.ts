import { squeeze } from "../../primitives/text.ts";
import { withoutClocks } from "../dom/ticking.ts";
import { type Line, type Piece, wordsOf } from "./printed-lines.ts";

/** The part of a line that the agent was shown, and that lies in what has been read again or has gone. */
export interface OldLine {
  line: Line;
  pieces: Piece[];
  /** Those that are no longer on show as they were. */
  outdated: Piece[];
}

export interface LineDiff {
  added: Line[];
  /** Each takes the place of an old line. */
  changed: { line: Line; old: OldLine }[];
  /** Each reads like an old line, and is news only for its refs or its place. */
  redrawn: { line: Line; old: OldLine }[];
  /** Each reads like an old line, and is no news at all. */
  same: { line: Line; old: OldLine }[];
  removed: OldLine[];
}

/**
 * Compares lines by what they say rather than by their nodes, since a page may write a list's rows into other nodes than
 * those that held them. `forced` nodes count as changed, whatever they say.
 */
export function diffLines(before: Piece[], after: Line[], forced: (node: Node) => boolean): LineDiff {
  const oldPieces = new Map(before.map((piece) => [piece.node, piece]));
  const newPieces = new Map(after.flatMap(({ pieces }) => pieces.map((piece) => [piece.node, piece] as const)));
  const isKept = (node: Node): boolean => oldPieces.get(node)?.text === newPieces.get(node)?.text && !forced(node);
  const stale = [...Map.groupBy(before, ({ line }) => line)]
    .map(([line, found]): OldLine => {
      const inDiff = new Set(found);
      const pieces = line.pieces.filter((piece) => inDiff.has(piece));
      return { line, pieces, outdated: pieces.filter(({ node }) => !isKept(node)) };
    })
    .filter(({ outdated }) => outdated.length > 0)
    .sort((one, other) => one.line.order - other.line.order);
  const fresh = after.filter(({ pieces }) => pieces.length === 0 || !pieces.every(({ node }) => isKept(node)));

  const unpaired = new Set(stale);
  const pairUp = (lines: Line[], keysOf: (line: Line, pieces: Piece[]) => unknown[]) => {
    const byKey = new Map<unknown, OldLine[]>();
    for (const old of unpaired)
      for (const key of keysOf(old.line, old.pieces)) if (!byKey.get(key)?.push(old)) byKey.set(key, [old]);
    const paired: { line: Line; old: OldLine }[] = [];
    const rest = lines.filter((line) => {
      const old = keysOf(line, line.pieces)
        .map((key) => byKey.get(key)?.find((each) => unpaired.has(each)))
        .find(Boolean);
      if (old && unpaired.delete(old)) paired.push({ line, old });
      return !old;
    });
    return { paired, rest };
  };
  const alike = pairUp(fresh, (_line, pieces) => [contentOf(pieces)]);
  // A row that has moved to other nodes may also have aged, or have been selected there.
  const similar = pairUp(alike.rest, (_line, pieces) => [withoutClocks(wordsOf(pieces))].filter(Boolean));
  const inPlace = pairUp(similar.rest, ({ holder }, pieces) => [
    ...pieces.map(({ node }) => node),
    ...(holder ? [holder] : []),
  ]);

  const orders = alike.paired.map(({ old }) => old.line.order);
  const reordered = orders.some((order, index) => order < (orders[index - 1] ?? 0));
  const isRedrawn = ({ line, old }: { line: Line; old: OldLine }): boolean =>
    reordered ||
    line.pieces.some(
      ({ node, described }) => forced(node) || (described && !old.pieces.some((each) => each.node === node)),
    );
  return {
    added: inPlace.rest,
    changed: [...similar.paired, ...inPlace.paired],
    redrawn: alike.paired.filter(isRedrawn),
    same: alike.paired.filter((pair) => !isRedrawn(pair)),
    removed: [...unpaired],
  };
}

export function contentOf(pieces: Piece[]): string {
  return squeeze(pieces.map(({ text }) => text).join(" "));
}
