import { randomUUID } from "node:crypto";
import { createReadStream } from "node:fs";
import { appendFile, rm } from "node:fs/promises";
import { extname, join } from "node:path";
import { createInterface } from "node:readline";
import type { CallContext } from "../../core/gate/call-context.ts";
import { clip } from "../../primitives/text.ts";
import { invalid } from "../../protocol/errors.ts";
import type { RowBatch } from "../../protocol/tables.ts";
import type { OutputFile, Saved } from "../../store/output-file.ts";
import { fileRoots } from "../files/index.ts";
import { ColumnSet } from "./columns.ts";

/** A spreadsheet would run a cell that starts like this as a formula. A signed number is no formula. */
const FORMULA = /^(?![+-]\d[\d.,\s]*%?$)[=+\-@\t\r]/;
/** Without it, spreadsheets take the file for the system's own encoding. */
const BYTE_ORDER_MARK = "\uFEFF";
const SAMPLE_ROWS = 3;
const SAMPLE_CELL_CHARS = 60;

export interface RowsSummary {
  columns: string[];
  count: number;
  /** The first rows, with long cells cut. */
  rows: string[][];
  file: Saved;
}

/** Writes rows to a CSV or JSON file. They wait on disk until all the columns are known, so memory does not grow. */
export class RowsFile {
  count = 0;
  readonly #context: CallContext;
  readonly #output: OutputFile;
  readonly #format: string;
  readonly #spool: string;
  readonly #columns = new ColumnSet();
  readonly #sample: Record<string, string>[] = [];

  private constructor(context: CallContext, output: OutputFile, format: string) {
    this.#context = context;
    this.#output = output;
    this.#format = format;
    this.#spool = join(context.runtime.home.dir("downloads"), `rows-${randomUUID()}.ndjson`);
  }

  /** Checks the path, lets `fill` add the rows, and then writes the file, whole or not at all. */
  static async write<Result>(
    context: CallContext,
    { output, overwrite }: { output: string; overwrite?: boolean | undefined },
    fill: (file: RowsFile) => Promise<Result>,
  ): Promise<RowsSummary & Result> {
    const format = extname(output).toLowerCase();
    if (format !== ".csv" && format !== ".json") throw invalid("output", "Rows are written to a .csv or a .json file.");
    const file = new RowsFile(context, await fileRoots(context).output(output, overwrite), format);
    try {
      await appendFile(file.#spool, "", { mode: 0o600 });
      const result = await fill(file);
      return { ...(await file.#finish()), ...result };
    } finally {
      await rm(file.#spool, { force: true });
    }
  }

  async add(batch: RowBatch): Promise<void> {
    if (batch.rows.length === 0) return;
    const rows = this.#columns.add(this.#context.response.scrub(batch));
    this.#sample.push(...rows.slice(0, SAMPLE_ROWS - this.#sample.length));
    this.count += rows.length;
    await appendFile(this.#spool, `${JSON.stringify(rows)}\n`);
  }

  async #finish(): Promise<RowsSummary> {
    const columns = this.#columns.all.map(({ name }) => name);
    const file = await this.#output.write(this.#format === ".csv" ? this.#asCsv(columns) : this.#asJson(columns));
    const rows = this.#columns.align(this.#sample).map((row) => row.map((cell) => clip(cell, SAMPLE_CELL_CHARS)));
    return { columns, count: this.count, rows, file };
  }

  async *#batches(): AsyncGenerator<string[][]> {
    for await (const line of createInterface({ input: createReadStream(this.#spool) }))
      yield this.#columns.align(JSON.parse(line));
  }

  async *#asCsv(columns: string[]): AsyncGenerator<Buffer> {
    const { default: papa } = await import("papaparse");
    const lines = (rows: string[][]): string => `${papa.unparse(rows, { escapeFormulae: FORMULA })}\r\n`;
    yield Buffer.from(BYTE_ORDER_MARK + lines([columns]));
    for await (const rows of this.#batches()) yield Buffer.from(lines(rows));
  }

  async *#asJson(columns: string[]): AsyncGenerator<Buffer> {
    let separator = "[";
    for await (const rows of this.#batches()) {
      const objects = rows.map((row) => JSON.stringify(Object.fromEntries(columns.map((name, at) => [name, row[at]]))));
      yield Buffer.from(`${separator}\n${objects.join(",\n")}`);
      separator = ",";
    }
    yield Buffer.from(separator === "[" ? "[]\n" : "\n]\n");
  }
}
