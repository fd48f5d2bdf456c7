import { createAnthropic } from "@ai-sdk/anthropic";
import { createGoogleGenerativeAI } from "@ai-sdk/google";
import { createMCPClient } from "@ai-sdk/mcp";
import { Experimental_StdioMCPTransport as StdioTransport } from "@ai-sdk/mcp/mcp-stdio";
import { createOpenAI } from "@ai-sdk/openai";
import { generateText } from "ai";

/** Sends an MCP server's tools through each provider of the AI SDK to a stub. Arguments: the stub, then Node's. */

const [stub, ...args] = process.argv.slice(2);
const client = await createMCPClient({
  transport: new StdioTransport({ command: process.execPath, args, env: process.env }),
});
const tools = await client.tools();
const at = (name) => ({ baseURL: `${stub}/${name}`, apiKey: "none" });
const models = [
  createOpenAI(at("openai-chat")).chat("gpt-5"),
  createOpenAI(at("openai-responses")).responses("gpt-5"),
  createAnthropic(at("anthropic"))("claude-sonnet-4-5"),
  createGoogleGenerativeAI(at("google"))("gemini-2.5-pro"),
];
for (const model of models) {
  // The stub only records the request and refuses it. Any other failure comes from the conversion.
  await generateText({ model, tools, prompt: "Hello", maxRetries: 0 }).catch((error) => {
    if (error.statusCode !== 418) throw error;
  });
}
await client.close();
