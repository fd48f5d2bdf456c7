import { OUTPUT_FIELDS } from "../../../core/gate/fields.ts";
import { defineOperation, defineTool } from "../../../core/gate/operation.ts";
import { need } from "../../../core/gate/parse.ts";
import { bundleOf, saveExport } from "../evidence.ts";
import { findExchange, summaryOf } from "../exchanges.ts";
import { inspect } from "../inspection.ts";
import { offsetIn } from "../reading.ts";
import { findSource, located } from "../sources.ts";
import { line, MANAGES, requestId, scriptId, TOOL, text } from "./fields.ts";

const record = defineOperation({
  action: "record",
  summary: "Record a finding in the run",
  fields: {
    text: text.describe("the finding"),
    script: scriptId.optional(),
    line: line.optional(),
    request_id: requestId.optional(),
  },
  ...MANAGES,
  async run({ text: finding, script, line, request_id: request }, context) {
    if (line !== undefined) need(script, "script", "line");
    const inspection = await inspect(context);
    const source = script === undefined ? undefined : await findSource(inspection, script);
    const data = {
      source: source && located(inspection, source, offsetIn(source, { line: line ?? 1, column: 1 })),
      request: request && summaryOf(inspection, findExchange(inspection, request)),
    };
    const { session, tab, runtime } = context;
    session.run.record(
      runtime.scrubber.forStore.json({ type: "note", tab_id: tab.id, text: inspection.redactor.text(finding), data }),
    );
    return { run_id: session.run.id, ...data };
  },
});

const exportBundle = defineOperation({
  action: "export",
  summary: "Save the evidence as a zip file",
  fields: OUTPUT_FIELDS,
  ...MANAGES,
  async run(destination, context) {
    const inspection = await inspect(context);
    return saveExport(context, destination, "evidence.zip", () => bundleOf(inspection));
  },
});

export const evidenceTool = defineTool({
  name: "js_evidence",
  description:
    "record a finding in the run, citing a script line or request. export a zip of findings, cited sources, requests and hook records with checksums.",
  ...TOOL,
  shell: {
    name: "js-evidence",
    summary: "Record a finding, or export the evidence",
    positional: ["<action>", "[text]"],
  },
  operations: [record, exportBundle],
});
