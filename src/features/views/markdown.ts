import type { Deadline } from "../../primitives/deadline.ts";
import { hasCode, PillionError } from "../../protocol/errors.ts";
import { LIMITS } from "../../protocol/limits.ts";
import { type Piece, piecesOf } from "./markdown-pieces.ts";
import type { Conversion, Converted } from "./markdown-thread.ts";
import { convert } from "./markdown-worker.ts";

/** On more HTML than this, looking for the main content takes seconds. */
const MAX_SIFTED = 500_000;
const PIECE_CHARS = 20_000;
/** A table's first row, and the rule that makes it a heading. */
const TABLE_HEAD = /^(\|.*)\n\|[ |-]+/;

/** A page's Markdown. That of a large page is made piece by piece, and only as far as it is read. */
export class Markdown {
  readonly limitations: string[] = [];
  readonly #pieces: Piece[];
  readonly #of: Conversion["of"];
  readonly #made: string[] = [];

  /** `whole` keeps menus, footers and the like. */
  constructor(html: string, whole: boolean) {
    const large = html.length > MAX_SIFTED;
    this.#pieces = large ? piecesOf(html, PIECE_CHARS) : [{ html, continuesTable: false }];
    this.#of = large ? "piece" : whole ? "whole" : "main";
    if (this.#pieces.some((piece) => piece.html.length > LIMITS.markdownSource))
      throw tooLarge(`One block, such as a paragraph, may have ${LIMITS.markdownSource} characters of HTML.`);
    if (large && !whole) this.limitations.push("The page is large, so its menus are left in.");
  }

  /** The text to beyond `end`, if it goes that far, and an estimate of how many characters follow that. */
  async upTo(end: number, deadline: Deadline): Promise<{ text: string; further: number }> {
    let text = "";
    let [converted, left] = [0, 0];
    for (const [index, piece] of this.#pieces.entries()) {
      if (text.length > end) {
        left += piece.html.length;
        continue;
      }
      const made = this.#made[index] ?? (await this.#make(piece, deadline));
      this.#made[index] = made;
      if (piece.continuesTable && text.endsWith("|") && TABLE_HEAD.test(made)) text += made.replace(TABLE_HEAD, "\n$1");
      else text += text && made ? `\n\n${made}` : made;
      converted += piece.html.length;
    }
    return { text, further: left && Math.round((left * text.length) / converted) };
  }

  async #make({ html }: Piece, deadline: Deadline): Promise<string> {
    const { text, partial } = await convert({ html, of: this.#of }, deadline).catch((error: unknown): Converted => {
      throw hasCode(error, "ERR_WORKER_OUT_OF_MEMORY") ? tooLarge("The converter ran out of memory.") : error;
    });
    if (partial) this.limitations.push("This is only the main content: target body gives all of the page.");
    return text;
  }
}

function tooLarge(cause: string): PillionError {
  return new PillionError("LIMIT_EXCEEDED", `This is too much to turn into Markdown. ${cause}`, {
    reason: "markdown_source",
    recovery: "Scan with format text, or a part of the page by target.",
  });
}
