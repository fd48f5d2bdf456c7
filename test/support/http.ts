import { spawn } from "node:child_process";
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { NEGOTIATION_MODES, type Negotiation, PillionMcp } from "./mcp.ts";
import type { Pillion } from "./pillion.ts";
import { endProcess, waitForOutput } from "./processes.ts";
import type { Teardown } from "./teardown.ts";

/** Starts `pillion mcp --http` on a free port, and returns its address. */
export function serveHttp(pillion: Pillion, teardown: Teardown): Promise<string> {
  const server = spawn(process.execPath, [pillion.bin, "mcp", "--http", "--port", "0"], {
    cwd: pillion.cwd,
    env: pillion.env,
    stdio: ["ignore", "pipe", "inherit"],
  });
  teardown.defer(() => endProcess(server));
  return waitForOutput(server, server.stdout, /(http:\S+)/);
}

export async function newToken(pillion: Pillion, name: string): Promise<string> {
  return (await pillion.cli("token", "create", name, "--json")).json.token;
}

export async function connectHttp(
  url: string,
  token: string,
  negotiation: Negotiation = "current",
  name = "pillion-tests",
) {
  const client = new Client(
    { name, version: "1.0.0" },
    { versionNegotiation: { mode: NEGOTIATION_MODES[negotiation] } },
  );
  const requestInit = { headers: { authorization: `Bearer ${token}` } };
  await client.connect(new StreamableHTTPClientTransport(new URL(url), { requestInit }));
  return new PillionMcp(client);
}
