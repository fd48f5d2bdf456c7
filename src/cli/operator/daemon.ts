import type { Command } from "commander";
import { DaemonSocket } from "../../client/daemon-socket.ts";
import { PillionError } from "../../protocol/errors.ts";
import type { DaemonStatus, OperatorCommand } from "../../protocol/wire.ts";
import { Home } from "../../store/home.ts";
import { type Outcome, setAction } from "./command.ts";

/** Gives the daemon one of the operator's commands, and disconnects. */
export async function sendCommand<Data = DaemonStatus>(
  socket: DaemonSocket,
  command: OperatorCommand,
  args?: unknown,
): Promise<Data> {
  const envelope = await socket.request({ type: "operate", command, args });
  // The connection closes when a daemon that is stopping has ended.
  if (command === "stop") await socket.closed;
  socket.close();
  if (!envelope)
    throw new PillionError("BROWSER_UNAVAILABLE", "The daemon ended before it answered.", { reason: "daemon_lost" });
  if (envelope.ok) return envelope.data as Data;
  const { code, message, details } = envelope.error;
  throw new PillionError(code, message, details);
}

export function runningDaemon(home: Home): Promise<DaemonSocket | undefined> {
  return DaemonSocket.reach(home, "operator");
}

const NOT_RUNNING: Outcome = {
  json: { running: false, pid: null },
  lines: ["The daemon is not running. It starts with the first call."],
};

function running(status: DaemonStatus): Outcome {
  const { pid, version, sessions, extension } = status;
  const browsers = extension.browsers.map(({ name }) => name).join(", ") || "none";
  return {
    json: { running: true, ...status },
    lines: [
      `The daemon is running: pid ${pid}, version ${version}.`,
      `Sessions: ${sessions}`,
      ...(extension.port ? [`Browsers on port ${extension.port}: ${extension.problem ?? browsers}`] : []),
    ],
  };
}

export function addDaemon(program: Command): void {
  const daemon = program.command("daemon").description("Start, inspect or stop the daemon");
  setAction(daemon.command("start").description("Start it, unless it is running"), async () =>
    running(await sendCommand(await DaemonSocket.reachOrStart(new Home(), "operator"), "status")),
  );
  setAction(daemon.command("status").description("Say whether it is running"), async () => {
    const socket = await runningDaemon(new Home());
    return socket ? running(await sendCommand(socket, "status")) : NOT_RUNNING;
  });
  setAction(daemon.command("stop").description("Stop it; sessions carry over to the next one"), async () => {
    const socket = await runningDaemon(new Home());
    if (!socket) return NOT_RUNNING;
    const { pid } = await sendCommand(socket, "stop");
    return { json: { running: false, stopped: pid }, lines: [`Stopped the daemon (pid ${pid}).`] };
  });
}
