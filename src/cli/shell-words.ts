import type { CatalogEntry } from "../protocol/wire.ts";

/** Commands, paths and quoted text, which advice gives as they are to be typed. */
const LITERAL = /(`[^`]*`|'\{.*'|\S*[/\\]\S*)/;

/** Rewrites advice that names tools, actions and fields, so that it names verbs and flags. */
export function inShellWords(advice: string, catalog: CatalogEntry[]): string {
  const verbs = catalog.flatMap((tool) => tool.verbs);
  const isFlag = (word: string): boolean => catalog.some(({ inputSchema }) => word in inputSchema.properties);

  const commandFor = (toolName: string, action: string | undefined): string | undefined => {
    const tool = catalog.find(({ name }) => name === toolName);
    const fixed = action && tool?.verbs.find((verb) => verb.fixed?.action === action);
    if (fixed) return `\`pillion ${fixed.name}\``;
    const general = tool?.verbs.find((verb) => !verb.fixed && verb.name !== "steps");
    return general && `\`pillion ${general.name}${action ? ` ${action}` : ""}\``;
  };

  const rewrite = (words: string): string =>
    words
      .replace(
        /\b((?:browser|js)_\w+)(?: (?:action )?(start|dialog|[a-z]+_\w+))?/g,
        (named, tool: string, action: string | undefined) => commandFor(tool, action) ?? named,
      )
      .replace(/\b([Cc]all|then) (sync|wait_user)\b/g, (_, lead: string, action: string) => {
        const verb = verbs.find(({ fixed }) => fixed?.action === action);
        return `${lead.replace("Call", "Run").replace("call", "run")} \`pillion ${verb?.name}\``;
      })
      .replace(/(?<![.\w])(\w+): (true|false)\b/g, (named, field: string, value: string) =>
        isFlag(field) ? `--${value === "true" ? "" : "no-"}${field.replaceAll("_", "-")}` : named,
      )
      .replace(/(?<![.\w])[a-z]+_\w+/g, (word) => (isFlag(word) ? `--${word.replaceAll("_", "-")}` : word));

  return advice
    .split(LITERAL)
    .map((part, index) => (index % 2 === 0 ? rewrite(part) : part))
    .join("");
}
