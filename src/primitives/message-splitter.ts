/** Splits a stream of text into delimited messages, in time that grows only with its length. */
export class MessageSplitter {
  readonly #delimiter: string;
  readonly #maxLength: number;
  #pending = "";
  #skipping = false;

  constructor(delimiter: string, maxLength: number = Number.POSITIVE_INFINITY) {
    this.#delimiter = delimiter;
    this.#maxLength = maxLength;
  }

  /** Yields each finished message. One that is too long is yielded at once as its beginning, and the rest is dropped. */
  *push(chunk: string): Generator<string | { tooLong: string }> {
    const parts = chunk.split(this.#delimiter);
    for (const [index, part] of parts.entries()) {
      if (!this.#skipping) this.#pending += part;
      if (this.#pending.length > this.#maxLength) {
        yield { tooLong: this.#pending.slice(0, 100) };
        this.#pending = "";
        this.#skipping = true;
      }
      if (index === parts.length - 1) return;
      const message = this.#pending;
      this.#pending = "";
      if (!this.#skipping) yield message;
      this.#skipping = false;
    }
  }
}
