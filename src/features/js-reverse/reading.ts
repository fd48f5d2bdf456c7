import { clip } from "../../primitives/text.ts";
import { matchesUrl } from "../../primitives/urls.ts";
import { invalid } from "../../protocol/errors.ts";
import { REVERSE } from "../../protocol/limits.ts";
import type { Inspection } from "./inspection.ts";
import type { Script } from "./scripts.ts";
import { asOriginal, asPretty, asServed, findSource, type Located, located, mapOf, type Source } from "./sources.ts";
import { type Position, samePosition } from "./text.ts";

/** Listing, searching and reading a tab's scripts. */

export interface Hit {
  source: Source;
  offset: number;
}

export interface Piece extends Position {
  script: string;
  lines: number;
  /** Each line starts with its number. */
  source: string;
  /** Where the rest begins. */
  next?: Position;
}

function running(inspection: Inspection): Script[] {
  return inspection.scripts.all.filter(
    ({ instances, documentUrl }) => instances.length > 0 && inspection.allows(documentUrl),
  );
}

/** With `id`, the original files of that script. */
export async function listScripts(inspection: Inspection, id: string | undefined, query: string): Promise<object[]> {
  if (id !== undefined) {
    const { script } = await findSource(inspection, id);
    const files = (await mapOf(inspection, script))?.files ?? [];
    return files.filter((file) => matchesUrl(query, file)).map((file) => ({ script: `${script.id}:${file}` }));
  }
  return running(inspection)
    .filter(({ url }) => matchesUrl(query, url))
    .map(({ id: script, url, kind, runsIn, parsed }) => ({
      script,
      ...(url && { url: clip(inspection.redactor.text(url), 300) }),
      kind,
      in: runsIn,
      chars: parsed.length,
      ...(parsed.sourceMapURL && { source_map: true }),
    }));
}

/** A script's original files, and then the script as served. */
async function formsOf(inspection: Inspection, script: Script): Promise<Source[]> {
  const [text, map] = await Promise.all([script.text(), mapOf(inspection, script)]);
  const originals = map?.files.flatMap((file) => asOriginal(script, map, file) ?? []) ?? [];
  return [...originals, ...(text ? [asServed(script, text)] : [])];
}

/** The first `limit` places where the text occurs, exactly as written, and how many there are. */
export async function findText(
  inspection: Inspection,
  query: string,
  id: string | undefined,
  limit: number,
): Promise<{ hits: Hit[]; total: number }> {
  const named = id === undefined ? undefined : await findSource(inspection, id);
  const scripts = named ? [named.script] : running(inspection);
  const sources =
    named && named.id !== named.script.id
      ? [named]
      : (await Promise.all(scripts.map((script) => formsOf(inspection, script)))).flat();
  const hits: Hit[] = [];
  let total = 0;
  for (const source of sources) {
    const { content } = source.text;
    for (let offset = content.indexOf(query); offset >= 0; offset = content.indexOf(query, offset + query.length))
      if (total++ < limit) hits.push({ source, offset });
  }
  return { hits, total };
}

export function describeHits(inspection: Inspection, hits: Hit[]): Located[] {
  return hits.map(({ source, offset }) => located(inspection, source, offset));
}

export function offsetIn({ id, text }: Source, position: Position): number {
  if (position.line > text.lines) throw invalid("line", `${clip(id, 12)} has ${text.lines} lines.`);
  return text.offsetOf(position);
}

/** With `pretty`, a position in the script as served leads to the same position pretty-printed. */
export async function readSource(
  inspection: Inspection,
  id: string,
  from: Position,
  { pretty = false, maxChars = REVERSE.pieceChars }: { pretty?: boolean | undefined; maxChars?: number | undefined },
): Promise<Piece> {
  const named = await findSource(inspection, id);
  const converts = pretty && named.id === named.script.id;
  const { text, id: script } = converts ? await asPretty(named) : named;
  if (converts && script === named.id)
    inspection.context.response.warn("The script cannot be parsed, and is shown as served.");
  const asked = offsetIn(named, from);
  const start = converts
    ? text.offsetOf({ ...text.positionOf(samePosition(named.text.content, asked, text.content)), column: 1 })
    : text.edge(asked, -1);
  const most = text.edge(start + maxChars, 1);
  const lineStart = text.offsetOf({ ...text.positionOf(most), column: 1 });
  const end = most < text.content.length && lineStart > start ? lineStart : most;
  const first = text.positionOf(start);
  const lines = inspection.redactor.text(text.content.slice(start, end)).split(/\r\n|[\n\r\u2028\u2029]/);
  if (lines.at(-1) === "") lines.pop();
  return {
    script,
    ...first,
    lines: text.lines,
    ...(end < text.content.length && { next: text.positionOf(end) }),
    source: lines.map((line, index) => `${first.line + index}\t${line}`).join("\n"),
  };
}
