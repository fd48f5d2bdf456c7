import { once } from "node:events";
import { join } from "node:path";
import { Worker } from "node:worker_threads";
import { clip } from "../../primitives/text.ts";
import { PillionError } from "../../protocol/errors.ts";
import type { Inspection } from "./inspection.ts";
import type { Script, StackFrame } from "./scripts.ts";
import { type SourceMap, sourceMapOf } from "./source-maps.ts";
import { type Position, samePosition, Text } from "./text.ts";

/** One way to read a script: as served (`s3`), pretty-printed (`s3:pretty`), or an original file (`s3:src/a.ts`). */
export interface Source {
  id: string;
  script: Script;
  text: Text;
  /** The position in the script as served, if any code came of this one. */
  served(offset: number): Position | undefined;
}

export interface Located extends Position {
  function?: string;
  script?: string;
  url?: string;
  code?: string;
}

/** A stack does not wait for a larger script to be pretty-printed, unless that has been asked for before. */
const AUTO_PRETTY_CHARS = 1_000_000;
const PRETTY_MS = 120_000;

const prettified = new WeakMap<Script, Promise<Text>>();

/** What cannot be parsed stays as it is. */
async function prettify(served: Text): Promise<Text> {
  const thread = new Worker(join(import.meta.dirname, "pretty.cjs"), { workerData: served.content });
  thread.unref();
  try {
    const [content] = await once(thread, "message", { signal: AbortSignal.timeout(PRETTY_MS) });
    return new Text(content);
  } catch {
    return served;
  } finally {
    void thread.terminate();
  }
}

function notFound(message: string): PillionError {
  return new PillionError("NOT_FOUND", message, { reason: "script" });
}

export function asServed(script: Script, text: Text): Source {
  return { id: script.id, script, text, served: (offset) => text.positionOf(offset) };
}

export async function asPretty({ script, text: served }: Source): Promise<Source> {
  const printing = prettified.get(script) ?? prettify(served);
  prettified.set(script, printing);
  const text = await printing;
  if (text === served) return asServed(script, served);
  return {
    id: `${script.id}:pretty`,
    script,
    text,
    served: (offset) => served.positionOf(samePosition(text.content, offset, served.content)),
  };
}

export function asOriginal(script: Script, map: SourceMap, file: string): Source | undefined {
  const text = map.text(file);
  return (
    text && {
      id: `${script.id}:${file}`,
      script,
      text,
      served: (offset) => map.generated(file, text.positionOf(offset)),
    }
  );
}

/** A map that cannot be had is a warning, and the script is then read without. */
const MAX_WARNINGS = 5;

export async function mapOf(
  { context: { response }, page, sites }: Inspection,
  script: Script,
): Promise<SourceMap | undefined> {
  const map = await sourceMapOf(script, page, sites);
  if (typeof map !== "string") return map;
  const warning = `The source map of ${script.id} is not used: ${map}.`;
  if (response.warnings.length < MAX_WARNINGS) response.warn("Source map:", warning);
  return undefined;
}

export async function findSource(inspection: Inspection, id: string): Promise<Source> {
  const [, scriptId, form] = /^([^:]*)(?::(.*))?$/s.exec(id) ?? [];
  const script = inspection.scripts.all.find((each) => each.id === scriptId && inspection.allows(each.documentUrl));
  if (!script) throw notFound("This tab has no such script.");
  const text = await script.text();
  if (!text) throw notFound(`The browser no longer has the text of ${script.id}.`);
  if (form === undefined) return asServed(script, text);
  if (form === "pretty") return asPretty(asServed(script, text));
  const map = await mapOf(inspection, script);
  const original = map && asOriginal(script, map, form);
  if (!original) throw notFound(`${script.id} has no such original file.`);
  return original;
}

export function located({ redactor }: Inspection, { id, text }: Source, offset: number): Located {
  return { script: id, ...text.positionOf(offset), code: redactor.text(text.around(offset)) };
}

/** A position in the most readable form of its script: the original, else pretty-printed if it is minified. */
export async function locate(inspection: Inspection, script: Script, position: Position): Promise<Located> {
  const map = await mapOf(inspection, script);
  const mapped = map?.original(position);
  const original = map && mapped && asOriginal(script, map, mapped.file);
  if (original) return located(inspection, original, original.text.offsetOf(mapped));
  const text = await script.text();
  if (!text) return { script: script.id, url: clip(script.url, 300), ...position };
  const offset = text.offsetOf(position);
  const isWorthPrettifying = text.content.length <= AUTO_PRETTY_CHARS || prettified.has(script);
  if (!isWorthPrettifying || !text.isMinified) return located(inspection, asServed(script, text), offset);
  const pretty = await asPretty(asServed(script, text));
  return located(inspection, pretty, samePosition(text.content, offset, pretty.text.content));
}

export function locateStack(inspection: Inspection, stack: StackFrame[]): Promise<Located[]> {
  return Promise.all(
    stack.map(async ({ script, functionName, url, ...at }) => ({
      ...(functionName && { function: clip(functionName, 100) }),
      ...(script && inspection.allows(script.documentUrl)
        ? await locate(inspection, script, script.fromEngine(at))
        : { url: clip(url, 300), line: at.lineNumber + 1, column: (at.columnNumber ?? 0) + 1 }),
    })),
  );
}
