import type { Agent, Reply } from "../support/index.ts";
import { COSTLY_LINKS, succeeded } from "../support/index.ts";
import type { Fields } from "../support/json.ts";

/** The `cdp` link reads as the `launch` link does. */
export const READING_LINKS = { links: COSTLY_LINKS } as const;

/** The data of a read, and of each read that its cursor leads to. */
export async function allParts(agent: Agent, tool: string, fields: Fields): Promise<Reply["data"][]> {
  const parts = [];
  let cursor: string | undefined;
  do {
    const { data } = succeeded(await agent.call(tool, { ...fields, cursor }));
    parts.push(data);
    cursor = data.cursor;
  } while (cursor);
  return parts;
}

export function numbered(count: number, html: (index: number) => string): string {
  return Array.from({ length: count }, (_, index) => html(index)).join("");
}
