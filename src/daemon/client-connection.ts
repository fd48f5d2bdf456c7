import type { Socket } from "node:net";
import type { Sessions } from "../core/sessions/sessions.ts";
import type { Deadline } from "../primitives/deadline.ts";
import { MessageSplitter } from "../primitives/message-splitter.ts";
import { toJson } from "../primitives/text.ts";
import { ignore } from "../primitives/trace.ts";
import { type Envelope, failure } from "../protocol/envelope.ts";
import { PillionError } from "../protocol/errors.ts";
import { LIMITS } from "../protocol/limits.ts";
import { identity, PROTOCOL } from "../protocol/version.ts";
import type { ClientMessage, DaemonMessage, OperatorCommand } from "../protocol/wire.ts";
import { dispatch, TOOL_NAMES } from "./dispatcher.ts";
import { readMessage } from "./messages.ts";

export type Operate = (command: OperatorCommand, args: unknown) => Promise<Envelope>;

/** Serves one client until it goes. Its calls end with it; its sessions do not. */
export function serveClient(socket: Socket, sessions: Sessions, operate: Operate): void {
  const calls = new Map<number, Deadline>();
  const splitter = new MessageSplitter("\n", LIMITS.requestBytes);
  const who = { id: "", cwd: "" };
  let protocol: number | undefined;

  const send = (message: DaemonMessage): boolean => socket.write(`${toJson(message)}\n`);
  const cancel = (deadline: Deadline | undefined): void =>
    deadline?.abort(new PillionError("CANCELLED", "The caller cancelled the call."));

  const handle = async (message: ClientMessage): Promise<void> => {
    if (message.type === "hello") {
      Object.assign(who, { id: message.client, cwd: message.cwd });
      protocol = message.protocol;
    } else if (message.type === "cancel") cancel(calls.get(message.id));
    else if (message.type === "operate")
      send({ type: "reply", id: message.id, envelope: await operate(message.command, message.args) });
    else if (protocol !== PROTOCOL) send({ type: "reply", id: message.id, envelope: failure(clientMismatch()) });
    else {
      const { id, tool, args, endsAt = Number.POSITIVE_INFINITY } = message;
      const envelope = await dispatch(sessions, {
        tool,
        args,
        remainingMs: endsAt - Date.now(),
        forShell: message.wording === "shell",
        client: { ...who, name: message.clientName, progress: (progress) => send({ type: "progress", id, progress }) },
        onStart: (deadline) => calls.set(id, deadline),
      });
      calls.delete(id);
      send({ type: "reply", id, envelope });
    }
  };

  socket.setEncoding("utf8").on("error", ignore);
  socket.on("data", (chunk: string) => {
    for (const line of splitter.push(chunk)) {
      const received = readMessage(line);
      if ("message" in received) void handle(received.message);
      else send({ type: "reply", id: received.id, envelope: failure(received.error) });
    }
  });
  socket.once("close", () => calls.forEach(cancel));
  send({ type: "hello", ...identity(TOOL_NAMES) });
}

/** Operator commands are served all the same, so that any client can stop any daemon. */
function clientMismatch(): PillionError {
  return new PillionError("VERSION_MISMATCH", `The client has not said that it speaks protocol ${PROTOCOL}.`, {
    reason: "client",
    recovery: "Restart the client from the same installation as the daemon.",
  });
}
