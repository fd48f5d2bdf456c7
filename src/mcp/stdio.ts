import { randomUUID } from "node:crypto";
import { finished } from "node:stream";
import { serveStdio } from "@modelcontextprotocol/server/stdio";
import { Connection } from "../client/connection.ts";
import type { ServerName } from "../protocol/catalog.ts";
import { mcpClientId } from "../protocol/clients.ts";
import { Home } from "../store/home.ts";
import { createMcpServer } from "./server.ts";

/** Serves these tools on stdio, to clients that open with `initialize` and to current ones alike. */
export function serve(name: ServerName, toolNames: string[]): void {
  const connection = new Connection(new Home(), mcpClientId(name === "js-reverse", randomUUID()));
  // The daemon starts while the client is still listing tools. A failure is reported by the first call.
  connection.ready().catch(() => undefined);
  // A file or the null device as input ends without closing.
  finished(process.stdin, { writable: false }, () => void connection.close());
  serveStdio(() =>
    createMcpServer({ name, toolNames, call: (tool, args, options) => connection.call(tool, args, options) }),
  );
}
