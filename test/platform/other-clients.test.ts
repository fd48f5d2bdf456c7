import { spawn } from "node:child_process";
import { createServer, type RequestListener, request } from "node:http";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { ensureDependencies } from "../../scripts/setup/dependencies.mjs";
import { newerNodes, nodeProgram } from "../../scripts/setup/nodes.mjs";
import { newToken, serveHttp } from "../support/http.ts";
import { execute, inRepo, Pillion, Site, Teardown } from "../support/index.ts";
import type { Json } from "../support/json.ts";
import { listenOnLoopback } from "../support/ports.ts";
import { endProcess } from "../support/processes.ts";

const CLIENTS = "test/clients";

describe.runIf(process.env.PILLION_EVERY_LINK && newerNodes.isPresent())(
  "other makers' clients",
  { timeout: 120_000 },
  () => {
    const teardown = new Teardown();
    let pillion: Pillion;
    let url: string;
    let authorization: string;

    beforeAll(async () => {
      ensureDependencies(CLIENTS);
      pillion = teardown.own(new Pillion({ env: { HOME: teardown.tempFolder("person") } }));
      url = await serveHttp(pillion, teardown);
      authorization = `Bearer ${await newToken(pillion, "checker")}`;
    }, 300_000);
    afterAll(() => teardown.close());

    async function run(script: string, ...args: string[]): Promise<string> {
      return (
        await execute(nodeProgram(24), [inRepo(CLIENTS, script), ...args], { cwd: pillion.cwd, env: pillion.env })
      ).stdout;
    }

    async function serve(listener: RequestListener): Promise<string> {
      const server = createServer(listener);
      teardown.defer(() => server.close().closeAllConnections());
      return `http://127.0.0.1:${await listenOnLoopback(server)}/mcp`;
    }

    test.each(["browser", "js-reverse"])(
      "each provider of the AI SDK passes on the %s schemas whole",
      async (server) => {
        const stub = teardown.own(await Site.start());
        stub.route("/*", (_request, response) => void response.writeHead(418).end("{}"));
        const { tools } = await (await pillion.mcp({ args: [server] })).client.listTools();

        await run("through-providers.mjs", stub.origin, pillion.bin, "mcp", server);

        const [chat, responses, anthropic, google] = stub.received.map(({ data }) => data.tools);
        const converted: Json[][] = [
          chat.map((tool: Json) => tool.function.parameters),
          responses.map((tool: Json) => tool.parameters),
          anthropic.map((tool: Json) => tool.input_schema),
          google[0].functionDeclarations.map((tool: Json) => tool.parameters ?? tool.parametersJsonSchema),
        ];
        for (const schemas of converted) {
          expect(schemas).toMatchObject(tools.map(({ inputSchema }) => inputSchema));
          expect(JSON.stringify(schemas)).not.toMatch(/"(?:anyOf|oneOf|\$ref)"|"type":\[/);
        }
      },
    );

    test.each(["stdio", "HTTP"])(
      "the MCP Inspector finds the schemas portable and calls a tool over %s",
      async (transport) => {
        const target =
          transport === "HTTP"
            ? [url, "--header", `Authorization: ${authorization}`]
            : [process.execPath, pillion.bin, "mcp", "-e", `PILLION_HOME=${pillion.home}`];
        const inspect = async (...args: string[]) =>
          JSON.parse(await run("node_modules/.bin/mcp-inspector", "--cli", ...target, ...args));

        expect((await inspect("--method", "tools/list", "--strict")).tools.length).toBeGreaterThan(10);
        const { content } = await inspect(
          "--method",
          "tools/call",
          "--tool-name",
          "browser_session",
          "--tool-arg",
          "action=list",
        );
        expect(JSON.parse(content[0].text)).toMatchObject({ ok: true, data: { sessions: [] } });
      },
    );

    /** The suite sends no header of ours, so this adds the token and changes nothing else. */
    function withToken(): Promise<string> {
      return serve((incoming, response) => {
        const options = { method: incoming.method, headers: { ...incoming.headers, authorization } };
        incoming.pipe(
          request(url, options, (answer) => answer.pipe(response.writeHead(answer.statusCode!, answer.headers))),
        );
      });
    }

    /** The suite speaks only HTTP, so this passes each message to a server on stdio. */
    function overStdio(): Promise<string> {
      const server = spawn(process.execPath, [pillion.bin, "mcp"], { env: pillion.env });
      teardown.defer(() => endProcess(server));
      const answers = createInterface(server.stdout)[Symbol.asyncIterator]();
      return serve(async (incoming, response) => {
        if (incoming.method !== "POST") return response.writeHead(405).end();
        const message = await text(incoming);
        server.stdin.write(`${message}\n`);
        if (JSON.parse(message).id === undefined) return response.writeHead(202).end();
        return response.writeHead(200, { "content-type": "application/json" }).end((await answers.next()).value);
      });
    }

    // The other scenarios need the suite's own test tools, or resources, prompts, logging or completion.
    test.each([
      ["server-initialize", "stdio"],
      ["ping", "stdio"],
      ["tools-list", "stdio"],
      ["server-initialize", "HTTP"],
      ["ping", "HTTP"],
      ["tools-list", "HTTP"],
      ["dns-rebinding-protection", "HTTP"],
    ])("the conformance suite passes %s over %s", async (scenario, transport) => {
      const address = await (transport === "HTTP" ? withToken() : overStdio());

      const printed = await run("node_modules/.bin/conformance", "server", "--url", address, "--scenario", scenario);
      expect(printed).toMatch(/Passed: ([1-9]\d*)\/\1, 0 failed/);
    });
  },
);
