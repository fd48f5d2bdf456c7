/**
 * A client's id says what kind of client it is. Each session stores the id of the client that started it, so what
 * follows from the kind outlives the daemon.
 */

/** How the id of a js-reverse server begins. The sessions that it starts are recorded from their first page. */
export const REVERSE_CLIENT = "js-reverse:";

/** A client that comes over HTTP with a token. A later token of the same name has another `id`. */
export interface RemoteClient {
  id: string;
  name: string;
}

export function mcpClientId(isReverse: boolean, who: RemoteClient | string): string {
  return (isReverse ? REVERSE_CLIENT : "") + (typeof who === "string" ? `mcp:${who}` : `token:${who.id}:${who.name}`);
}

export function remoteClientOf(clientId: string): RemoteClient | undefined {
  const [, id, name] = /^(?:js-reverse:)?token:(\w+):(.+)$/.exec(clientId) ?? [];
  return id && name ? { id, name } : undefined;
}

const OWN_CLIENTS: Record<string, string> = { cli: "Shell", popup: "You", trial: "Pillion" };

/** What the person is told that an agent is. The operator chose a token's name, so that goes before the client's own. */
export function agentNameOf(clientId: string, clientName: string | undefined): string {
  const ownName = OWN_CLIENTS[clientId.replace(/:.*/, "")];
  return remoteClientOf(clientId)?.name ?? (clientName || ownName || "A program");
}

/** An MCP client may hold several conversations over one connection. */
export function servesSeveralChats(clientId: string): boolean {
  return /^(?:js-reverse:)?(?:mcp|token):/.test(clientId);
}

/** A local client is the operator's, and reaches everything. A remote one reaches only what its own token made. */
export function mayReach(clientId: string, tokenId: string | undefined): boolean {
  const remote = remoteClientOf(clientId);
  return remote === undefined || remote.id === tokenId;
}
