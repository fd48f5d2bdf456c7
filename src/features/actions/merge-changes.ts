import { MARK, NOTES } from "../../protocol/reading.ts";

/** A reply's changes are gathered at several moments. This joins them, and leaves out what a later one has overtaken. */
export function mergeChanges(parts: string[]): string {
  let lines: string[] = [];
  let hasMore = false;
  for (const part of parts) {
    const later: string[] = [];
    for (const line of part.split("\n")) {
      const overtaken = lines.findLastIndex((earlier) => overtakes(line, earlier));
      const [earlier = ""] = overtaken < 0 ? [] : lines.splice(overtaken, 1);
      // What has come and gone was never there for the agent, and what has come and changed is still new to it.
      if (line === NOTES.more) hasMore = true;
      else if (!earlier.startsWith("+")) later.push(line);
      else if (line.startsWith("~")) later.push(`+${line.slice(1)}`);
    }
    lines = [...lines, ...later];
  }
  return [...lines, ...(hasMore ? [NOTES.more] : [])].join("\n");
}

function overtakes(later: string, earlier: string): boolean {
  if (!/^[+~] /.test(earlier)) return false;
  const ref = refOfLoneMark(later);
  if (ref !== undefined && /^[-~] /.test(later)) return ref === refOfLoneMark(earlier);
  return later.startsWith("- ") && earlier.startsWith("+") && wordsOf(later) === wordsOf(earlier);
}

/** A line that has gone is told without its marks and its layout. */
function wordsOf(line: string): string {
  const named = line.slice(2).replace(MARK, (_mark, _ref, body: string) => /^[^ ;]+ ?([^;]*)/.exec(body)?.[1] ?? "");
  return named.replace(/^(?:-|#+|\d+\.) /, "").replace(/[\s|]+/g, "");
}

function refOfLoneMark(line: string): string | undefined {
  const [first] = line.matchAll(MARK);
  return first?.[0] === line.slice(2) ? first[1] : undefined;
}
