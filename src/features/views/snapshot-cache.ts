/** Keeps what was read for a while, within bounds of age, number and size. The oldest goes first. */
export interface CacheLimits {
  ms: number;
  perOwner: number;
  total: number;
  chars: number;
}

interface Entry<Item> {
  owner: string;
  item: Item;
  timer: NodeJS.Timeout;
}

export class SnapshotCache<Item extends { text: string }> {
  readonly #entries = new Map<string, Entry<Item>>();
  readonly #bounds: CacheLimits;
  #chars = 0;

  constructor(bounds: CacheLimits) {
    this.#bounds = bounds;
  }

  put(owner: string, id: string, item: Item): void {
    const { ms, perOwner, total, chars } = this.#bounds;
    this.#entries.set(id, { owner, item, timer: setTimeout(() => this.#drop(id), ms).unref() });
    this.#chars += item.text.length;
    for (const old of this.idsOf(owner).slice(0, -perOwner)) this.#drop(old);
    for (const old of this.#entries.keys()) {
      if (old !== id && (this.#entries.size > total || this.#chars > chars)) this.#drop(old);
    }
  }

  get(owner: string, id: string): Item | undefined {
    const entry = this.#entries.get(id);
    return entry?.owner === owner ? entry.item : undefined;
  }

  /** Oldest first. */
  idsOf(owner: string): string[] {
    return [...this.#entries].filter(([, entry]) => entry.owner === owner).map(([id]) => id);
  }

  #drop(id: string): void {
    const entry = this.#entries.get(id);
    clearTimeout(entry?.timer);
    this.#chars -= entry?.item.text.length ?? 0;
    this.#entries.delete(id);
  }
}
