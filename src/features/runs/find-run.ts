import * as z from "zod";
import type { Address, CallContext } from "../../core/gate/call-context.ts";
import { resolveSession } from "../../core/gate/call-context.ts";
import { advice, field } from "../../protocol/advice.ts";
import { mayReach, remoteClientOf } from "../../protocol/clients.ts";
import { PillionError } from "../../protocol/errors.ts";
import type { Listing } from "../../store/runs/reader.ts";
import type { Run } from "../../store/runs/run.ts";

export const runId = z.string().max(100).describe("by default, the session's own run");

/**
 * What belongs to a live session is that session's alone. Once it has ended, its records are open to any local caller,
 * and to the remote client that made them.
 */
export function requireOwner(
  call: CallContext,
  address: Address,
  { run_id, session: owner }: { run_id: string; session?: string | undefined },
  field: "run_id" | "job_id",
): void {
  const { client, runtime } = call;
  if (remoteClientOf(client.id) && !mayReach(client.id, runtime.store.run(run_id).info.token_id))
    throw new PillionError("NOT_FOUND", `You have nothing with this ${field}.`, { reason: field });
  if (call.sessions.all.some(({ id }) => id === owner) && resolveSession(call, address).session.id !== owner)
    throw new PillionError("NOT_FOUND", `This ${field} is another session's.`, { reason: field });
}

/** The named run, or else the session's own. */
export function findRun(call: CallContext, args: Address & { run_id?: string | undefined }): Run {
  if (args.run_id === undefined) return resolveSession(call, args).session.run;
  const run = call.runtime.store.run(args.run_id);
  requireOwner(call, args, run.info, "run_id");
  return run;
}

/** A listing from the store. Whatever is wrong there becomes a warning. */
export function listed<Item>(
  { response }: CallContext,
  { items, more, problems }: Listing<Item>,
): { items: Item[]; more?: string } {
  for (const { message } of problems) response.warn(message);
  return { items, ...(more && { more: response.word(advice`There are older ones: raise ${field("limit")}.`) }) };
}
