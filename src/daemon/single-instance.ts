import { once } from "node:events";
import { chmodSync, rmSync } from "node:fs";
import { connect, type Server } from "node:net";
import { lock } from "proper-lockfile";
import { ignore } from "../primitives/trace.ts";
import { hasCode } from "../protocol/errors.ts";
import type { Home } from "../store/home.ts";

/** Listens on the home's socket, unless another daemon does. The lock keeps two from both replacing a dead one's socket. */
export async function becomeTheDaemon(server: Server, home: Home): Promise<boolean> {
  const lockfilePath = home.path("daemon.lock");
  const retries = { retries: 200, minTimeout: 20, maxTimeout: 50 };
  const unlock = await lock(home.dir(), { lockfilePath, retries, stale: 2_000, onCompromised: ignore });
  try {
    if (await isAnswered(home.socket)) return false;
    if (process.platform !== "win32") rmSync(home.socket, { force: true });
    await once(server.listen(home.socket), "listening");
    if (process.platform !== "win32") chmodSync(home.socket, 0o600);
    return true;
  } finally {
    await unlock();
  }
}

async function isAnswered(path: string): Promise<boolean> {
  const socket = connect(path);
  try {
    await once(socket, "connect");
    return true;
  } catch (error) {
    if (hasCode(error, "ENOENT", "ECONNREFUSED", "ENOTSOCK")) return false;
    throw error;
  } finally {
    socket.destroy();
  }
}
