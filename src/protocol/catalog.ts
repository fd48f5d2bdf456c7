import type { Wording } from "./advice.ts";

/** What the CLI, the client and the MCP servers know about the tools. The build generates it from their definitions. */

/** `reads` changes nothing, `manages` changes sessions, tabs or files, and `acts` may change what a site holds. */
export type Effect = "reads" | "manages" | "acts";

export type ServerName = "browser" | "js-reverse";

export interface CatalogEntry {
  name: string;
  description: string;
  inputSchema: { type: "object"; properties: Record<string, FieldSchema>; required?: string[] };
  annotations: { readOnlyHint: boolean; destructiveHint: boolean; openWorldHint: boolean };
  servers: ServerName[];
  helpGroup: string;
  /** The field that selects an operation. */
  selector: string;
  operations: { action?: string | undefined; effect: Effect }[];
  verbs: Verb[];
  /** The operations of a tool that has a shell command of its own. */
  subcommands?: Pick<Verb, "action" | "summary" | "fields">[];
}

export interface FieldSchema {
  type?: string;
  description?: string;
  enum?: string[];
  items?: FieldSchema;
}

/** A shell verb: a tool with its action fixed or given first, and its other fields as arguments and flags. */
export interface Verb {
  name: string;
  summary: string;
  action?: string | undefined;
  /** Field names in commander's notation: `<required>`, `[optional]`, `<many...>`. */
  positional: string[];
  fields: Record<string, FieldSchema>;
  examples: string[];
}

/** The most that a call can do, judged without parsing it. */
export function effectOf({ selector, operations }: CatalogEntry, args: unknown): Effect {
  const named = operations.filter(({ action }) => action === Reflect.get(Object(args), selector));
  const effects = (named.length > 0 ? named : operations).map(({ effect }) => effect);
  return effects.includes("acts") ? "acts" : effects.includes("manages") ? "manages" : "reads";
}

/** Names tools by their verbs, and fields by their flags. */
export function shellWording(
  tools: { name: string; command?: string | undefined; verbs: Pick<Verb, "name" | "action">[] }[],
): Wording {
  return {
    tool({ tool, action }) {
      const { verbs = [], command } = tools.find(({ name }) => name === tool) ?? {};
      const own = action === undefined ? undefined : verbs.find((verb) => verb.action === action);
      const general = verbs.find((verb) => verb.action === undefined);
      return `\`pillion ${own?.name ?? [command ?? general?.name ?? `call ${tool}`, action].filter(Boolean).join(" ")}\``;
    },
    field: ({ field, value }) => `--${value === false ? "no-" : ""}${field.replaceAll("_", "-")}`,
  };
}
