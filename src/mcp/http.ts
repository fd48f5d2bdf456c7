import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { type NodeMcpRequestHandler, toNodeHandler } from "@modelcontextprotocol/node";
import { createMcpHandler, type Server } from "@modelcontextprotocol/server";
import { Connection } from "../client/connection.ts";
import type { ServerName } from "../protocol/catalog.ts";
import { mcpClientId, type RemoteClient } from "../protocol/clients.ts";
import { type ErrorCode, hasCode, invalid, PillionError } from "../protocol/errors.ts";
import { LIMITS } from "../protocol/limits.ts";
import { Home } from "../store/home.ts";
import { clientWithToken, tokenWithId } from "../store/tokens.ts";
import { FILES_PATH, FILES_TOOL, RemoteFiles } from "./remote-files.ts";
import { createMcpServer } from "./server.ts";

/**
 * The names by which this machine's loopback is reached. The port is not checked, as a tunnel's end may have any. A name
 * that a web site has pointed at 127.0.0.1 is not among them.
 */
const LOOPBACK_HOST = /^(?:127\.0\.0\.1|localhost|\[::1\]|host\.(?:docker|containers)\.internal)(?::\d{1,5})?$/i;

interface Served {
  name: ServerName;
  toolNames: string[];
  home: Home;
  files: RemoteFiles;
}

/** Serves these tools as Streamable HTTP on loopback, to clients with a token. Resolves to the address. */
export async function serveHttp(name: ServerName, toolNames: string[], port: number): Promise<string> {
  const home = new Home();
  const served = { name, toolNames, home, files: new RemoteFiles(home) };
  const handlers = new Map<string, NodeMcpRequestHandler>();

  async function route(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const { host = "", origin, authorization = "" } = request.headers;
    // This server has no pages, so any other origin is a web page's.
    if (!LOOPBACK_HOST.test(host) || (origin !== undefined && origin !== `http://${host}`))
      return refuse(response, 403, "Pillion serves only loopback addresses, and no web pages.");
    const url = new URL(`http://${host}${request.url?.startsWith("/") ? request.url : "/"}`);
    const isFile = url.pathname.startsWith(FILES_PATH);
    const client =
      clientWithToken(home, /^Bearer +(\S+)$/i.exec(authorization)?.[1] ?? "") ??
      (isFile ? served.files.clientWithLink(url, request.method) : undefined);
    if (!client) {
      response.setHeader("www-authenticate", 'Bearer realm="pillion"');
      return refuse(response, 401, "Send a token from `pillion token create` as Authorization: Bearer <token>.");
    }
    if (isFile) return served.files.transfer(client, url, request, response);
    if (url.pathname !== "/mcp") return refuse(response, 404, "The MCP endpoint is /mcp.");
    const handler = handlers.get(client.id) ?? handlerFor(client, served);
    handlers.set(client.id, handler);
    return handler(request, response);
  }

  // An upload over a slow tunnel may take longer than Node's default for a request.
  const server = createServer({ requestTimeout: 0 }, (request, response) =>
    route(request, response).catch((thrown: unknown) => {
      const error = PillionError.from(thrown);
      refuse(response, statusOf(error), error.message);
    }),
  );
  await once(server.listen(port, "127.0.0.1"), "listening").catch((error: unknown) => {
    throw hasCode(error, "EADDRINUSE") ? invalid("port", `Port ${port} is taken: choose another with --port.`) : error;
  });
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}/mcp`;
}

const STATUSES: Partial<Record<ErrorCode, number>> = {
  INVALID_ARGUMENT: 400,
  FORBIDDEN: 403,
  NOT_FOUND: 404,
  LIMIT_EXCEEDED: 413,
};

function statusOf({ code }: PillionError): number {
  return STATUSES[code] ?? 500;
}

function refuse(response: ServerResponse, status: number, message: string): void {
  if (response.headersSent) response.destroy();
  else response.writeHead(status, { "content-type": "text/plain", connection: "close" }).end(`${message}\n`);
}

/** Each token has its own connection to the daemon, which tells the clients apart by it. */
function handlerFor(client: RemoteClient, { name, toolNames, home, files }: Served): NodeMcpRequestHandler {
  const connection = new Connection(home, mcpClientId(name === "js-reverse", client));
  /** An older client cancels a call in a request of its own, which another instance of the server answers. */
  const underWay = new Set<{ requestId: string | number; cancel: AbortController }>();

  function serverFor(request: Request | undefined): Server {
    const server = createMcpServer({
      name,
      toolNames,
      extraTools: [FILES_TOOL],
      userAgent: request?.headers.get("user-agent") ?? undefined,
      async call(tool, args, { signal, onProgress }, requestId) {
        // The request's body may have taken a long time since its token was checked.
        if (!tokenWithId(home, client.id)) throw new Error("The token has been revoked.");
        if (tool === FILES_TOOL.name) return files.call(client, args, new URL(request?.url ?? "").origin);
        const call = { requestId, cancel: new AbortController() };
        const signals = [call.cancel.signal, signal, request?.signal].filter((each) => each !== undefined);
        underWay.add(call);
        return connection
          .call(tool, args, { signal: AbortSignal.any(signals), onProgress })
          .finally(() => underWay.delete(call));
      },
    });
    server.setNotificationHandler("notifications/cancelled", ({ params }) => {
      // Two clients that share a token may have used the same id, and then it is not known which is meant.
      const [call, other] = [...underWay].filter(({ requestId }) => requestId === params.requestId);
      if (!other) call?.cancel.abort();
    });
    return server;
  }

  const limits = { maxRequestBodySize: LIMITS.requestBytes };
  return toNodeHandler(
    createMcpHandler(({ requestInfo }) => serverFor(requestInfo), limits),
    limits,
  );
}
