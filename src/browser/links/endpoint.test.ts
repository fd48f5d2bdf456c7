import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { expect, onTestFinished, test, vi } from "vitest";
import { WebSocketServer } from "ws";
import { listenOnLoopback } from "../../../test/support/ports.ts";
import { DURATIONS, LIMITS } from "../../protocol/limits.ts";
import { connectTo, isOnLoopback } from "./endpoint.ts";

/** Like the endpoint of chrome://inspect it has no `/json/version`, and like Electron it opens no tabs. */
async function connectToBareEndpoint(credentials = "", product = "Chrome/144.0") {
  const authorizations: unknown[] = [];
  const server = createServer(({ headers }, response) => {
    authorizations.push(headers.authorization);
    response.writeHead(404, { connection: "close" }).end();
  });
  const sockets = new WebSocketServer({ server, path: "/devtools/browser" }).on("connection", (socket, { headers }) => {
    authorizations.push(headers.authorization);
    socket.on("message", (data) => {
      const { id, method } = JSON.parse(String(data));
      const refusal = method === "Target.createTarget" && { error: { message: "Not supported" } };
      socket.send(JSON.stringify({ id, result: { product, userAgent: "" }, ...refusal }));
    });
  });
  const url = `http://${credentials}127.0.0.1:${await listenOnLoopback(server)}`;
  onTestFinished(() => void server.close());
  const link = await connectTo({ url }, new AbortController().signal);
  onTestFinished(() => link.close());
  return { link, authorizations, socket: [...sockets.clients][0]! };
}

test("an endpoint with only a WebSocket is reached, with the credentials of its address", async () => {
  const { authorizations } = await connectToBareEndpoint("ada:p%40ss@");

  expect(authorizations).toEqual(Array(2).fill(`Basic ${btoa("ada:p@ss")}`));
});

test("a browser that opens no tabs says how to use those that it has", async () => {
  const { link } = await connectToBareEndpoint();

  await expect(link.openTab({ show: false, owner: "s", lease: "l" })).rejects.toMatchObject({
    facts: { reason: "no_new_tabs" },
  });
});

test("an idle connection is kept in use", async () => {
  vi.useFakeTimers({ toFake: ["setInterval"] });
  onTestFinished(() => void vi.useRealTimers());
  const { socket } = await connectToBareEndpoint();

  vi.advanceTimersByTime(DURATIONS.keepAliveMs);
  expect(String(await once(socket, "message"))).toContain("Browser.getVersion");
});

test("a browser that lacks some of the CDP fields in use is refused, here as by the extension's manifest", async () => {
  await expect(connectToBareEndpoint("", "Chrome/138.0")).rejects.toThrow("139 or later");
  const manifest = JSON.parse(readFileSync(new URL("../../extension/manifest.json", import.meta.url), "utf8"));
  expect(manifest.minimum_chrome_version).toBe(String(LIMITS.oldestBrowser));
});

test("an endpoint on this machine is known by each of its names, and by no lookalike", () => {
  const hosts = ["localhost:9222", "127.0.0.1", "[::1]:9222", "localhost.example.com:9222"];

  expect(hosts.map((host) => isOnLoopback(`http://${host}`))).toEqual([true, true, true, false]);
});
