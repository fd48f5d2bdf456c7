import catalog from "built:catalog";
import { Argument, type Command } from "commander";
import { unknownName } from "../primitives/near-match.ts";
import type { ServerName } from "../protocol/catalog.ts";
import { messageOf } from "../protocol/errors.ts";
import { DEFAULTS } from "../protocol/limits.ts";
import { print } from "./output.ts";

export function addMcp(program: Command): void {
  const command: Command = program
    .command("mcp")
    .description("Serve the tools over MCP, on stdio or HTTP")
    .addArgument(new Argument("[server]", "which server").choices(["browser", "js-reverse"]).default("browser"))
    .option("--tools <a,b>", "list only these tools")
    .option("--http", "serve on loopback, to clients with a token from `pillion token create`")
    .option("--port <number>", `with --http (default ${DEFAULTS.httpPort}); 0 takes a free one`)
    .action(async (server: ServerName, { tools, http, port }: { tools?: string; http?: true; port?: string }) => {
      const all = catalog.filter(({ servers }) => servers.includes(server)).map(({ name }) => name);
      const chosen = tools?.split(",").map((name) => name.trim()) ?? all;
      const unknown = chosen.find((name) => !all.includes(name));
      if (unknown !== undefined) command.error(`error: ${unknownName("tool", unknown, all)}`);
      if (port !== undefined && !(http && /^\d+$/.test(port) && Number(port) <= 65_535))
        command.error("error: --port goes with --http, and takes a number up to 65535.");
      if (!http) return (await import("../mcp/stdio.ts")).serve(server, chosen);
      const { serveHttp } = await import("../mcp/http.ts");
      const address = await serveHttp(server, chosen, Number(port ?? DEFAULTS.httpPort)).catch((error: unknown) =>
        command.error(`error: ${messageOf(error)}`),
      );
      print([`Serving MCP at ${address}`]);
    });
}
