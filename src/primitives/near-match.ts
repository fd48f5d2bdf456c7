import { closest, distance } from "fastest-levenshtein";

/** Names that other tools use for the same thing. */
const SYNONYMS: Record<string, string[]> = {
  code: ["script"],
  expression: ["script"],
  selector: ["target"],
  ref: ["target"],
  element: ["target"],
  text: ["value"],
  session_id: ["session"],
  timeout: ["timeout_ms"],
  path: ["output"],
  keys: ["key"],
};

/** The known name that a mistaken one most likely meant. */
export function nearMatch(name: string, known: readonly string[]): string | undefined {
  const snake = name
    .slice(0, 64)
    .replace(/([a-z])([A-Z])/g, "$1_$2")
    .replaceAll("-", "_")
    .toLowerCase();
  const synonym = Object.hasOwn(SYNONYMS, snake) ? SYNONYMS[snake]?.find((each) => known.includes(each)) : undefined;
  if (synonym || known.length === 0) return synonym;
  const best = closest(snake, known);
  return distance(snake, best) <= Math.max(2, snake.length / 4)
    ? best
    : known.find((each) => each.startsWith(`${snake}_`) || each.endsWith(`_${snake}`));
}

/** Says that a name is unknown, and what was probably meant or else what is known. */
export function unknownName(what: string, name: string, known: readonly string[]): string {
  const near = nearMatch(name, known);
  return `Unknown ${what} ${JSON.stringify(name.slice(0, 64))}. ${near ? `Did you mean "${near}"?` : `Known: ${known.join(", ")}.`}`;
}
