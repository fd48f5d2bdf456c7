import type { CallContext } from "../core/gate/call-context.ts";
import { resolveSession } from "../core/gate/call-context.ts";
import { type Envelope, failure } from "../protocol/envelope.ts";
import { messageOf, PillionError } from "../protocol/errors.ts";
import { fingerprintOf } from "./fingerprint.ts";

const underWay = new Map<string, Promise<Envelope>>();

/** Once a call with an `idempotency_key` has sent anything, a repeat gets its outcome and sends nothing. */
export async function atMostOnce(
  call: CallContext,
  tool: string,
  args: Record<string, unknown>,
  run: () => Promise<Envelope>,
): Promise<Envelope> {
  const key = args.idempotency_key;
  if (typeof key !== "string") return run();
  const { idempotency, id } = resolveSession(call, args).session.run;
  const slot = JSON.stringify([id, key]);
  const fingerprint = fingerprintOf(tool, args);

  let earlier = idempotency.begin(key, fingerprint);
  while (earlier.state === "in_flight") {
    await call.deadline.race(underWay.get(slot) ?? Promise.reject(outcomeUnknown())).catch((error: unknown) => {
      throw PillionError.from(error).with({ effect_state: "unknown" });
    });
    earlier = idempotency.begin(key, fingerprint);
  }
  if (earlier.state === "unknown") return failure(outcomeUnknown());
  if (earlier.state === "settled") {
    const outcome = earlier.outcome as Envelope;
    return {
      ...outcome,
      warnings: [
        ...(outcome.warnings ?? []),
        "This is the outcome of the earlier call with this idempotency_key; nothing was sent.",
      ],
    };
  }
  const outcome = run().then((envelope) => {
    underWay.delete(slot);
    try {
      if (envelope.ok || envelope.error.details.effect_state !== "none")
        idempotency.settle(key, call.runtime.scrubber.forStore.json({ ...envelope, artifacts: [] }));
      else idempotency.forget(key);
      return envelope;
    } catch (error) {
      return {
        ...envelope,
        warnings: [
          ...(envelope.warnings ?? []),
          `The outcome for this idempotency_key could not be stored: ${messageOf(error)}`,
        ],
      };
    }
  });
  underWay.set(slot, outcome);
  return outcome;
}

function outcomeUnknown(): PillionError {
  return new PillionError(
    "ACTION_FAILED",
    "The outcome of the earlier call with this idempotency_key is unknown: the daemon ended during it, or its record is damaged.",
    {
      reason: "unknown_outcome",
      effect_state: "unknown",
    },
  );
}
