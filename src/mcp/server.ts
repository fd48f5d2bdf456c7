import catalog from "built:catalog";
import { randomUUID } from "node:crypto";
import { finished } from "node:stream";
import { type CallToolResult, ProtocolError, ProtocolErrorCode, Server, type Tool } from "@modelcontextprotocol/server";
import { serveStdio } from "@modelcontextprotocol/server/stdio";
import { Connection } from "../client/connection.ts";
import { unknownName } from "../primitives/near-match.ts";
import type { ServerName } from "../protocol/catalog.ts";
import type { Envelope } from "../protocol/envelope.ts";
import { identity } from "../protocol/version.ts";
import { type Progress, REVERSE_CLIENT } from "../protocol/wire.ts";
import { Home } from "../store/home.ts";
import { INSTRUCTIONS } from "./instructions.ts";

/** Serves these tools on stdio, to clients that open with `initialize` and to current ones alike. */
export function serve(name: ServerName, toolNames: string[]): void {
  // Whoever leaves out `browser_interact` does not want its actions to come back as the `steps` of a start.
  const allowsSteps = toolNames.includes("browser_interact");
  const tools = catalog
    .filter((entry) => toolNames.includes(entry.name))
    .map(({ name, description, inputSchema: full, annotations }) => {
      const inputSchema = allowsSteps ? full : { ...full, properties: { ...full.properties, steps: undefined } };
      return { name, description, inputSchema, annotations } as Tool;
    });
  const connection = new Connection(new Home(), (name === "js-reverse" ? REVERSE_CLIENT : "") + randomUUID());
  // The daemon starts while the client is still listing tools. A failure is reported by the first call.
  connection.ready().catch(() => undefined);
  // A file or the null device as input ends without closing.
  finished(process.stdin, { writable: false }, () => void connection.close());
  serveStdio(() => {
    const info = { name: name === "browser" ? "pillion" : `pillion-${name}`, version: identity([]).version };
    const server = new Server(info, { capabilities: { tools: {} }, instructions: INSTRUCTIONS[name] });
    server.setRequestHandler("tools/list", () => ({ tools }));
    server.setRequestHandler("tools/call", async ({ params }, { mcpReq }) => {
      // MCP counts an unknown tool as a fault of the request, not as a tool's outcome.
      if (!toolNames.includes(params.name))
        throw new ProtocolError(ProtocolErrorCode.InvalidParams, unknownName("tool", params.name, toolNames));
      if (!allowsSteps && params.arguments?.steps !== undefined)
        throw new ProtocolError(
          ProtocolErrorCode.InvalidParams,
          "This server does not list browser_interact, and so takes no steps.",
        );
      const progressToken = params._meta?.progressToken;
      let told = -1;
      const onProgress = ({ done: progress, total, message }: Progress): void => {
        // MCP wants progress to increase, and the second transfer of a batch counts from nothing again.
        if (progressToken === undefined || mcpReq.signal.aborted || progress <= told) return;
        told = progress;
        mcpReq
          .notify({ method: "notifications/progress", params: { progressToken, progress, total, message } })
          .catch(() => undefined);
      };
      return toResult(await connection.call(params.name, params.arguments, { signal: mcpReq.signal, onProgress }));
    });
    return server;
  });
}

/** One text block and no `structuredContent`: given that, some clients drop the images and the text. */
function toResult(envelope: Envelope): CallToolResult {
  const images = (envelope.artifacts ?? []).flatMap(({ data, mime_type }) =>
    data ? [{ type: "image" as const, data, mimeType: mime_type }] : [],
  );
  const artifacts = envelope.artifacts?.map(({ data: _data, ...artifact }) => artifact);
  return {
    content: [{ type: "text", text: JSON.stringify({ ...envelope, artifacts }) }, ...images],
    ...(!envelope.ok && { isError: true }),
  };
}
