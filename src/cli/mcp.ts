import catalog from "built:catalog";
import { Argument, type Command } from "commander";
import { unknownName } from "../primitives/near-match.ts";
import type { ServerName } from "../protocol/catalog.ts";

export function addMcp(program: Command): void {
  const command = program
    .command("mcp")
    .description("Serve the tools over MCP on stdio")
    .addArgument(new Argument("[server]", "which server").choices(["browser", "js-reverse"]).default("browser"))
    .option("--tools <a,b>", "list only these tools")
    .action(async (server: ServerName, { tools }: { tools?: string }) => {
      const all = catalog.filter(({ servers }) => servers.includes(server)).map(({ name }) => name);
      const chosen = tools?.split(",").map((name) => name.trim()) ?? all;
      const unknown = chosen.find((name) => !all.includes(name));
      if (unknown !== undefined) command.error(`error: ${unknownName("tool", unknown, all)}`);
      (await import("../mcp/server.ts")).serve(server, chosen);
    });
}
