import * as z from "zod";
import type { UnmanagedTabContext } from "../../core/gate/call-context.ts";
import { OUTPUT_FIELDS } from "../../core/gate/fields.ts";
import { defineOperation } from "../../core/gate/operation.ts";
import type { TabContext } from "../../core/gate/tab-context.ts";
import { advice, tool } from "../../protocol/advice.ts";
import { invalid } from "../../protocol/errors.ts";
import { LIMITS } from "../../protocol/limits.ts";
import type { RowsResult } from "../../protocol/tables.ts";
import { saverFor } from "../files/index.ts";
import { readOnce, SCAN_FIELDS, scan, textFormat, withoutRefs } from "../views/index.ts";
import { ColumnSet } from "./columns.ts";
import { RowsFile } from "./rows-file.ts";

/** The operations that this feature adds to `browser_scan`: rows, and any scan into a file. */

const BATCH_CHARS = 300_000;

const VIRTUALIZED = advice`The list draws only the rows in sight: ${tool("browser_interact", "export_rows")} goes through all of them.`;

type ScanContext = TabContext | UnmanagedTabContext;

async function readRows(
  context: ScanContext,
  target: string | undefined,
  from: number,
  maxChars: number,
): Promise<RowsResult> {
  if ("unmanaged" in context)
    return (await readOnce<RowsResult>(context, { rows: { target: withoutRefs(target), from, maxChars } })).result;
  return context.words.using({ targets: [target] }, async () => {
    const main = await context.mainDocument();
    const { document = main, node } = target === undefined ? {} : context.locate(main, target);
    return context.callKernel(document, "rows", { target: node, from, maxChars });
  });
}

function limitationsOf({ response }: ScanContext, { virtualized }: RowsResult): { limitations?: string[] } {
  return virtualized ? { limitations: [response.word(VIRTUALIZED)] } : {};
}

const scanRows = defineOperation({
  when: ({ format }) => format === "rows",
  summary: "Return a table, a grid or a list of cards as rows",
  fields: { format: z.enum(["rows"]).describe("what to return"), ...SCAN_FIELDS, ...OUTPUT_FIELDS },
  access: "read_any_tab",
  effect: "reads",
  async run({ target, max_chars, cursor = "0", output, overwrite }, context) {
    if (output !== undefined) {
      return RowsFile.write(context, { output, overwrite }, async (file) => {
        for (let from = 0; ; ) {
          const batch = await readRows(context, target, from, BATCH_CHARS);
          await file.add(batch);
          if (batch.next === undefined) return limitationsOf(context, batch);
          from = batch.next;
        }
      });
    }
    if (!/^\d{1,9}$/.test(cursor)) throw invalid("cursor", "This cursor is not from a scan of rows.");
    const batch = await readRows(context, target, Number(cursor), max_chars);
    const columns = new ColumnSet();
    const rows = columns.align(columns.add(batch));
    return {
      columns: columns.all.map(({ name }) => name),
      rows,
      count: batch.drawn,
      ...(batch.next !== undefined && { cursor: String(batch.next) }),
      ...limitationsOf(context, batch),
    };
  },
});

const scanToFile = defineOperation({
  when: ({ output }) => output !== undefined,
  summary: "Write all of the content to a file",
  fields: { format: textFormat, target: SCAN_FIELDS.target, ...OUTPUT_FIELDS },
  access: "read_any_tab",
  effect: "reads",
  async run({ format, target, ...destination }, context) {
    const save = await saverFor(context, destination);
    let part = await scan(context, { format, target, maxChars: LIMITS.viewChars });
    const { limitations } = part;
    let { content } = part;
    while (part.cursor) {
      part = await scan(context, { format, cursor: part.cursor, maxChars: LIMITS.viewChars });
      content += part.content;
    }
    return { file: await save("scan", content), ...(limitations && { limitations }) };
  },
});

export const SCAN_OPERATIONS = [scanRows, scanToFile] as const;
