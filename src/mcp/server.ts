import catalog from "built:catalog";
import {
  type CallToolResult,
  CLIENT_INFO_META_KEY,
  ProtocolError,
  ProtocolErrorCode,
  Server,
  type ServerContext,
  type Tool,
} from "@modelcontextprotocol/server";
import type { RequestOptions } from "../client/daemon-socket.ts";
import { unknownName } from "../primitives/near-match.ts";
import type { ServerName } from "../protocol/catalog.ts";
import type { Envelope } from "../protocol/envelope.ts";
import { identity } from "../protocol/version.ts";
import type { Progress } from "../protocol/wire.ts";
import { INSTRUCTIONS } from "./instructions.ts";
import { hasSizeLimit, SIZE_META, withinSizeLimit } from "./result-size.ts";

export interface ServerOptions {
  name: ServerName;
  toolNames: string[];
  /** Tools that the transport adds to those of the daemon. */
  extraTools?: Tool[];
  /** Over HTTP, an older client's name is not kept from its `initialize`, but is in each request's User-Agent. */
  userAgent?: string | undefined;
  call(tool: string, args: unknown, options: RequestOptions, requestId: string | number): Promise<Envelope>;
}

/** The MCP server, for either transport. */
export function createMcpServer({ name, toolNames, extraTools = [], userAgent, call }: ServerOptions): Server {
  // Whoever leaves out `browser_interact` does not want its actions to come back as the `steps` of a start.
  const allowsSteps = toolNames.includes("browser_interact");
  const tools = catalog
    .filter((entry) => toolNames.includes(entry.name))
    .map(({ name, description, inputSchema: full, annotations }) => {
      const inputSchema = allowsSteps ? full : { ...full, properties: { ...full.properties, steps: undefined } };
      return { name, description, inputSchema, annotations } as Tool;
    })
    .concat(extraTools);
  const names = tools.map((tool) => tool.name);
  const info = { name: name === "browser" ? "pillion" : `pillion-${name}`, version: identity([]).version };
  const server = new Server(info, { capabilities: { tools: {} }, instructions: INSTRUCTIONS[name] });
  const clientOf = ({ mcpReq }: ServerContext): { name: string; title?: string | undefined } | undefined =>
    Reflect.get(Object(mcpReq.envelope), CLIENT_INFO_META_KEY) ?? server.getClientVersion();
  const isLimited = (context: ServerContext): boolean => hasSizeLimit(clientOf(context)?.name ?? userAgent);

  server.setRequestHandler("tools/list", (_request, context) => ({
    tools: isLimited(context) ? tools.map((tool) => ({ ...tool, _meta: SIZE_META })) : tools,
  }));
  server.setRequestHandler("tools/call", async ({ params }, context) => {
    const { mcpReq } = context;
    // MCP counts an unknown tool as a fault of the request, not as a tool's outcome.
    if (!names.includes(params.name))
      throw new ProtocolError(ProtocolErrorCode.InvalidParams, unknownName("tool", params.name, names));
    if (!allowsSteps && Object.keys(params.arguments?.steps ?? []).length > 0)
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
    const client = clientOf(context);
    const clientName = client && String(client.title || client.name);
    const send = (args: unknown): Promise<Envelope> =>
      call(params.name, args, { signal: mcpReq.signal, onProgress, clientName }, mcpReq.id);
    return toResult(await (isLimited(context) ? withinSizeLimit(params.arguments, send) : send(params.arguments)));
  });
  return server;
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
