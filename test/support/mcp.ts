import { type CallToolResult, Client } from "@modelcontextprotocol/client";
import { StdioClientTransport, type StdioServerParameters } from "@modelcontextprotocol/client/stdio";
import type { Fields, Json } from "./json.ts";

/** `initialize` is the handshake of older clients; `current` insists on the protocol that replaced it. */
export type Negotiation = "initialize" | "current";

export const NEGOTIATION_MODES = { initialize: "legacy", current: { pin: "2026-07-28" } } as const;

/** A whole-page view of a very large page is one message. */
const MAX_MESSAGE_BYTES = 256 * 1024 * 1024;

/** Starts an MCP server, and connects the official client to it over stdio. */
export async function connectMcp(server: StdioServerParameters, negotiation: Negotiation): Promise<Client> {
  const versionNegotiation = { mode: NEGOTIATION_MODES[negotiation] };
  const client = new Client({ name: "pillion-tests", version: "1.0.0" }, { versionNegotiation });
  await client.connect(new StdioClientTransport({ maxBufferSize: MAX_MESSAGE_BYTES, ...server }));
  return client;
}

export function textOf({ content }: CallToolResult): string {
  return content.flatMap((block) => (block.type === "text" ? [block.text] : [])).join("\n");
}

export function imagesOf({ content }: CallToolResult): Buffer[] {
  return content.flatMap((block) => (block.type === "image" ? [Buffer.from(block.data, "base64")] : []));
}

export interface Reply {
  schema: string;
  ok: boolean;
  status: string;
  page: Json;
  data: Json;
  /** Typed as present, so that a test which expects a failure can read it. */
  error: { code: string; message: string; retryable: boolean; details: Json };
  meta?: Json;
  warnings?: Json[];
  artifacts?: Json[];
  /** These two are not enumerable, so a reply still equals the envelope that was sent. */
  readonly images: Buffer[];
  readonly raw: CallToolResult;
}

/** Throws unless the call succeeded, with the error as its message. */
export function succeeded(reply: Reply): Reply {
  if (!reply.ok) throw new Error(`The call failed: ${JSON.stringify(reply.error)}`);
  return reply;
}

/** One client's connection to one of Pillion's MCP servers. */
export class PillionMcp {
  constructor(readonly client: Client) {}

  /** The envelope, whether the call succeeded or not. */
  async call(tool: string, args: Fields = {}, signal?: AbortSignal): Promise<Reply> {
    const raw = await this.client.callTool({ name: tool, arguments: args }, { signal });
    return Object.defineProperties(JSON.parse(textOf(raw)), {
      images: { get: () => imagesOf(raw) },
      raw: { value: raw },
    });
  }

  close(): Promise<void> {
    return this.client.close();
  }
}
