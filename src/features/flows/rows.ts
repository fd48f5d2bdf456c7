import { nearMatch, unknownName } from "../../primitives/near-match.ts";
import { clip } from "../../primitives/text.ts";
import { invalid } from "../../protocol/errors.ts";
import type { Values } from "./template.ts";

/** The rows of a run: from a CSV file as people and spreadsheets save it, or the one that a call gives. */

export interface Row {
  /** As a spreadsheet numbers it, so the first below the header is 2. */
  number: number;
  values: Values;
}

interface Table {
  records: string[][];
  /** The first record that has a quote out of place. */
  broken: number | undefined;
  /** Which record is the header, and how many of the parameters it names. */
  header: number;
  found: number;
}

const DELIMITERS = [",", ";", "\t", "|"];
/** How far down a header is looked for, below titles and notes. */
const HEADER_WITHIN = 50;

/** Letter case, spaces, hyphens and underscores do not tell two columns apart. */
export function columnKey(name: string): string {
  return (
    name
      .normalize("NFKC")
      .toLowerCase()
      .replace(/[^\p{L}\p{M}\p{N}#%]/gu, "") || name.trim()
  );
}

export function rowFromParams(given: Record<string, string | number | boolean>, params: string[]): Row {
  const values = new Map<string, string>();
  for (const [name, value] of Object.entries(given)) {
    const param = params.find((each) => columnKey(each) === columnKey(name));
    if (param === undefined) throw invalid("params", unknownName("parameter", name, params));
    values.set(param, String(value));
  }
  const missing = params.filter((name) => !values.has(name));
  if (missing.length > 0) throw invalid("params", `The flow needs a value for ${missing.join(", ")}.`);
  return { number: 1, values: Object.fromEntries(values) };
}

export async function parseRows(bytes: Uint8Array, params: string[]): Promise<Row[]> {
  if (params.length === 0) throw invalid("rows", "The flow has no parameters, so it takes no rows.");
  const { records, header, broken } = await readTable(decode(bytes), params);
  const names = records[header] ?? [];
  const columns = params.map((param) => columnOf(param, names));
  if (broken !== undefined) throw invalid("rows", `Row ${broken + 1} has a quote that is not closed, or not doubled.`);
  const width = names.length;
  // A run's report can be corrected and run again. It has an apostrophe before whatever starts like a formula.
  const isReport = names[0] === "row" && names[1] === "state";
  const cellValue = (cell = ""): string => (isReport ? cell.replace(/^'(?=[=+@-])/, "") : cell);
  const isHeaderAgain = (cells: string[]): boolean => names.length > 1 && cells.join() === names.join();
  const rows = records.flatMap((cells, index): Row[] => {
    if (index <= header || cells.every((cell) => cell === "") || isHeaderAgain(cells)) return [];
    // A cell too many or too few would move values into the wrong fields.
    if (cells.slice(width).some(Boolean) || cells.length < names.findLastIndex(Boolean) + 1) {
      const start = clip(cells.find(Boolean) ?? "", 40);
      throw invalid(
        "rows",
        `Row ${index + 1} ("${start}") has ${cells.length} cells, and the header has ${width}. Put quotes around a value that holds the separator, or remove the line if it is no row.`,
      );
    }
    return [
      {
        number: index + 1,
        values: Object.fromEntries(params.map((name, at) => [name, cellValue(cells[columns[at] ?? 0])])),
      },
    ];
  });
  if (rows.length === 0) throw invalid("rows", "It has a header and no rows.");
  return rows;
}

/** A file without a byte order mark must be UTF-8: a wrong guess would enter garbled names. */
function decode(bytes: Uint8Array): string {
  const encoding = { "255,254": "utf-16le", "254,255": "utf-16be" }[bytes.subarray(0, 2).join()] ?? "utf-8";
  const refusal = invalid("rows", 'It is not UTF-8 text. In a spreadsheet, save it as "CSV UTF-8".');
  let text: string;
  try {
    text = new TextDecoder(encoding, { fatal: true }).decode(bytes);
  } catch {
    throw refusal;
  }
  if (text.includes("\0")) throw refusal;
  return text.replace(/\r+\n?/g, "\n");
}

/** The separator is the one under which some line names the most parameters. */
async function readTable(text: string, params: string[]): Promise<Table> {
  const { default: papa } = await import("papaparse");
  const wanted = params.map(columnKey);
  const tables = DELIMITERS.map((delimiter): Table => {
    // A space between a separator and a quote would make the quotes part of the value.
    const spaced = new RegExp(`("(?:[^"]|"")*")|(?<=[${delimiter}]) +(?=")`, "g");
    const { data, errors } = papa.parse<string[]>(text.replace(spaced, "$1"), { delimiter, newline: "\n" });
    const records = data.map((cells) => cells.map((cell) => cell.trim()));
    const scores = records.slice(0, HEADER_WITHIN).map((cells) => {
      const found = wanted.filter((key) => cells.some((cell) => columnKey(cell) === key)).length;
      // A title may be the name of the only parameter, and the header is then the wider line.
      return found + cells.filter(Boolean).length / 1_000;
    });
    const found = Math.max(0, ...scores);
    return { records, broken: errors[0]?.row, header: scores.indexOf(found), found };
  });
  const width = ({ records, header }: Table): number => records[header]?.length ?? 0;
  // In a file of one column, a comma is part of the value.
  const misfits = (table: Table): number => table.records.filter(({ length }) => length > width(table)).length;
  const better = (one: Table, other: Table): number =>
    Math.floor(other.found) - Math.floor(one.found) || width(other) - width(one) || misfits(one) - misfits(other);
  return tables.reduce((best, table) => (better(best, table) > 0 ? table : best));
}

function columnOf(param: string, names: string[]): number {
  const matching = names.flatMap((name, index) => (columnKey(name) === columnKey(param) ? index : []));
  if (matching.length > 1) throw invalid("rows", `It has ${matching.length} columns named ${param}.`);
  if (matching[0] !== undefined) return matching[0];
  const near = nearMatch(param, names);
  const present = clip(names.filter(Boolean).join(", "), 300) || "none";
  throw invalid("rows", `It has no column ${param}${near ? ` (is ${near} meant?)` : ""}. Its columns are: ${present}.`);
}
