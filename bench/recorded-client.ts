import type { CallToolResult, Client } from "@modelcontextprotocol/client";
import type { StdioServerParameters } from "@modelcontextprotocol/client/stdio";
import type { Fields } from "../test/support/json.ts";
import { connectMcp, imagesOf, textOf } from "../test/support/mcp.ts";
import type { Teardown } from "../test/support/teardown.ts";

/** A server's instructions, and the parts of each tool's definition that reach a model. */
export async function toolListOf(client: Client): Promise<string> {
  const { tools } = await client.listTools();
  const definitions = tools.map(({ name, description, inputSchema }) => ({ name, description, inputSchema }));
  return (client.getInstructions() ?? "") + JSON.stringify(definitions);
}

/** An MCP client that keeps the text of each reply, and treats a failed call as a failed measurement. */
export class RecordedClient {
  readonly replies: string[] = [];

  constructor(private readonly client: Client) {}

  /** Starts a peer's server in a folder of its own, as some write files beside them. */
  static async start(server: StdioServerParameters, teardown: Teardown): Promise<RecordedClient> {
    const cwd = teardown.tempFolder("peer");
    return new RecordedClient(teardown.own(await connectMcp({ cwd, stderr: "ignore", ...server }, "initialize")));
  }

  async text(tool: string, args: Fields = {}): Promise<string> {
    return textOf(await this.#call(tool, args));
  }

  async image(tool: string, args: Fields = {}): Promise<Buffer | undefined> {
    return imagesOf(await this.#call(tool, args))[0];
  }

  toolList(): Promise<string> {
    return toolListOf(this.client);
  }

  async #call(name: string, args: Fields): Promise<CallToolResult> {
    const result = await this.client.callTool({ name, arguments: args });
    const text = textOf(result);
    if (result.isError) throw new Error(`${name}: ${text}`);
    this.replies.push(text);
    return result;
  }
}
