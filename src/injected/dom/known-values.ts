/** How much of each long field's text the agent knows, so that a `fill` cannot drop a part that it has never read. */
export class KnownValues {
  readonly #wholes = new WeakMap<Element, string>();
  readonly #cuts = new WeakMap<Element, number>();

  /** The agent has read, copied or entered this text. It counts for as long as it is all that the field holds. */
  noteWhole(field: Element, text: string): void {
    this.#wholes.set(field, text);
  }

  /** A read has given up to `max` characters of the field's text. */
  noteRead(field: Element, text: string, max: number): void {
    if (text.length <= max) this.noteWhole(field, text);
    else this.#cuts.set(field, Math.max(max, this.#cuts.get(field) ?? 0));
  }

  knowsWhole(field: Element, text: string): boolean {
    return this.#wholes.get(field) === text;
  }

  /** The opening of the text, if reads have given no more than that. */
  partRead(field: Element, text: string): string | undefined {
    const cut = this.#cuts.get(field);
    return cut === undefined || cut >= text.length || this.knowsWhole(field, text) ? undefined : text.slice(0, cut);
  }
}
