import type { Column, RowBatch } from "../../protocol/tables.ts";

/** The columns of all the batches so far. A later page or card may bring a column that the first did not have. */
export class ColumnSet {
  readonly #columns: (Column & { used: boolean })[] = [];

  /** Returns each row as an object by column key, without its empty cells. */
  add({ columns, rows }: RowBatch): Record<string, string>[] {
    let after = -1;
    for (const [at, { key, name }] of columns.entries()) {
      let known = this.#columns.findIndex((each) => each.key === key);
      if (known < 0) {
        known = after + 1;
        this.#columns.splice(known, 0, { key, name, used: false });
      }
      const column = this.#columns[known];
      if (column)
        Object.assign(column, { name: column.name || name, used: column.used || rows.some((row) => row[at]) });
      after = known;
    }
    return rows.map((row) => Object.fromEntries(columns.flatMap(({ key }, at) => (row[at] ? [[key, row[at]]] : []))));
  }

  /** Those with a name or a value, each under a name of its own. */
  get all(): Column[] {
    const taken = new Set<string>();
    return this.#columns
      .filter(({ name, used }) => name || used)
      .map(({ key, name: given }, at) => {
        const base = given || `column ${at + 1}`;
        let name = base;
        for (let number = 2; taken.has(name); number++) name = `${base} ${number}`;
        taken.add(name);
        return { key, name };
      });
  }

  /** The cells of rows that `add` has returned, in the order of `all`. */
  align(rows: Record<string, string>[]): string[][] {
    const { all } = this;
    return rows.map((row) => all.map(({ key }) => row[key] ?? ""));
  }
}
