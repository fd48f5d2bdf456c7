import type { CallContext } from "../../core/gate/call-context.ts";
import { clip } from "../../primitives/text.ts";
import { RowsFile } from "../tables/index.ts";
import type { Flow } from "./format.ts";
import type { Row } from "./rows.ts";

/** What a run says of its rows: in its reply, and in the file named by `output`. */

export interface RowReport extends Row {
  /** `failed` and `pending` rows have saved nothing, and the next run takes them. `unknown` ones may be saved. */
  state: "done" | "failed" | "unknown" | "pending";
  /** The state is that which an earlier run left. */
  earlier?: true;
  note?: string;
  read: string[];
}

export interface Summary {
  rows: number;
  done: number;
  /** How many of those were done by an earlier run, and skipped by this one. */
  done_earlier?: number;
  failed?: number;
  unknown?: number;
  pending?: number;
  /** The first rows that failed or are unknown. */
  problems?: { row: number; state: string; note: string | undefined }[];
  /** What a run of one row has read. */
  read?: string[];
  output?: string;
}

const MAX_PROBLEMS = 50;
const MAX_READ_CHARS = 4_000;

export function summarize(reports: RowReport[], output: string | undefined): Summary {
  const having = (state: RowReport["state"]): RowReport[] => reports.filter((each) => each.state === state);
  const counts = {
    done_earlier: having("done").filter(({ earlier }) => earlier).length,
    failed: having("failed").length,
    unknown: having("unknown").length,
    pending: having("pending").length,
  };
  const problems = [...having("unknown"), ...having("failed")].slice(0, MAX_PROBLEMS);
  const read = reports.length === 1 ? (reports[0]?.read ?? []) : [];
  return {
    rows: reports.length,
    done: having("done").length,
    ...Object.fromEntries(Object.entries(counts).filter(([, count]) => count > 0)),
    ...(problems.length > 0 && { problems: problems.map(({ number, state, note }) => ({ row: number, state, note })) }),
    ...(read.length > 0 && { read: read.map((text) => clip(text, MAX_READ_CHARS)) }),
    ...(output && { output }),
  };
}

export async function writeReport(
  call: CallContext,
  output: string,
  flow: Flow,
  reports: RowReport[],
): Promise<string> {
  const reads = reports.reduce((most, { read }) => Math.max(most, read.length), 0);
  const names = ["row", "state", ...flow.params, ...Array.from({ length: reads }, () => "read"), "note"];
  const rows = reports.map(({ number, state, values, read, note, earlier }) => [
    String(number),
    state,
    ...flow.params.map((name) => values[name] ?? ""),
    ...Array.from({ length: reads }, (_unused, index) => read[index] ?? ""),
    note ?? (earlier ? "Done by an earlier run." : ""),
  ]);
  const columns = names.map((name, index) => ({ key: String(index), name }));
  const { file } = await RowsFile.write(call, { output, overwrite: true }, (rowsFile) =>
    rowsFile.add({ columns, rows }).then(() => ({})),
  );
  return file.path;
}
