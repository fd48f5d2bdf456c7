/** Lines and columns count from 1, as in an editor. */
export interface Position {
  line: number;
  column: number;
}

const LINE_END = /\r\n|[\n\r\u2028\u2029]/g;
const TOKEN_PART = /[\w.~+/=%\-\ud800-\udfff]/;
const LONGEST_TOKEN = 1_000;
const MINIFIED_LINE = 200;

/** A source text that converts between offsets and positions. */
export class Text {
  readonly content: string;
  readonly #starts = [0];

  constructor(content: string) {
    this.content = content;
    for (const { index, 0: end } of content.matchAll(LINE_END)) this.#starts.push(index + end.length);
  }

  get lines(): number {
    return this.#starts.length;
  }

  get isMinified(): boolean {
    return this.content.length / this.content.trimEnd().split("\n").length > MINIFIED_LINE / 2;
  }

  /** A column past the end of its line means that end. */
  offsetOf({ line, column }: Position): number {
    const start = this.#starts[line - 1] ?? this.content.length;
    return Math.min(start + column - 1, (this.#starts[line] ?? this.content.length + 1) - 1);
  }

  positionOf(offset: number): Position {
    let [low, high] = [0, this.#starts.length - 1];
    while (low < high) {
      const middle = (low + high + 1) >> 1;
      if ((this.#starts[middle] ?? 0) <= offset) low = middle;
      else high = middle - 1;
    }
    return { line: low + 1, column: offset - (this.#starts[low] ?? 0) + 1 };
  }

  /** The nearest offset in this direction that splits no token: half a secret would not be recognised. */
  edge(offset: number, direction: 1 | -1): number {
    const splits = (at: number): boolean =>
      TOKEN_PART.test(this.content.charAt(at - 1)) && TOKEN_PART.test(this.content.charAt(at));
    let at = Math.max(0, Math.min(offset, this.content.length));
    for (let moved = 0; moved < LONGEST_TOKEN && splits(at); moved++) at += direction;
    return at;
  }

  /** What stands around an offset on its line. */
  around(offset: number): string {
    const { line } = this.positionOf(offset);
    const start = Math.max(this.offsetOf({ line, column: 1 }), this.edge(offset - 60, -1));
    const end = Math.min(this.offsetOf({ line, column: Number.POSITIVE_INFINITY }), this.edge(offset + 100, 1));
    return this.content.slice(start, end).trim();
  }
}

function isNonSpace(code: number): boolean {
  return code > 32 && code < 127;
}

/** The same position in a text that differs from `from` in white space alone. White space means what follows it. */
export function samePosition(from: string, offset: number, to: string): number {
  let nonSpaces = 0;
  for (let at = 0; at < offset; at++) if (isNonSpace(from.charCodeAt(at))) nonSpaces++;
  for (let at = 0; at < to.length; at++) if (isNonSpace(to.charCodeAt(at)) && nonSpaces-- === 0) return at;
  return to.length;
}
