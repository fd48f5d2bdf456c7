import * as z from "zod";
import { defineTool, need, only } from "../../../core/gate/operation.ts";
import { bundleOf, saveExport } from "../evidence.ts";
import { findExchange, summaryOf } from "../exchanges.ts";
import { inspect } from "../inspection.ts";
import { offsetIn } from "../reading.ts";
import { findSource, located } from "../sources.ts";
import { destination, position, text } from "./fields.ts";

const FIELDS = { record: ["text", "script", "line", "request_id"], export: ["output", "overwrite"] };

export const evidenceTool = defineTool({
  name: "js_evidence",
  description:
    "record a finding in the run, citing a script line or request. export a zip of findings, cited sources, requests and hook records with checksums.",
  effect: "manages",
  servers: ["js-reverse"],
  fields: {
    action: z.enum(["record", "export"]),
    text: text.optional(),
    script: text.optional(),
    line: position.line,
    request_id: text.optional(),
    ...destination,
  },
  verbs: [
    { name: "js-evidence", summary: "Record a finding, or export the evidence", positional: ["<action>", "[text]"] },
  ],
  async run(args, call): Promise<object> {
    const { action, script, line = 1, request_id: request } = args;
    only(args, action, FIELDS[action]);
    const inspection = await inspect(call);
    if (action === "export") return saveExport(call, args, "evidence.zip", () => bundleOf(inspection));
    const finding = inspection.redactor.text(need(args.text, "text", action));
    if (args.line !== undefined) need(script, "script", "line");
    const source = script === undefined ? undefined : await findSource(inspection, script);
    const data = {
      source: source && located(inspection, source, offsetIn(source, { line, column: 1 })),
      request: request && summaryOf(inspection, findExchange(inspection, request)),
    };
    const { run } = call.session;
    run.record(call.runtime.scrubber.json({ type: "note", tab_id: inspection.inspector.tab.id, text: finding, data }));
    return { run_id: run.id, ...data };
  },
});
