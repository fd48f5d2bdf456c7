import { createHash } from "node:crypto";
import { promisify } from "node:util";
import type { TabContext } from "../../core/gate/tab-context.ts";
import { type Destination, saverFor } from "../files/index.ts";
import { exchangesOf } from "./exchanges.ts";
import { harOf } from "./har.ts";
import type { Inspection } from "./inspection.ts";
import { describeRecords, recordsOf } from "./records.ts";
import { findSource, locateStack } from "./sources.ts";

export interface Exported {
  path: string;
  bytes: number;
  sha256: string;
}

function sha256(content: string | Uint8Array): string {
  return createHash("sha256").update(content).digest("hex");
}

/** Writes an export to `output`, or else into the session's run. */
export async function saveExport(
  context: TabContext,
  destination: Destination,
  name: string,
  make: () => Promise<string | Uint8Array>,
): Promise<Exported> {
  const save = await saverFor(context, destination);
  const content = await context.deadline.race(make());
  return { ...(await save(name, content)), sha256: sha256(content) };
}

/** The `script` ids anywhere in a value. */
function cited(value: unknown): string[] {
  if (typeof value !== "object" || value === null) return [];
  return Object.entries(value).flatMap(([key, item]) =>
    key === "script" && typeof item === "string" ? item : cited(item),
  );
}

/** A zip of the run's notes, the requests and their initiators, the records, and every source that any of them cites. */
export async function bundleOf(inspection: Inspection): Promise<Uint8Array> {
  const { context, redactor } = inspection;
  const exchanges = exchangesOf(inspection);
  const findings = context.session.run
    .status(Number.MAX_SAFE_INTEGER)
    .recent_events.filter(({ type }) => type === "note");
  const records = await describeRecords(inspection, recordsOf(inspection));
  const initiators = await Promise.all(
    exchanges.map(async ({ id, initiator }) => ({
      request_id: id,
      stack: await locateStack(inspection, initiator.stack),
    })),
  );
  const ids = cited([findings, records, initiators]).flatMap((id) => [id.replace(/:.*/s, ""), id]);
  const found = await Promise.allSettled([...new Set(ids)].map((id) => findSource(inspection, id)));
  const files = new Map<string, string>();
  const sources = found.flatMap((outcome, index) => {
    if (outcome.status === "rejected") return [];
    const { id, script, text } = outcome.value;
    // A source map names its files, so a name must not lead out of the folder.
    const file = `sources/${index + 1}-${id.replace(/[^\w.-]+/g, "_").slice(-100)}${/\.\w+$/.test(id) ? "" : ".js"}`;
    const content = redactor.text(text.content);
    files.set(file, content);
    return { script: id, file, url: redactor.text(script.url), scrubbed: content !== text.content };
  });
  const manifest = { url: redactor.text(inspection.page.frames.main.url), at: new Date().toISOString(), sources };
  for (const [name, value] of Object.entries({ manifest, findings, initiators, records }))
    files.set(`${name}.json`, JSON.stringify(value, null, 1));
  files.set("requests.har", await harOf(inspection, exchanges));
  files.set("SHA256SUMS", [...files].map(([name, content]) => `${sha256(content)}  ${name}\n`).join(""));
  const { zip } = await import("./libraries.ts");
  const contents = Object.fromEntries([...files].map(([name, content]) => [name, Buffer.from(content)]));
  return promisify<typeof contents, Uint8Array>(zip)(contents);
}
