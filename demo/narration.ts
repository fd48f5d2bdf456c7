import { styleText } from "node:util";
import type { Fields } from "../test/support/json.ts";
import type { PillionMcp, Reply } from "../test/support/mcp.ts";

type Style = Parameters<typeof styleText>[0];

const styled = (style: Style, text: string) => (process.stdout.hasColors?.() ? styleText(style, text) : text);

export function heading(text: string): void {
  console.log(`\n${styled("bold", text)}`);
}

export function say(text: string, style: Style = "reset"): void {
  console.log(styled(style, text.replace(/^/gm, "  ")));
}

function showReply({ data, error }: Reply): void {
  const view: string | undefined = (data?.sync ?? data)?.view;
  if (view) say(view.trimEnd().replace(/^/gm, "│ "), "dim");
  if (error) say(`✗ ${error.code}: ${error.message}\n  ${error.details.recovery}`, "red");
}

/** Prints each call, how long it took, and what the agent gets to see. */
export function narrated(mcp: PillionMcp): Pick<PillionMcp, "call"> {
  return {
    async call(tool: string, args: Fields = {}) {
      const { session, context_id, ...shown } = args;
      const started = performance.now();
      const reply = await mcp.call(tool, args);
      say(`→ ${tool} ${JSON.stringify(shown)} (${Math.round(performance.now() - started)} ms)`, "cyan");
      showReply(reply);
      return reply;
    },
  };
}
