import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { Connection } from "../../client/connection.ts";
import type { Envelope } from "../../protocol/envelope.ts";
import { PillionError } from "../../protocol/errors.ts";
import type { Home } from "../../store/home.ts";
import { type Finding, failed, passed } from "./findings.ts";

const PAGE = `<!doctype html><title>Pillion's trial</title><form method="post"><button>Try</button></form>`;
const POLICY_FIX =
  "If the browser is managed, look in chrome://policy for ExtensionSettings (runtime_blocked_hosts), DisableScreenshots and DeveloperToolsAvailability. Each can forbid the debugger.";

/**
 * Does what an agent does first, on a page served from here: opens a tab, attaches and clicks. It passes only if the
 * click arrives. Without the name of a connected browser, it launches one.
 */
export async function trial(home: Home, browser?: string): Promise<Finding> {
  let wasClicked = false;
  const server = createServer(({ method }, response) => {
    wasClicked ||= method === "POST";
    response.writeHead(200, { "content-type": "text/html", connection: "close" }).end(PAGE);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const connection = new Connection(home, `trial:${randomUUID()}`, "shell");
  const start = (fields: object): Promise<Envelope> =>
    connection.call("browser_session", {
      action: "start",
      ...(browser ? { mode: "extension", browser } : { mode: "launch", headless: true, profile: "throwaway" }),
      task_id: "Pillion's trial",
      ...fields,
    });
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}/`;
  const clicking = await start({ url, steps: [{ action: "click", target: 'button "Try"' }] });
  const isDenied = !clicking.ok && clicking.error.details.reason === "site_denied";
  const reply = isDenied ? await start({ url: "about:blank" }) : clicking;
  await connection.call("browser_session", { action: "stop" });
  await connection.close();
  server.close().closeAllConnections();

  const where = browser ?? "a launched browser";
  if (reply.ok && wasClicked) return passed("trial", `Opened a page in ${where}, and its button received a click.`);
  if (reply.ok && isDenied)
    return passed("trial", `Attached to a blank page in ${where}. The site lists rule out a click on 127.0.0.1.`);
  const { code, message, details } = reply.ok
    ? new PillionError("ACTION_FAILED", "The page received no click.").toBody()
    : reply.error;
  if (browser && code === "USER_ABORTED")
    return failed("trial", `You have stopped agents in ${browser}.`, "Press Resume in Pillion's toolbar button.");
  const mayBePolicy = browser && code !== "VERSION_MISMATCH";
  return failed("trial", `In ${where}: ${message}`, mayBePolicy ? POLICY_FIX : details.recovery);
}
