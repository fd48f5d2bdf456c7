import { rm } from "node:fs/promises";
import type { Command } from "commander";
import { DaemonSocket } from "../../client/daemon-socket.ts";
import { mcpClientId, type RemoteClient } from "../../protocol/clients.ts";
import { PillionError } from "../../protocol/errors.ts";
import { DEFAULTS } from "../../protocol/limits.ts";
import { Home } from "../../store/home.ts";
import { createToken, listTokens, remoteFolder, revokeToken } from "../../store/tokens.ts";
import { type Outcome, setAction } from "./command.ts";

export function addToken(program: Command): void {
  const token = program.command("token").description("Let agents on other machines use `pillion mcp --http`");
  setAction(token.command("create <name>").description("Make a token; the badge shows its name"), create);
  setAction(token.command("list").description("List the names"), async () => {
    const tokens = listTokens(new Home()).map(({ name, created_at }) => ({ name, created_at }));
    const lines = tokens.map(({ name, created_at }) => `${name}  ${created_at}`);
    return { json: { tokens }, lines: lines.length > 0 ? lines : ["There are no tokens."] };
  });
  setAction(token.command("revoke <name>").description("End a token, with its sessions and its files"), revoke);
}

async function create(_options: unknown, name: string): Promise<Outcome> {
  const token = await createToken(new Home(), name);
  return {
    json: { name, token },
    lines: [
      token,
      "",
      "It is shown only now. Run `pillion mcp --http`, and give the client",
      `the address http://127.0.0.1:${DEFAULTS.httpPort}/mcp and the header "Authorization: Bearer <token>".`,
    ],
  };
}

async function revoke(_options: unknown, name: string): Promise<Outcome> {
  const home = new Home();
  const clients = listTokens(home).filter((each) => each.name === name);
  if (clients.length === 0)
    throw new PillionError("NOT_FOUND", `No token is named ${name}.`, {
      reason: "name",
      recovery: "Run `pillion token list` for the names.",
    });
  for (const client of clients) {
    revokeToken(home, client);
    await stopSessions(home, client);
    for (const folder of [remoteFolder(home, client), home.path("flows", "remote", client.id)])
      await rm(folder, { recursive: true, force: true });
  }
  return {
    json: { revoked: name },
    lines: [
      `Revoked ${name}, stopped its sessions and deleted its files and flows.`,
      "A new token's flows will not know which rows this one's have done.",
    ],
  };
}

/** A job or a long call would otherwise go on acting for the client, and a new daemon would restore its sessions. */
async function stopSessions(home: Home, client: RemoteClient): Promise<void> {
  const socket = await DaemonSocket.reachOrStart(home, mcpClientId(false, client));
  const call = (args: object) => socket.request({ type: "call", tool: "browser_session", args });
  const { sessions = [] }: { sessions?: { session: string }[] } = Object((await call({ action: "list" }))?.data);
  await Promise.all(sessions.map(({ session }) => call({ action: "stop", session })));
  socket.close();
}
