import { randomUUID } from "node:crypto";
import type { ToolData, ToolInput } from "../core/gate/operation.ts";
import type { TOOLS } from "../daemon/tools.ts";
import type { Envelope } from "../protocol/envelope.ts";
import { Home } from "../store/home.ts";
import { Connection } from "./connection.ts";
import type { RequestOptions } from "./daemon-socket.ts";

export type { Artifact, Envelope, Failure, PageInfo, Success } from "../protocol/envelope.ts";
export type { EffectState, ErrorBody, ErrorCode } from "../protocol/errors.ts";
export type { Progress } from "../protocol/wire.ts";
export type { RequestOptions };

type AnyTool = (typeof TOOLS)[number];
export type ToolName = AnyTool["name"];
export type ArgumentsOf<Name extends ToolName> = ToolInput<Extract<AnyTool, { name: Name }>>;
export type DataOf<Name extends ToolName> = ToolData<Extract<AnyTool, { name: Name }>>;

export interface Client {
  /** Resolves to the envelope, whether the call succeeded or not. */
  call<Name extends ToolName>(
    tool: Name,
    args: ArgumentsOf<Name>,
    options?: RequestOptions,
  ): Promise<Envelope<DataOf<Name>>>;
  /** Disconnects. Sessions stay until they are stopped or go idle. */
  close(): Promise<void>;
}

/** Connects to the daemon of `home` (by default `PILLION_HOME` or `~/.pillion`), starting it if need be. */
export async function connect({ home }: { home?: string } = {}): Promise<Client> {
  const connection = new Connection(new Home(home), randomUUID());
  await connection.ready();
  return {
    call: (tool, args, options) => connection.call(tool, args, options) as Promise<Envelope<never>>,
    close: () => connection.close(),
  };
}
