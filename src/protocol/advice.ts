/**
 * Advice tells the caller what to do next, as in an error's `recovery`. It refers to tools and fields as data, so that
 * each interface can use its own names: an agent reads `browser_session sync`, and a shell user `pillion sync`.
 */

export interface ToolMention {
  tool: string;
  action?: string | undefined;
}

export interface FieldMention {
  field: string;
  value?: boolean | undefined;
}

/** Plain text will do for advice that names no tool or field. */
export type Advice = string | (string | ToolMention | FieldMention)[];

/** How one interface names tools and fields. */
export interface Wording {
  tool(mention: ToolMention): string;
  field(mention: FieldMention): string;
}

/** The names that MCP clients and the Node client use. */
export const TOOL_WORDING: Wording = {
  tool: ({ tool, action }) => (action ? `${tool} ${action}` : tool),
  field: ({ field, value }) => (value === undefined ? field : `${field}: ${value}`),
};

export function tool(name: string, action?: string): ToolMention {
  return { tool: name, action };
}

export function field(name: string, value?: boolean): FieldMention {
  return { field: name, value };
}

/** For example: advice`Call ${SYNC} and pass its ${field("context_id")}.` */
export function advice(
  texts: TemplateStringsArray,
  ...values: (string | number | ToolMention | FieldMention)[]
): Advice {
  return texts.flatMap((text, index) => {
    const value = values[index] ?? "";
    return [text, typeof value === "number" ? String(value) : value];
  });
}

export function wordAdvice(given: Advice, wording: Wording): string {
  if (typeof given === "string") return given;
  return given
    .map((part) => (typeof part === "string" ? part : "tool" in part ? wording.tool(part) : wording.field(part)))
    .join("");
}

export const START = tool("browser_session", "start");
export const SYNC = tool("browser_session", "sync");
export const WAIT_USER = tool("browser_session", "wait_user");
export const REQUEST_HELP = tool("browser_session", "request_help");
export const EXTRACT = tool("browser_extract");
export const INSPECT_ADOPTION = tool("browser_tab_lifecycle", "inspect_adoption");
export const ADOPT_EXISTING = tool("browser_tab_lifecycle", "adopt_existing");
