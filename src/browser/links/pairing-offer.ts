import * as z from "zod";
import { DURATIONS, LIMITS } from "../../protocol/limits.ts";
import { formatPairingCode, newPairingCode, type PairingCode, pairingCipher } from "../../protocol/pairing-code.ts";

const requestSchema = z.object({ nonce: z.string().length(32), sealed: z.array(z.int()).length(16) });

/** A pairing code that the daemon has given to the operator. It is good once, for a short time and a few attempts. */
export class PairingOffer {
  readonly #code: PairingCode;
  readonly #expiresAt = Date.now() + DURATIONS.pairingCodeMs;
  #attemptsLeft: number = LIMITS.pairingAttempts;
  #isUsed = false;

  constructor(port: number) {
    this.#code = newPairingCode(port);
  }

  get code(): string {
    return formatPairingCode(this.#code);
  }

  /** The secret, encrypted for an extension that has shown that it knows the code. Undefined for any other. */
  async redeem(request: unknown, secret: string): Promise<number[] | undefined> {
    const { data } = requestSchema.safeParse(request);
    if (!data || Date.now() > this.#expiresAt || this.#attemptsLeft-- <= 0) return undefined;
    const cipher = await pairingCipher(this.#code, data.nonce);
    if ((await cipher.open("extension", data.sealed)) === undefined || this.#isUsed) return undefined;
    this.#isUsed = true;
    return cipher.seal("daemon", secret);
  }
}
