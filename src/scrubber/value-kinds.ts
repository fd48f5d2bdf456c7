/** What can be told of a value from its characters alone. */

/** A shorter value occurs in ordinary text too often to be removed from it. */
const MIN_DISTINCTIVE = 6;
const MAX_WORD_LENGTH = 15;
const ONE_WORD = /^(?:\p{Lu}?[\p{Ll}\p{Lo}\p{Lm}\p{M}]+|\p{Lu}+)$/u;
const UNPRONOUNCEABLE = /[b-df-hj-np-tv-xz]{6}|[jqxz][b-df-gj-kqvxz]{2}/i;
const COUNTING = "01234567890 9876543210";

function isOrdinaryWord(value: string): boolean {
  return value.length <= MAX_WORD_LENGTH && ONE_WORD.test(value) && !UNPRONOUNCEABLE.test(value);
}

/** Whether a secret could also be in a page by chance, as `admin`, `2024` and `100000` could. */
export function isOrdinary(value: string): boolean {
  const trimmed = value.trim();
  if (trimmed.length < MIN_DISTINCTIVE) return true;
  if (!/^\d{1,12}$/.test(trimmed)) return isOrdinaryWord(trimmed) || !/[\p{L}\p{N}]/u.test(trimmed);
  return new Set(trimmed).size === 1 || trimmed.endsWith("0000") || COUNTING.includes(trimmed);
}

/** Whether a value was generated, as a token or a hash is, and not made of words and numbers, as `ORD-10042` is. */
export function looksRandom(value: string): boolean {
  const pieces = value.split(/[^A-Za-z\d]+/);
  return /^(?=.*\d)(?=.*[a-f])[\da-f]{16,}$/i.test(pieces.join("")) || pieces.some(isRandomPiece);
}

function isRandomPiece(piece: string): boolean {
  if (piece.length < MIN_DISTINCTIVE) return false;
  if (/^\d+$/.test(piece)) return piece.length >= 16;
  if (/\d/.test(piece)) {
    const runs = piece.match(/\d+|[A-Z]+[a-z]*|[a-z]+/g) ?? [];
    return runs.length >= 4 || piece.length >= 16 || (runs.length === 3 && piece.length >= 10);
  }
  const capitals = piece.replace(/[^A-Z]/g, "").length / piece.length;
  if (capitals >= 0.3 && capitals < 1) return piece.length >= 12;
  return piece.length >= 12 && (UNPRONOUNCEABLE.test(piece) || piece.length >= 32);
}
