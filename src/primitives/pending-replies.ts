/** Requests that await their replies over one connection. */
export class PendingReplies {
  readonly #waiting = new Map<
    number,
    { resolve(result: unknown): void; reject(error: Error): void; scope: string | undefined }
  >();
  #lastId = 0;
  #ended: Error | undefined;

  /** `scope` names what the request is for, so that it can be failed when that goes away. */
  expect(scope: string | undefined, send: (id: number) => void): Promise<unknown> {
    if (this.#ended) return Promise.reject(this.#ended);
    return new Promise((resolve, reject) => {
      this.#waiting.set(++this.#lastId, { resolve, reject, scope });
      send(this.#lastId);
    });
  }

  settle(id: number, outcome: { result: unknown } | Error): void {
    const waiting = this.#waiting.get(id);
    this.#waiting.delete(id);
    if (outcome instanceof Error) waiting?.reject(outcome);
    else waiting?.resolve(outcome.result);
  }

  failScope(scope: string, error: Error): void {
    for (const [id, waiting] of this.#waiting) if (waiting.scope === scope) this.settle(id, error);
  }

  end(error: Error): void {
    this.#ended = error;
    for (const id of this.#waiting.keys()) this.settle(id, error);
  }
}
