import { clip, squeeze } from "../../primitives/text.ts";
import type { RecordedNode } from "../../store/runs/events.ts";

/** The fields of a reply in which Pillion prints marks, or that hold such fields. A script's result is none of them. */
const FIELDS_WITH_MARKS = new Set([
  ...["data", "error", "details", "sync", "steps"],
  ...["view", "changes", "lines", "alerts", "candidates", "covered_by"],
]);
const MARK = /\[@e\d+ ([\w-]+) ?([^;\]]*)((?:"(?:\\.|[^"\\\n])*"|[^\]])*)\]/g;
const MAX_KEPT_CHARS = 300_000;
const MAX_SEARCHED_VIEWS = 4;
const MAX_RECORD = 100;

/**
 * The latest views that the agent got, from which the record learns what a ref stood for. A refused action never
 * reaches its node, and after Stop or a navigation the page cannot be asked.
 */
export class ShownControls {
  /** Oldest first. */
  readonly #views: string[] = [];
  #chars = 0;

  noteReply(part: unknown): void {
    if (typeof part === "string") this.#keep(part);
    else if (Array.isArray(part)) for (const item of part) this.noteReply(item);
    else if (typeof part === "object" && part !== null)
      for (const [field, value] of Object.entries(part)) if (FIELDS_WITH_MARKS.has(field)) this.noteReply(value);
  }

  #keep(view: string): void {
    if (!view.includes("[@e")) return;
    this.#views.push(view);
    this.#chars += view.length;
    while (this.#chars > MAX_KEPT_CHARS && this.#views.length > 1) this.#chars -= this.#views.shift()?.length ?? 0;
  }

  /** The control as the agent last saw it. Empty if no view that is kept has it. */
  describe(ref: string): RecordedNode {
    const opening = `[@e${ref.replace(/\D/g, "")} `;
    const views = this.#views.filter((view) => view.includes(opening)).slice(-MAX_SEARCHED_VIEWS);
    const descriptions = views.map((view) => describeIn(view, opening));
    const latest = descriptions.at(-1) ?? {};
    // A list of changes or of candidates may print a control without what lies around it.
    return descriptions.findLast(({ label, record, after }) => label === latest.label && (record || after)) ?? latest;
  }
}

function describeIn(view: string, opening: string): RecordedNode {
  const lines = view.split("\n");
  const index = lines.findIndex((line) => line.includes(opening));
  const line = lines[index] ?? "";
  const [mark, role, name = "", states = ""] =
    [...line.matchAll(MARK)].find(([each]) => each.startsWith(opening)) ?? [];
  if (!mark) return {};
  const node = { role, label: name || /; hint=([^;]*)/.exec(states)?.[1] };
  const record = textOf(line.replace(mark, ""));
  const hasTwin = [...view.matchAll(MARK)].some(
    ([each, ...same]) => each !== mark && same[0] === role && same[1] === name,
  );
  if (record && (hasTwin || line.includes("|"))) return { ...node, record };
  return hasTwin ? { ...node, after: textOf(lines.slice(0, index).findLast(textOf) ?? "") } : node;
}

/** A line without its controls. Links stay, as one often names the record. */
function textOf(line: string): string {
  const text = line
    .replace(MARK, (_mark, role: string, name: string) => (role === "link" ? name : ""))
    .replace(/^(?:[-+~]|#+) |\|/g, " ");
  return /[\p{L}\p{N}]/u.test(text) ? clip(squeeze(text), MAX_RECORD) : "";
}
