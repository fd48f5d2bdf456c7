import * as z from "zod";
import { invalid, type PillionError } from "../protocol/errors.ts";
import { overLimit, sizeFault } from "../protocol/json-size.ts";
import { LIMITS } from "../protocol/limits.ts";
import { type ClientMessage, OPERATOR_COMMANDS } from "../protocol/wire.ts";

const id = z.int();

const messageSchema: z.ZodType<ClientMessage> = z.discriminatedUnion("type", [
  z.object({ type: z.literal("hello"), client: z.string().max(100), cwd: z.string(), protocol: z.number() }),
  z.object({
    type: z.literal("call"),
    id,
    tool: z.string(),
    args: z.unknown().optional(),
    endsAt: z.number().optional(),
    wording: z.literal("shell").optional(),
    clientName: z.string().optional(),
  }),
  z.object({ type: z.literal("operate"), id, command: z.enum(OPERATOR_COMMANDS), args: z.unknown().optional() }),
  z.object({ type: z.literal("cancel"), id }),
]);

export type Received = { message: ClientMessage } | { id: number; error: PillionError };

/** Reads one line from a client. A fault is answered under the line's id, if that much of it can be read. */
export function readMessage(line: string | { tooLong: string }): Received {
  const refuse = (error: PillionError): Received => {
    const start = typeof line === "string" ? line.slice(0, 100) : line.tooLong;
    return { id: Number(/"id":(\d{1,15})/.exec(start)?.[1] ?? 0), error };
  };
  if (typeof line !== "string")
    return refuse(overLimit("request_bytes", `A request may have ${LIMITS.requestBytes} bytes.`));
  const tooLarge = sizeFault(line);
  if (tooLarge) return refuse(tooLarge);
  let json: unknown;
  try {
    json = JSON.parse(line);
  } catch {
    return refuse(invalid("json", "The request is not valid JSON."));
  }
  const { data } = messageSchema.safeParse(json);
  return data ? { message: data } : refuse(invalid("message", "The request is not one that the daemon knows."));
}
